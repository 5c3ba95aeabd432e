# shellcheck shell=bash
# Usage: note-missing-modules.sh FILE
# From now on, FILE gets a line for each module that the kernel asks for in vain.
set -euo pipefail

helper=/run/netproof-modprobe
: >"$1"
cat >$helper <<EOF
#!/bin/sh
$(</proc/sys/kernel/modprobe) "\$@" || { status=\$?; echo "\$3" >>$1; exit \$status; }
EOF
chmod +x $helper
echo $helper >/proc/sys/kernel/modprobe
