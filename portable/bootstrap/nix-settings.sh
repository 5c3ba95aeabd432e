# shellcheck shell=sh
# Sourced by portable/run, and by the program's launcher, which can be installed without it.

owns_nix_store() {
  [ -w /nix/store ] || [ ! -e /nix/store ]
}

# Settings go through the environment, so the machine's nix.conf stays as it is.
use_nix_settings() {
  NIX_CONFIG=$(
    printf '%s\n' "extra-experimental-features = nix-command flakes" "warn-dirty = false"
    if owns_nix_store; then
      printf '%s\n' "sandbox = true" "sandbox-fallback = false" "sandbox-paths =" "substituters ="
      getent group nixbld >/dev/null || echo "build-users-group ="
    fi
    printf '%s\n' "${NIX_CONFIG:-}"
  )
  export NIX_CONFIG
  # `git bisect run` can export these, and Nix would then read the wrong repository.
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
}
