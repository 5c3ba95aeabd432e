# shellcheck shell=bash
# Usage: run.sh ERRORS COMMAND...
# Sends the command's output to the host, and prints its exit status. Its errors go to the port
# named ERRORS. What it leaves running is ended, since that would keep the output open.
set -euo pipefail

port_named() {
  local name
  for name in /sys/class/virtio-ports/*/name; do
    [[ $(<"$name") == "$1" ]] || continue
    name=${name%/name}
    echo "/dev/${name##*/}"
  done
}

relay=/run/netproof-stage/bin/netproof-relay
group=/run/cgroup2/netproof
mkdir $group
# Through pipes, since a port can be open only once and a script may open /dev/stderr.
exec 3> >(exec -a cat $relay >"$(port_named output)")
relays=($!)
if [[ $1 == output ]]; then
  exec 4>&3
else
  exec 4> >(exec -a cat $relay 3>&- >"$(port_named "$1")")
  relays+=($!)
fi

status=0
(
  echo $BASHPID >$group/cgroup.procs
  exec env --default-signal "${@:2}" </dev/null >&3 2>&4 3>&- 4>&-
) || status=$?
exec 3>&- 4>&-
echo 1 >$group/cgroup.kill
wait "${relays[@]}"
echo $status
