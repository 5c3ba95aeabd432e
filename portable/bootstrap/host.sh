# shellcheck shell=bash
# What the machine itself must offer: Nix, user namespaces and disk space.

readonly OLDEST_NIX=2.8

require_platform() {
  [[ $(uname -sm) == "Linux x86_64" ]] || die "the portable platform runs on x86-64 Linux only, not on $(uname -sm)."
}

require_user_namespaces() {
  unshare --user --map-root-user --mount true 2>/dev/null || die "user namespaces are not available, and builds and VMs are confined by them." \
    "Allow them: sysctl -w user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1" \
    "Under AppArmor, also: sysctl -w kernel.apparmor_restrict_unprivileged_userns=0" \
    "In a container, start it with --privileged."
}

# Usage: require_disk PATH GIB REMEDY
require_disk() {
  local path=$1 free
  while [[ ! -e $path ]]; do path=$(dirname "$path"); done
  free=$(df -Pk "$path" | awk 'NR==2{print int($4/1048576)}')
  ((free >= $2)) || die "too little disk: $1 has $free GiB free and needs $2." "$3"
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "this step needs root, and sudo is not installed." "Run as root: $*"
  fi
}

install_nix() {
  require_apt
  say "installing Nix (Debian's nix-bin)"
  local install=(env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends --no-upgrade nix-bin)
  # The lists are refreshed only if they are missing or stale.
  as_root "${install[@]}" >&2 || { as_root apt-get -q update >&2 && as_root "${install[@]}" >&2; } ||
    die "apt could not install nix-bin." "Install Nix $OLDEST_NIX or later yourself, then run again."
}

require_nix() {
  command -v nix >/dev/null || install_nix
  local answer version
  # Not nix-store --version, which opens the store first.
  answer=$(nix --version) || die "Nix does not start; its reason is above." "Install Nix $OLDEST_NIX or later."
  version=${answer##* }
  printf '%s\n' "$OLDEST_NIX" "$version" | sort -CV || die "Nix $version is too old." "Install Nix $OLDEST_NIX or later."
  use_nix_settings
}

# Usage: refuse_store REASON
refuse_store() {
  die "user $(id -un 2>/dev/null) cannot write to the Nix store in /nix, and no Nix daemon does it for them." "$1" \
    "Run as the owner of /nix. Or, as root, install nix-setup-systemd, start nix-daemon and add this user to the group nix-users."
}

require_store() {
  local answer
  # nix-bin creates no store; without a daemon it belongs to whoever uses it.
  [[ -e /nix ]] || as_root install -d -o "$(id -u)" -g "$(id -g)" /nix ||
    die "/nix does not exist and could not be created." "Run as root: install -d -o $(id -u) -g $(id -g) /nix"
  owns_nix_store || [[ -w /nix/var/nix/daemon-socket/socket ]] ||
    refuse_store "/nix/store belongs to $(stat -c %U /nix/store), and is read-only for this user."
  # Only Nix can tell whether its database opens or its daemon answers, and it connects only to ask something.
  answer=$(nix-store --check-validity --print-invalid "/nix/store/$(printf %032d 0)-probe" 2>&1) ||
    refuse_store "Nix says: $answer"
}

# Usage: require_cache DIRECTORY
require_cache() {
  { mkdir -p "$1" && [[ -w $1 ]]; } ||
    die "the cache folder $1 cannot be written." "Make it writable, or point XDG_CACHE_HOME at a folder that is."
}
