# shellcheck shell=bash
# A private apt for Debian 13. It shares the machine's proxies and credentials,
# and none of its sources, lists, pins, hooks or installed packages.

readonly SUITE=trixie
: "${NETPROOF_KEYRING:=/usr/share/keyrings/debian-archive-keyring.gpg}"
# A bare Debian has no CA certificates, and signatures and hashes already cover every file.
: "${NETPROOF_SNAPSHOT:=http://snapshot.debian.org}"

require_apt() {
  command -v apt-get >/dev/null || die "apt is not installed, and the portable platform gets its packages through it." \
    "Use Debian 12 or later (a container or VM will do), or the NixOS platform: nix run ."
}

apt_aliases=

# Usage: name_for_apt VARIABLE PATH
# apt's configuration cannot hold a quote, nor its sources a space, so such a path gets an alias.
name_for_apt() {
  local alias=$2
  if [[ $2 != /* || $2 == *[^a-zA-Z0-9/._-]* ]]; then
    # Not in TMPDIR, whose name may be no better.
    [[ -n $apt_aliases ]] || apt_aliases=$(mktemp -d /tmp/netproof-apt.XXXXXX)
    # The end of the name stays: apt tells a keyring's format by it.
    alias=$(mktemp -d "$apt_aliases/XXXXXX")/alias${2##*[^a-z.]}
    ln -s "$(realpath -m -- "$2")" "$alias"
  fi
  printf -v "$1" %s "$alias"
}

remove_apt_aliases() {
  [[ -z $apt_aliases ]] || rm -rf "$apt_aliases"
}

# Prints the address of the machine's archive with the given Release label.
configured_archive() {
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" 'Identifier: Packages' | sed -n 1p
}

# The same from the sources alone, for a machine whose apt has no lists yet.
configured_archive_without_lists() {
  local directory=$1 label=$2
  mkdir -p "$directory/lists/partial"
  cat >"$directory/apt.conf" <<EOF
Dir::State::lists "$directory/lists";
Dir::Cache "$directory";
#clear APT::Update;
EOF
  apt-get -c "$directory/apt.conf" -qq update >/dev/null 2>&1 || true
  # shellcheck disable=SC2016 # apt expands these
  apt-get -c "$directory/apt.conf" indextargets --format '$(REPO_URI)' \
    'Origin: Debian' "Label: $label" 'Identifier: Packages' | sed -n 1p
}

# Usage: private_apt DIRECTORY PROGRAM ARGUMENT...
private_apt() {
  LC_ALL=C "$2" -c "$1/apt.conf" "${@:3}"
}

# Usage: open_archive DIRECTORY MAIN_URI SECURITY_URI [APT_SETTINGS]
# Fetches the signed indexes. Fails if they are unreachable; stops the run if
# they are reachable and wrong.
open_archive() {
  local directory keyring options
  mkdir -p "$1"/{lists/partial,archives/partial,none}
  name_for_apt directory "$1"
  name_for_apt keyring "$NETPROOF_KEYRING"
  options="arch=amd64 signed-by=$keyring target=Packages"
  : >"$directory/status"
  : >"$directory/preferences"
  : >"$directory/errors"
  {
    echo "deb [$options] $2 $SUITE main"
    [[ -z $3 ]] || echo "deb [$options] $3 $SUITE-security main"
    ((!${with_backports:-0})) || echo "deb [$options] $2 $SUITE-backports main"
  } >"$directory/sources.list"
  cat >"$directory/apt.conf" <<EOF
Dir::State "$directory";
Dir::State::lists "$directory/lists";
Dir::State::status "$directory/status";
Dir::Cache "$directory";
Dir::Cache::archives "$directory/archives";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Etc::sourcelist "$directory/sources.list";
Dir::Etc::sourceparts "$directory/none";
Dir::Etc::preferences "$directory/preferences";
Dir::Etc::preferencesparts "$directory/none";
#clear APT::Update;
#clear APT::Default-Release;
#clear APT::Architectures;
APT::Architecture "amd64";
APT::Install-Recommends "false";
APT::Install-Suggests "false";
APT::Get::AllowUnauthenticated "false";
APT::Sandbox::User "$(id -un)";
Acquire::AllowInsecureRepositories "false";
Acquire::ForceHash "SHA256";
${4:-}
EOF
  private_apt "$directory" apt-get -q --error-on=any update >"$directory/log" 2>&1 && return
  note_failure "$directory"
  return 1
}

# Usage: note_failure DIRECTORY
# Keeps apt's reasons in DIRECTORY/errors, since the next call overwrites its log.
note_failure() {
  stop_on_tampering "$1/log"
  sed -n 's/^E: /apt: /p' "$1/log" >>"$1/errors"
}

stop_on_tampering() {
  # Not "InRelease' is not signed": apt says that of a server that only refused the request.
  local pattern="Hash Sum mismatch|unexpected size|GPG error|signature.* (invalid|verif)| Release' is not signed"
  grep -qE "$pattern" "$1" || return 0
  die "apt found a hash or signature mismatch; nothing from that download was used." \
    "$(grep -E "$pattern" "$1" | head -n 5)" \
    "If a key is missing, update the debian-archive-keyring package. Otherwise check the mirror."
}

open_mirror() {
  local directory=$1 host main=${NETPROOF_MIRROR:-} security=${NETPROOF_SECURITY_MIRROR:-}
  require_apt
  if [[ -z $main ]]; then
    main=$(configured_archive Debian)
    security=$(configured_archive Debian-Security)
  fi
  if [[ -z $main ]]; then
    mkdir -p "$directory.host"
    name_for_apt host "$directory.host"
    main=$(configured_archive_without_lists "$host" Debian)
    security=$(configured_archive_without_lists "$host" Debian-Security)
  fi
  [[ -n $main ]] || die "apt is not configured with a Debian mirror that answers." \
    "Fix the machine's apt sources, or set NETPROOF_MIRROR and NETPROOF_SECURITY_MIRROR."
  say "reading the mirror's signed package index"
  open_archive "$directory" "$main" "$security" ||
    die "the mirror does not serve Debian $SUITE." "$(tail -n 5 "$directory/log")" \
      "Check the network, or set NETPROOF_MIRROR and NETPROOF_SECURITY_MIRROR."
}

# Usage: open_snapshot DIRECTORY TIMESTAMP
# A snapshot's Release files expire, and the archive limits its rate: apt's three
# retries wait 7 seconds in all, and six wait a minute.
open_snapshot() {
  open_archive "$1" "$NETPROOF_SNAPSHOT/archive/debian/$2" "$NETPROOF_SNAPSHOT/archive/debian-security/$2" \
    'Acquire::Check-Valid-Until "false"; Acquire::Retries "6";'
}

# Usage: describe_packages DIRECTORY NAME[=VERSION]...
# Prints "name version sha256" for each that the archive lists.
describe_packages() {
  { private_apt "$1" apt-cache show "${@:2}" 2>/dev/null || true; } |
    awk '/^Package: /{name=$2} /^Version: /{version=$2} /^SHA256: /{print name, version, $2}' | LC_ALL=C sort -u
}

# Usage: resolve_packages DIRECTORY NAME...
# Prints "name=version" for the packages and all that they depend on.
resolve_packages() {
  private_apt "$1" apt-get --simulate install "${@:2}" >"$1/log" 2>&1 || return 1
  sed -nE 's/^Inst ([^ :]+)[^(]*\(([^ ]+) .*/\1=\2/p' "$1/log"
}

# Usage: download_packages DIRECTORY NAME=VERSION...
# Leaves what it could get in DIRECTORY/archives.
download_packages() {
  (cd "$1/archives" && private_apt "$1" apt-get -q download "${@:2}") >"$1/log" 2>&1 ||
    note_failure "$1"
}
