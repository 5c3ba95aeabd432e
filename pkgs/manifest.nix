# What the netproof program knows about a flake; see netproof.manifest. Builtins only.
#
# The flake must offer packages.SYSTEM.kernel-VARIANT, and its default and slow
# checks together as legacyPackages.SYSTEM.allChecks.
{
  platform,
  flake,
  system,
  checks,
  quickChecks,
  slowChecks,
  nixOptions ? [ ],
  packageDrift ? [ ],
}:
builtins.toJSON {
  inherit platform flake system;
  nix_options = nixOptions;
  package_drift = packageDrift;
  inherit (import ../nixos-tests) scenarios;
  kernels = builtins.attrNames (import ./kernel).variants;
  checks = builtins.attrNames checks;
  quick_checks = builtins.attrNames quickChecks;
  slow_checks = builtins.attrNames slowChecks;
}
