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
  ours = patches.kernelPatches { inherit version areas; };
  base = pkgs.linuxKernel.kernels."linux_${pkgs.lib.replaceStrings [ "." ] [ "_" ] version}";
in
# A version that we do not carry is our error to report, before nixpkgs misses the attribute.
builtins.seq ours base.override (previous: {
  kernelPatches = previous.kernelPatches ++ ours;
})
