# Which scenarios run on which kernels. Each set of runs is by name. Builtins only.
let
  inherit (builtins) attrNames concatMap filter;
  inherit (import ../../pkgs/kernel) variants;
  scenarios = import ../.;
  runOf = import ./run.nix;

  # The controls run only in the scenarios whose guards they break.
  breaksGuardOf =
    scenario: kernel:
    builtins.any (guard: builtins.match "${scenario}:.*" guard != null) (
      concatMap (entry: entry.breaks) kernel.series
    );
in
rec {
  byName =
    runs:
    builtins.listToAttrs (
      map (run: {
        inherit (run) name;
        value = run;
      }) runs
    );

  # Our scenarios on the kernels, which are by variant.
  onKernels =
    kernels:
    byName (
      concatMap (
        scenario:
        map (
          variant:
          runOf {
            inherit scenario variant;
            kernel = kernels.${variant};
          }
        ) (filter (each: each != "controls" || breaksGuardOf scenario kernels.controls) (attrNames kernels))
      ) (attrNames scenarios)
    );

  # A scenario from another flake, whose own patches go on top of ours.
  ofOwnScenario =
    {
      name,
      folder,
      patches ? [ ],
    }:
    let
      own = map (
        entry:
        {
          proofs = [ ];
          breaks = [ ];
        }
        // entry
      ) patches;
      kernels = {
        inherit (variants) stock;
        patched = variants.patched // {
          series = variants.patched.series ++ own;
          startsFrom = if own == [ ] then variants.patched.startsFrom else "patched";
        };
      };
      runOn =
        variant:
        runOf {
          inherit folder variant;
          scenario = name;
          kernel = kernels.${variant};
        };
    in
    if builtins.pathExists (folder + "/topology.nix") then
      byName (map runOn (attrNames kernels))
    else
      throw "netproof: ${toString folder} has no topology.nix. Flakes see only the files that git tracks.";
}
