# What the flake offers on each system: the pinned kernels and the operator's tool.
{ pkgs }:
let
  patches = import ../../patches;
  kernelOf =
    version:
    import ./kernel.nix {
      inherit pkgs version;
      release = "pinned";
    };
in
{
  packages = rec {
    kernel = kernelOf patches.defaultVersion;
    default = kernel;
    netproof-udp-drops = import ./udp-drops.nix { inherit pkgs; };
  };

  legacyPackages = pkgs.lib.genAttrs' patches.pinnedVersions (version: {
    name = "linuxPackages_${patches.suffixOf version}";
    value = pkgs.linuxPackagesFor (kernelOf version);
  });
}
