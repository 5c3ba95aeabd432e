# All that can be built for one version of Linux, on either platform. Builtins only.
{
  version,
  # Builds a test kernel: { variant, kernel }.
  imageOf,
  # Makes a check of a run from ./run.nix.
  checkOf,
  # Given the images by variant, what only the platform can make: the unpacked `source`, a file
  # that lists the `series`, and the folders of the kernels' `symbols`. Also its own `quickChecks`,
  # which need no kernel, `checks`, `slowChecks`, which run only when named, and groups of `proofs`.
  ownOf,
}:
let
  inherit (builtins) mapAttrs;
  variants = (import ../../pkgs/kernel).variantsOf version;
  trial = import ../../pkgs/kernel/trial.nix version;

  checksOf = mapAttrs (_: checkOf);
  checksOn = kernels: checksOf ((import ./runs.nix).onKernels kernels);
  images = mapAttrs (variant: kernel: imageOf { inherit variant kernel; }) variants;
  own = ownOf images;
in
{
  inherit images;
  inherit (own)
    source
    series
    symbols
    quickChecks
    ;
  checks = own.quickChecks // checksOn (removeAttrs variants [ "debug" ]) // own.checks or { };
  slowChecks = checksOn { inherit (variants) debug; } // own.slowChecks or { };
  trialChecks = if trial == null then { } else checksOn { inherit trial; };
  proofs = mapAttrs (_: checksOf) (import ../verify version) // own.proofs or { };
}
