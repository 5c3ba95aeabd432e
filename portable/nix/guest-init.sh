# shellcheck shell=bash
# Process 1 of a portable guest: mounts, then the root shell that test drivers expect.
set -eu
: "${NETPROOF_KERNEL:?}"

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /tmp
mkdir /dev/shm /tmp/shared
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
mount -t 9p -o trans=virtio,version=9p2000.L shared /tmp/shared
mount --bind "$NETPROOF_KERNEL/lib/modules" /usr/lib/modules

poweroff() {
  echo o >/proc/sysrq-trigger
}
export -f poweroff

until [[ -e /dev/hvc0 ]]; do sleep 0.05; done
exec </dev/hvc0 >/dev/hvc0
stty raw -echo
echo "Spawning backdoor root shell..."
# Not exec: process 1 stays to reap orphans, and the kernel panics if it ends.
bash --norc /dev/hvc0 || true
poweroff
sleep infinity
