# The flake's lib.kernelPatchesFor: our patches for a kernel of the user's.
let
  patches = import ../../patches;
in
{
  pkgs,
  kernel,
  areas ? patches.allAreas,
  excludePatches ? [ ],
}:
import ./fitted-patches.nix {
  inherit pkgs kernel;
  series = patches.select {
    inherit areas excludePatches;
    version = pkgs.lib.versions.majorMinor kernel.version;
  };
}
