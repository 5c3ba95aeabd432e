# The kernel to deploy: nixpkgs' source, config and patches, then our series.
pkgs:
let
  patches = import ../../patches;
in
{
  version ? patches.defaultVersion,
  areas ? patches.allAreas,
}:
let
  ours = patches.select { inherit version areas; };
  base = import ./stock-kernel.nix pkgs version;
in
# A version that we do not carry is our error to report, before nixpkgs misses the attribute.
builtins.seq ours base.override (previous: {
  kernelPatches = previous.kernelPatches ++ import ./fitted-patches.nix pkgs base ours;
})
