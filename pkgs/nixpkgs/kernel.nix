# The kernel to deploy: nixpkgs' config and patches, then our series.
let
  patches = import ../../patches;
in
{
  pkgs,
  version ? patches.defaultVersion,
  areas ? patches.allAreas,
  excludePatches ? [ ],
  # "current" or "pinned": see ./base-kernel.nix.
  release ? "current",
}:
let
  ours = patches.select { inherit version areas excludePatches; };
  base = (import ./base-kernel.nix { inherit pkgs version; }).${release};
in
# A version that we do not carry is our error to report, before nixpkgs misses the attribute.
builtins.seq ours base.override (previous: {
  kernelPatches =
    previous.kernelPatches
    ++ import ./fitted-patches.nix {
      inherit pkgs;
      kernel = base;
      series = ours;
    };
})
