# shellcheck shell=bash
# Sourced. Leaves a busy loop for each core, which the sandbox ends with the build.
# They rest while each core has two tasks anyway, as when other proofs are building.

keep_busy() {
  local running
  while IFS=' /' read -r _ _ _ running _ </proc/loadavg; do
    ((running <= 2 * $1)) || sleep 0.2
  done
}

cores=$(nproc)
for _ in $(seq "$cores"); do keep_busy "$cores" & done
