# The series that we carry, and selections from them. Builtins only.
let
  inherit (builtins)
    attrNames
    compareVersions
    concatMap
    elem
    filter
    ;

  # The point releases at either end of those that the series is known to apply to.
  tried = {
    "6.12" = {
      oldest = "6.12.117";
      newest = "6.12.122";
    };
    "6.18" = {
      oldest = "6.18.7";
      newest = "6.18.35";
    };
    "7.3" = {
      oldest = "7.3.8";
      newest = "7.3.8";
    };
  };

  # An area is a folder of patches. Each lists the folders whose code it builds on.
  needs = {
    link-up = [ "common" ];
    netns-teardown = [ "common" ];
    bridge-fdb = [ "netns-teardown" ];
    vlan-tx = [ "netns-teardown" ];
    udp-rcvbuf = [ ];
  };
  withNeeds = concatMap (area: [ area ] ++ withNeeds (needs.${area} or [ ]));

  # The patches of the default version that each one cannot apply or compile without.
  buildsOn = import ./builds-on.nix;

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
  inherit tried;
  versions = attrNames tried;
  allAreas = attrNames needs;
  # The one that is tested most.
  defaultVersion = "6.12";

  # As nixpkgs spells a version in a name.
  suffixOf = builtins.replaceStrings [ "." ] [ "_" ];

  wasTried =
    version: release:
    compareVersions release tried.${version}.oldest >= 0
    && compareVersions release tried.${version}.newest <= 0;

  select =
    {
      version ? defaultVersion,
      areas ? allAreas,
    }:
    let
      wanted = withNeeds (map (known "area" allAreas) areas);
    in
    filter (entry: elem (dirOf entry.name) wanted) (
      import ./read.nix {
        list = "series-${known "series for Linux" versions version}";
        role = "proofs";
      }
    );

  withDependents =
    name:
    [ name ]
    ++ concatMap withDependents (filter (each: elem name buildsOn.${each}) (attrNames buildsOn));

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
