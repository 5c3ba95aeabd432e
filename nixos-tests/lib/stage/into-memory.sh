# shellcheck shell=bash
# Usage: into-memory.sh SCRIPT
# The instruction clock leaps whenever the guest waits for the host, as it does to open a file.
# So each program that SCRIPT names, and its libraries, go into the root's layer in memory.
set -euo pipefail

# Usage: with_links PATH
# Prints PATH's file, and each link on the way to it.
with_links() {
  local part walked=
  for part in ${1//\// }; do
    if [[ -L $walked/$part ]]; then
      echo "$walked/$part"
      with_links "$(cd "$walked/" && realpath --no-symlinks "$(readlink "$part")")"
      walked=$(realpath "$walked/$part")
    else
      walked+=/$part
    fi
  done
  echo "$walked"
}

mapfile -t words < <(grep -o '[[:alpha:]][[:alnum:]_.-]*' "$1" | sort -u)
mapfile -t programs < <(type -P bash sh env "${words[@]}")
loader=$(LD_TRACE_LOADED_OBJECTS=1 "$BASH" | grep -o '/[^ ]*/ld-linux[^ ]*' | head -n 1)
mapfile -t libraries < <(
  # A script or a static program has none.
  for program in "${programs[@]}"; do "$loader" --list "$program" 2>/dev/null || true; done |
    grep -o '/[^ ]*' | sort -u
)
for file in "${programs[@]}" "${libraries[@]}" /usr/share/iproute2/*; do
  [[ ! -e $file ]] || with_links "$file"
done | sort -u | xargs touch --no-dereference
