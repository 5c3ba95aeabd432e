# The series that we carry, and selections from them. Builtins only.
let
  inherit (builtins)
    attrNames
    compareVersions
    concatMap
    elem
    filter
    ;

  # By version: the `oldest` and `newest` point releases that the series is known to fit, and the
  # one that is `pinned` by hash, if any has been run. `netproof pin` writes it.
  releases = builtins.fromJSON (builtins.readFile ./releases.json);

  # An area is a folder of patches. Each lists the folders whose code it builds on.
  needs = {
    link-up = [ "common" ];
    netns-teardown = [ "common" ];
    bridge-fdb = [ "netns-teardown" ];
    vlan-tx = [ "netns-teardown" ];
    udp-rcvbuf = [ ];
  };
  withNeeds = concatMap (area: [ area ] ++ withNeeds (needs.${area} or [ ]));

  buildsOn = import ./builds-on.nix;
  safeWith = import ./safe-with.nix;

  # The names, and all that `next` leads to from them in any of the tables.
  closureBy =
    next: tables: names:
    let
      keyed = map (key: {
        inherit key;
      });
    in
    map (each: each.key) (
      builtins.genericClosure {
        startSet = keyed names;
        operator = { key }: keyed (concatMap (next key) tables);
      }
    );
  withDependentsIn = closureBy (
    name: table: filter (each: elem name table.${each}) (attrNames table)
  );
  withPrerequisitesIn = closureBy (name: table: table.${name} or [ ]);

  seriesOf =
    version:
    import ./read.nix {
      list = "series-${known "series for Linux" (attrNames releases) version}";
      role = "proofs";
    };

  known =
    kind: choices: name:
    if elem name choices then
      name
    else
      throw "netproof has no ${kind} ${builtins.toJSON name}. Choose from: ${toString choices}";

  readIfListed =
    list: role:
    if builtins.pathExists (./. + "/${list}") then import ./read.nix { inherit list role; } else [ ];
in
rec {
  inherit releases;
  versions = attrNames releases;
  pinnedVersions = filter (version: releases.${version} ? pinned) versions;
  allAreas = attrNames needs;
  allNames = attrNames (builtins.groupBy (entry: entry.name) (concatMap seriesOf versions));
  # The one that is tested most.
  defaultVersion = "6.12";

  # As nixpkgs spells a version in a name.
  suffixOf = builtins.replaceStrings [ "." ] [ "_" ];

  wasTried =
    version: release:
    compareVersions release releases.${version}.oldest >= 0
    && compareVersions release releases.${version}.newest <= 0;

  select =
    {
      version ? defaultVersion,
      areas ? allAreas,
      excludePatches ? [ ],
    }:
    let
      wanted = withNeeds (map (known "area" allAreas) areas);
      unwanted = withDependentsIn [ buildsOn safeWith ] (map (known "patch" allNames) excludePatches);
    in
    filter (entry: elem (dirOf entry.name) wanted && !elem entry.name unwanted) (seriesOf version);

  # An area's patches, after just those of other folders that they need to apply and to be safe.
  standalone =
    version: area:
    let
      parts = builtins.partition (entry: dirOf entry.name == area) (seriesOf version);
      needed = withPrerequisitesIn [ buildsOn safeWith ] (map (entry: entry.name) parts.right);
    in
    filter (entry: elem entry.name needed) parts.wrong ++ parts.right;

  introductionOf = area: ./. + "/${area}/cover-letter.txt";

  # The least that can go with a patch, which shows its own effect but may be unsafe to deploy.
  withDependents = name: withDependentsIn [ buildsOn ] [ name ];

  # The patches that a version does not need, since it has their equal.
  upstreamOf = version: readIfListed "upstream-${version}" "proofs";
  controlsOf = version: readIfListed "controls-${version}" "breaks";

  # As nixpkgs' kernels and boot.kernelPatches take them.
  toKernelPatches = map (entry: {
    inherit (entry) name patch;
  });
  kernelPatches =
    choice:
    let
      series = select choice;
    in
    if builtins.all (entry: entry.forms == [ entry.patch ]) series then
      toKernelPatches series
    else
      throw "netproof's patches for Linux ${choice.version} depend on the point release. Use lib.kernelPatchesFor { inherit pkgs kernel; }.";
}
