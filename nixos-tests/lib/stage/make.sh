# shellcheck shell=bash
# Usage: unshare --mount --propagation private bash make.sh SHARE
# Makes the root that a user's script or shell sees: the guest's own, but writable, with the
# host's folder at /share. SHARE is none, copy or writable. Prints a process that holds the root.
set -euo pipefail

stage=/run/netproof-stage
root=$stage/root
ninep=trans=virtio,version=9p2000.L,msize=512000

# Usage: overlay NAME LOWER TARGET
overlay() {
  mkdir -p "$stage/$1"/{upper,work} "$3"
  mount -t overlay -o "lowerdir=$2,upperdir=$stage/$1/upper,workdir=$stage/$1/work" overlay "$3"
}

overlay system / $root
overlay store /nix/store $root/nix/store
case $1 in
  copy)
    mount --mkdir -t 9p -o $ninep,cache=loose,ro user $stage/host
    overlay share $stage/host $root/share
    ;;
  writable) mount --mkdir -t 9p -o $ninep,cache=mmap user $root/share ;;
  none) mkdir $root/share ;;
esac
for folder in /dev /proc /sys /tmp /usr/lib/modules /run; do
  [[ ! -d $folder ]] || mount --rbind $folder $root$folder
done
cd $root
pivot_root . tmp
umount --lazy /tmp

mount --mkdir -t devpts -o ptmxmode=666 devpts /dev/pts
mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
mountpoint -q /sys/kernel/debug || mount -t debugfs debugfs /sys/kernel/debug
# Outside /sys, which `ip netns exec` mounts anew. `ip vrf exec` needs it.
mount --mkdir -t cgroup2 cgroup2 /run/cgroup2
[[ -e /dev/stdin ]] || ln -s /proc/self/fd/0 /dev/stdin
[[ -e /dev/stdout ]] || ln -s /proc/self/fd/1 /dev/stdout
[[ -e /dev/stderr ]] || ln -s /proc/self/fd/2 /dev/stderr
# NixOS has none of these, and scripts ask for them.
for interpreter in /bin/bash /usr/bin/bash /usr/bin/python3; do
  [[ -e $interpreter ]] || ln -s "$(type -P "${interpreter##*/}")" $interpreter
done

# Under names of their own, these helpers outlive a script that ends its `cat` or `socat` by name.
mkdir $stage/bin
for helper in cat:relay sleep:holder socat:server; do
  ! program=$(type -P ${helper%:*}) || ln -s "$program" $stage/bin/netproof-${helper#*:}
done
(exec -a sleep $stage/bin/netproof-holder infinity) >&2 &
echo $!
