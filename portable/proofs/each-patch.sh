# shellcheck shell=bash
# Sourced after kernel-make.sh and the workshop's lint.sh, with the whole series applied and built.

# Usage: link_each_prefix PATCH...
# Last to first, which needs no more than one set of objects.
link_each_prefix() {
  local patches=("$@") last
  for ((last = $# - 1; last > 0; last--)); do
    revert "${patches[last]}"
    kernel_make vmlinux modules
    echo "links: the series up to ${patches[last - 1]##*/}"
  done
}
