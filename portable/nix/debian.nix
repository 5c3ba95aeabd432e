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
    tree: arguments:
    runBusybox "debian-${tree}" arguments {
      debs = debsOf tree;
      enter = ./enter.sh;
    };
in
{
  inherit busybox debsOf;

  toolchain = unpack "toolchain" [ ./unpack.sh ];
  workshop = unpack "workshop" [ ./unpack.sh ];
  checks = unpack "checks" [ ./unpack.sh ];
  runtime = unpack "runtime" [
    "-c"
    ". ${./unpack.sh}; . ${./alternatives.sh}"
  ];

  # Builds `name` by running the bash `script` inside `tree`.
  runIn =
    tree: name: attributes: script:
    runBusybox name [
      "-c"
      # No exec: Nix kills a builder that closes its output before it exits, as coreutils do.
      ''sh ${./enter.sh} ${tree} "$NIX_BUILD_TOP" bash -euo pipefail -c "$script"; exit $?''
    ] (attributes // { inherit script; });
}
