# The overlay, the package sets, lib and the templates.
{
  self,
  nixpkgs,
  lib,
  pkgs,
  ...
}:
let
  same = expr: expected: { inherit expr expected; };
  fails = value: same (builtins.tryEval (builtins.deepSeq value value)).success false;

  built = self.packages.x86_64-linux.default.drvPath;
  namesOf = map (patch: patch.name);
  overlaid = pkgs.extend self.overlays.default;
  outputsOf =
    template:
    (import (template.path + "/flake.nix")).outputs {
      inherit nixpkgs;
      netproof = self;
    };

  scenario = self.templates.scenario.path + "/jumbo";
  kernelIn = check: check.nodes.left.boot.kernelPackages.kernel;
  withOwnPatch = self.lib.scenarioChecks {
    name = "jumbo";
    folder = scenario;
    patches = [
      {
        name = "mine";
        patch = builtins.toFile "mine.patch" "";
      }
    ];
  };
in
{
  testTheOverlayHasTheKernel = same overlaid.linux_netproof_6_12.drvPath built;
  testTheOverlayHasItsPackages = same overlaid.linuxPackages_netproof_6_12.kernel.drvPath built;
  testTheOverlayHasTheTool = same overlaid.netproof-udp-drops.drvPath self.packages.x86_64-linux.netproof-udp-drops.drvPath;
  testThePinnedPackages = same self.legacyPackages.x86_64-linux.linuxPackages_6_12.kernel.drvPath built;
  testHydraBuildsEachVersion = same self.hydraJobs.kernel_6_18.x86_64-linux.drvPath overlaid.linux_netproof_6_18.drvPath;
  testHydraBuildsTheKernel = same self.hydraJobs.kernel.x86_64-linux.drvPath built;

  testKernelPatchesMakeTheSameKernel =
    same
      (pkgs.linux_6_12.override (previous: {
        kernelPatches =
          previous.kernelPatches
          ++ self.lib.kernelPatchesFor {
            inherit pkgs;
            kernel = pkgs.linux_6_12;
          };
      })).drvPath
      built;
  testPlainKernelPatchesAreTheSameSeries = same (namesOf (
    pkgs.linux_6_12.kernelPatches ++ self.lib.kernelPatches { }
  )) (namesOf self.packages.x86_64-linux.default.kernelPatches);
  testKernelPatchesRefuseAVersion = fails (self.lib.kernelPatches { version = "5.15"; });
  testKernelPatchesTakeAVersion = same (lib.any (patch: lib.hasInfix "/7.3/" (toString patch.patch)) (
    self.lib.kernelPatches { version = "7.3"; }
  )) true;
  testKernelPatchesDoNotGuessAForm = fails (self.lib.kernelPatches { version = "6.18"; });
  testKernelPatchesRefuseAnArea = fails (self.lib.kernelPatches { areas = [ "vlan" ]; });

  testTheHostTemplate = same (outputsOf self.templates.default).nixosConfigurations.host.config.system.build.kernel.drvPath built;
  testTheScenarioTemplate =
    same
      (lib.mapAttrs (_: check: (kernelIn check).drvPath)
        (outputsOf self.templates.scenario).checks.x86_64-linux
      )
      {
        jumbo-stock = self.packages.x86_64-linux.kernel-stock.drvPath;
        jumbo-patched = self.packages.x86_64-linux.kernel-patched.drvPath;
      };
  testAScenariosPatchGoesOnTop = same (lib.last (kernelIn withOwnPatch.jumbo-patched).kernelPatches).name "mine";
  testAFolderWithoutATopologyIsRefused = fails (
    lib.attrNames (
      self.lib.scenarioChecks {
        name = "none";
        folder = ./.;
      }
    )
  );
}
