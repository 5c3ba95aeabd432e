# Which scenarios run on which kernels. Each set of runs is by name. Builtins only.
let
  inherit (builtins) attrNames concatMap filter;
  inherit (import ../../pkgs/kernel) derive variants;
  runOf = import ./run.nix;

  # The controls run only in the scenarios whose guards they break.
  breaksGuardOf =
    scenario: kernel:
    builtins.any (guard: builtins.match "${scenario}:.*" guard != null) (
      concatMap (entry: entry.breaks) kernel.series
    );

  byName =
    runs:
    builtins.listToAttrs (
      map (run: {
        inherit (run) name;
        value = run;
      }) runs
    );

  # Both sets are by name.
  across =
    folders: kernels:
    let
      runsOf =
        scenario:
        map
          (
            side:
            runOf {
              inherit scenario;
              name = "${scenario}-${side}";
              folder = folders.${scenario};
              kernel = kernels.${side};
            }
          )
          (filter (each: each != "controls" || breaksGuardOf scenario kernels.controls) (attrNames kernels));
    in
    byName (concatMap runsOf (attrNames folders));
in
{
  inherit byName;

  onKernels = across (import ../.);

  # Topologies with no scenario, for a user's script or shell.
  bareOn = across {
    one-node = ./bare/one;
    two-nodes = ./bare/two;
  };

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
        patched =
          if own == [ ] then
            variants.patched
          else
            derive variants.patched { series = variants.patched.series ++ own; };
      };
    in
    if builtins.pathExists (folder + "/topology.nix") then
      across { ${name} = folder; } kernels
    else
      throw "netproof: ${toString folder} has no topology.nix. Flakes see only the files that git tracks.";
}
