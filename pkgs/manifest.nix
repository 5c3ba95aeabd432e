# What the netproof program knows about a flake; see netproof.manifest. Builtins only.
#
# A suite is the `images`, `checks`, `quickChecks` and `slowChecks` of one version of Linux.
{
  platform,
  flake,
  system,
  suiteOf,
  # Whether the platform has a source for a version of Linux.
  hasSource,
  nixOptions ? [ ],
  packageDrift ? [ ],
}:
let
  inherit (builtins) attrNames listToAttrs;
  inherit (import ../patches) defaultVersion suffixOf testVersions;

  nameOf = version: "tests_${suffixOf version}";

  manifestOf =
    version:
    let
      suite = suiteOf version;
    in
    {
      inherit platform flake version;
      is_default = version == defaultVersion;
      has_source = hasSource version;
      outputs = "legacyPackages.${system}.${nameOf version}";
      nix_options = nixOptions;
      package_drift = packageDrift;
      inherit (import ../nixos-tests) scenarios;
      kernels = attrNames suite.images;
      checks = attrNames suite.checks;
      quick_checks = attrNames suite.quickChecks;
      slow_checks = attrNames suite.slowChecks;
    };

  outputsOf = suite: {
    kernels = suite.images;
    checks = suite.checks // suite.slowChecks;
  };
in
{
  text = builtins.toJSON (map manifestOf testVersions);

  # The flake must offer these, which the program builds.
  legacyPackages = {
    allChecks = (outputsOf (suiteOf defaultVersion)).checks;
  }
  // listToAttrs (
    map (version: {
      name = nameOf version;
      value = outputsOf (suiteOf version);
    }) testVersions
  );
}
