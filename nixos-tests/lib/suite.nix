# All that can be built for one version of Linux, on either platform. Builtins only.
{
  version,
  # Builds a test kernel from its description in pkgs/kernel.
  imageOf,
  # See pkgs/kernel/workshop.
  workshopOf,
  # Makes a check of a run from ./run.nix.
  checkOf,
  # Given the images by variant, what only the platform can make: the unpacked `source`, a file
  # that lists the `series`, and `symbolsOf`, which gives the folder of an image's vmlinux. Also its
  # own `quickChecks`, which need no kernel, `checks`, `slowChecks`, which run only when named, and
  # groups of `proofs`.
  ownOf,
}:
let
  inherit (builtins) mapAttrs;
  inherit (import ../../pkgs/kernel) upToEachPatchOf variantsOf;
  runs = import ./runs.nix;
  variants = variantsOf version;
  # Only the program builds these: a user's kernels, and our series patch by patch.
  onDemand = import ../../pkgs/kernel/trial.nix version // upToEachPatchOf version;

  checksOf = mapAttrs (_: checkOf);
  checksOn = kernels: checksOf (runs.onKernels kernels);
  images = mapAttrs (_: imageOf) variants;
  own = ownOf images;
in
rec {
  inherit images;
  inherit (own) source series quickChecks;
  allImages = images // mapAttrs (_: imageOf) onDemand;
  symbols = mapAttrs (_: own.symbolsOf) allImages;
  workshops = mapAttrs (_: workshopOf) onDemand;
  checks = own.quickChecks // checksOn (removeAttrs variants [ "debug" ]) // own.checks or { };
  slowChecks = checksOn { inherit (variants) debug; } // own.slowChecks or { };
  runsOnDemand = checksOn onDemand // checksOf (runs.bareOn onDemand);
  proofs = mapAttrs (_: checksOf) (import ../verify version) // own.proofs or { };
}
