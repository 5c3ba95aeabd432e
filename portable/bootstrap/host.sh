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
  local version
  version=$(nix-store --version 2>/dev/null | awk '{print $NF}')
  printf '%s\n' "$OLDEST_NIX" "$version" | sort -CV || die "Nix $version is too old." "Install Nix $OLDEST_NIX or later."
  # nix-bin creates no store; without a daemon it belongs to whoever uses it.
  [[ -e /nix ]] || as_root install -d -o "$(id -u)" -g "$(id -g)" /nix

  owns_nix_store || [[ -w /nix/var/nix/daemon-socket/socket ]] ||
    die "the Nix store belongs to another user, and no Nix daemon accepts this one." \
      "Run as the owner of /nix, or install nix-setup-systemd and join the nix-users group."
  use_nix_settings
}
