# shellcheck shell=bash
# Builds the netproof program from a copy of the checkout in the store. Nix is not given the
# checkout's own path: it would make a URL of it, in which most punctuation is invalid.

# Prints the tracked files under the current folder that still exist, each ended by a NUL.
tracked_files() {
  local file
  git ls-files -z | while IFS= read -rd '' file; do
    [[ ! -e $file && ! -L $file ]] || printf './%s\0' "$file"
  done
}

# Usage: archive_checkout CHECKOUT
# Prints a tar archive without the results, which are large and change with every run.
archive_checkout() (
  cd "$1" || exit
  if [[ -e .git ]] && command -v git >/dev/null; then
    tracked_files | tar -c --no-recursion --null --files-from=-
  else
    tar -c --exclude=./results --exclude=./.git .
  fi
)

# Usage: build_program CHECKOUT SCRATCH NIX_OPTION...
# Leaves a link to the program at SCRATCH/program.
build_program() {
  local scratch=$2 source
  mkdir "$scratch/source"
  archive_checkout "$1" >"$scratch/source.tar" || die "the files of $1 could not be copied; the reason is above."
  # Not tar -C, which reads a backslash in the name as an escape.
  (cd "$scratch/source" && tar -x --no-same-owner -f ../source.tar)
  source=$(nix-store --add "$scratch/source")
  # Nix 2.8 takes a flake in a subfolder of a plain path only from a registry.
  printf '{"version":2,"flakes":[{"from":%s,"to":{"type":"path","path":"%s","dir":"portable"}}]}' \
    '{"type":"indirect","id":"netproof-portable"}' "$source" >"$scratch/registry.json"
  nix build "${@:3}" --flake-registry "$scratch/registry.json" --out-link "$scratch/program" flake:netproof-portable#netproof ||
    die "Nix could not build the netproof program; its reason is above."
}
