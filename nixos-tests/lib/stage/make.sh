# shellcheck shell=bash
# Usage: unshare --mount --propagation private bash make.sh SHARE
# Makes the root that a user's script or shell sees: the guest's own, but writable, with the
# host's folder at /share. SHARE is none, copy or writable. Prints a process that holds the root.
set -euo pipefail

stage=/run/netproof-stage
root=$stage/root
ninep=trans=virtio,version=9p2000.L,msize=512000

# Usage: entry SOURCE TARGET TYPE OPTIONS
entry() {
  echo "$1 $2 $3 $4,X-mount.mkdir"
}

# Usage: overlay NAME LOWER TARGET
overlay() {
  entry overlay "$3" overlay "lowerdir=$2,upperdir=$stage/$1/upper,workdir=$stage/$1/work"
}

# One table and one command, since an emulated debug kernel takes a second to start a program.
mkdir -p $stage/{system,store,share}/{upper,work} $stage/system/upper/share $stage/bin
{
  overlay system / $root
  overlay store /nix/store $root/nix/store
  case $1 in
    copy) entry user $stage/host 9p $ninep,cache=loose,ro && overlay share $stage/host $root/share ;;
    writable) entry user $root/share 9p $ninep,cache=mmap ;;
  esac
  for folder in /dev /proc /sys /tmp /usr/lib/modules /run; do
    [[ ! -d $folder ]] || entry $folder $root$folder none rbind
  done
  [[ -e /dev/pts/ptmx ]] || entry devpts $root/dev/pts devpts ptmxmode=666
  [[ -e /sys/kernel/tracing/trace ]] || entry tracefs $root/sys/kernel/tracing tracefs rw
  [[ -e /sys/kernel/debug/tracing ]] || entry debugfs $root/sys/kernel/debug debugfs rw
  # Outside /sys, which `ip netns exec` mounts anew. `ip vrf exec` needs it.
  entry cgroup2 $root/run/cgroup2 cgroup2 rw
} >$stage/fstab
mount --all --fstab $stage/fstab
cd $root
pivot_root . tmp
umount --lazy /tmp

# NixOS has none of these, and scripts ask for them.
for interpreter in /bin/bash /usr/bin/bash /usr/bin/python3; do
  [[ -e $interpreter ]] || ln -s "$(type -P "${interpreter##*/}")" $interpreter
done

# Under names of their own, these helpers outlive a script that ends its `cat` or `socat` by name.
for helper in cat:relay sleep:holder socat:server; do
  ! program=$(type -P ${helper%:*}) || ln -s "$program" $stage/bin/netproof-${helper#*:}
done
(exec -a sleep $stage/bin/netproof-holder infinity) >&2 &
echo $!
