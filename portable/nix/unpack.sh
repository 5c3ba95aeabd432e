# shellcheck shell=busybox
# Unpacks $debs into $out, and adds what their install scripts would have made.
set -euo pipefail
: "${out:?}" "${debs:?}" "${enter:?}"

mkdir -p "$out"
cd "$out"
for deb in $debs; do
  dpkg-deb -x "$deb" .
done
for directory in bin sbin lib lib64; do
  [ -L "$directory" ] || ln -sT "usr/$directory" "$directory"
done
rm -rf usr/share/doc usr/share/info usr/share/locale usr/share/man

# Mount points: the tree is read-only once it is in the store.
mkdir -p build dev etc nix/store out proc root run sys tmp usr/lib/modules var
ln -sfn ../run var/run

alternative() {
  [ ! -e "usr/bin/$2" ] || [ -e "usr/bin/$1" ] || ln -s "$2" "usr/bin/$1"
}
alternative sh dash
alternative awk mawk
alternative cc gcc

cat >etc/passwd <<EOF
root:x:0:0::/root:/bin/bash
systemd-network:x:998:998::/:/bin/false
nobody:x:65534:65534::/:/bin/false
EOF
cat >etc/group <<EOF
root:x:0:
systemd-network:x:998:
nogroup:x:65534:
EOF
echo '127.0.0.1 localhost' >etc/hosts

if [ -x usr/bin/python3 ]; then
  # The store resets file times, so bytecode cannot be validated by them.
  # The pattern is for the shell inside the tree.
  sh "$enter" "$out" "$NIX_BUILD_TOP" sh -c \
    'python3 -m compileall -f -q -j0 --invalidation-mode unchecked-hash /usr/lib/python3 /usr/lib/python3.*'
fi
