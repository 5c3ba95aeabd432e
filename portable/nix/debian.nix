# Root file systems made of locked packages, and derivations that run inside them.
{ lock }:
let
  busybox = "${lock.busybox}/bin/busybox";

  runBusybox =
    name: arguments: attributes:
    derivation (
      {
        inherit name;
        system = "x86_64-linux";
        builder = busybox;
        args = [ "sh" ] ++ arguments;
      }
      // attributes
    );

  debsOf = tree: map (package: package.deb) (lock.packagesOf tree);

  unpack =
    tree:
    runBusybox "debian-${tree}" [ ./unpack.sh ] {
      debs = debsOf tree;
      enter = ./enter.sh;
    };
in
{
  inherit busybox debsOf;

  toolchain = unpack "toolchain";
  runtime = unpack "runtime";
  checks = unpack "checks";

  # Builds `name` by running the bash `script` inside `tree`.
  runIn =
    tree: name: attributes: script:
    runBusybox name [
      "-c"
      # No exec: Nix kills a builder that closes its output before it exits, as coreutils do.
      ''sh ${./enter.sh} ${tree} "$NIX_BUILD_TOP" bash -euo pipefail -c "$script"; exit $?''
    ] (attributes // { inherit script; });
}
