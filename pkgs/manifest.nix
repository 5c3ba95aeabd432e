# What the netproof program knows about a flake; see netproof.manifest. Builtins only.
#
# A suite has, for one version of Linux: the unpacked `source`, a file that lists the `series`,
# the kernels' `images` and the folders of their `symbols`, `checks`, `quickChecks`,
# `slowChecks`, `trialChecks`, and groups of `proofs`.
{
  platform,
  flake,
  system,
  suiteOf,
  # Whether the platform has a source for a version of Linux.
  hasSource,
  git,
  nixOptions ? [ ],
  packageDrift ? [ ],
}:
let
  inherit (builtins) attrNames listToAttrs;
  inherit (import ../patches) defaultVersion suffixOf versions;

  tests = import ../nixos-tests;
  byScenario =
    function:
    listToAttrs (
      map (name: {
        inherit name;
        value = function (tests.folderOf name);
      }) tests.scenarios
    );

  nameOf = version: "tests_${suffixOf version}";

  manifestOf =
    version:
    let
      suite = suiteOf version;
    in
    {
      inherit
        platform
        flake
        version
        git
        ;
      is_default = version == defaultVersion;
      has_source = hasSource version;
      outputs = "legacyPackages.${system}.${nameOf version}";
      nix_options = nixOptions;
      package_drift = packageDrift;
      inherit (tests) scenarios;
      folders = byScenario (folder: "${folder}");
      nodes = byScenario (folder: attrNames (import (folder + "/topology.nix")));
      proofs = builtins.mapAttrs (_: attrNames) suite.proofs;
      kernels = attrNames suite.images;
      checks = attrNames suite.checks;
      quick_checks = attrNames suite.quickChecks;
      slow_checks = attrNames suite.slowChecks;
    };

  outputsOf = suite: {
    inherit (suite) source series symbols;
    kernels = suite.images;
    checks = suite.checks // suite.slowChecks // suite.trialChecks;
    proofs = builtins.foldl' (all: group: all // group) { } (builtins.attrValues suite.proofs);
  };
in
{
  text = builtins.toJSON (map manifestOf versions);

  # The flake must offer these, which the program builds.
  legacyPackages = {
    allChecks = (outputsOf (suiteOf defaultVersion)).checks;
  }
  // listToAttrs (
    map (version: {
      name = nameOf version;
      value = outputsOf (suiteOf version);
    }) versions
  );
}
