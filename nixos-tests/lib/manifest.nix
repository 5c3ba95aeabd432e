# What the netproof program knows about a flake; see netproof.program.manifest. Builtins only.
{
  platform,
  flake,
  system,
  # By version of Linux, from ./suite.nix.
  suites,
  # Whether the platform has a source for a version of Linux.
  hasSource,
  git,
  catalogue,
  nixOptions ? [ ],
  packageDrift ? [ ],
}:
let
  inherit (builtins) attrNames listToAttrs mapAttrs;
  inherit (import ../../patches)
    allAreas
    defaultVersion
    introductionOf
    releases
    select
    standalone
    suffixOf
    versions
    ;
  scenarios = import ../.;

  nameOf = version: "tests_${suffixOf version}";

  exportOf = version: area: {
    introduction = "${introductionOf area}";
    patches = map (entry: {
      inherit (entry) name;
      file = "${entry.patch}";
    }) (standalone version area);
  };

  manifestOf =
    version:
    let
      suite = suites.${version};
    in
    {
      inherit
        platform
        flake
        version
        git
        catalogue
        ;
      is_default = version == defaultVersion;
      has_source = hasSource version;
      outputs = "legacyPackages.${system}.${nameOf version}";
      nix_options = nixOptions;
      package_drift = packageDrift;
      scenarios = attrNames scenarios;
      folders = mapAttrs (_: folder: "${folder}") scenarios;
      nodes = mapAttrs (_: folder: attrNames (import (folder + "/topology.nix"))) scenarios;
      proofs = mapAttrs (_: attrNames) suite.proofs;
      kernels = attrNames suite.images;
      series = map (entry: { inherit (entry) name proofs; }) (select {
        inherit version;
      });
      exports = listToAttrs (
        map (area: {
          name = area;
          value = exportOf version area;
        }) allAreas
      );
      # The first form of each patch is the one for this release.
      export_release = releases.${version}.newest;
      checks = attrNames suite.checks;
      quick_checks = attrNames suite.quickChecks;
      slow_checks = attrNames suite.slowChecks;
    };

  outputsOf = suite: {
    inherit (suite)
      source
      series
      symbols
      workshops
      ;
    kernels = suite.allImages;
    checks = suite.checks // suite.slowChecks // suite.runsOnDemand;
    proofs = builtins.foldl' (all: group: all // group) { } (builtins.attrValues suite.proofs);
  };
in
{
  text = builtins.toJSON (map manifestOf versions);

  # The flake must offer these, which the program builds.
  legacyPackages = {
    allChecks = suites.${defaultVersion}.checks // suites.${defaultVersion}.slowChecks;
  }
  // listToAttrs (
    map (version: {
      name = nameOf version;
      value = outputsOf suites.${version};
    }) versions
  );
}
