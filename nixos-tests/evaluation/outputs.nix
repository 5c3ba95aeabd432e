# The overlay, the package sets, lib and the templates.
{
  self,
  nixpkgs,
  lib,
  pkgs,
  systemOf,
  ...
}:
let
  same = expr: expected: { inherit expr expected; };
  fails = value: same (builtins.tryEval (builtins.deepSeq value value)).success false;

  built = self.packages.x86_64-linux.default.drvPath;
  namesOf = map (patch: patch.name);
  applied = lib.filter (each: each.patch != null) self.packages.x86_64-linux.default.kernelPatches;
  overlaid = pkgs.extend self.overlays.default;
  # What the module boots on the same nixpkgs.
  booted =
    (systemOf {
      netproof.enable = true;
      netproof.version = "6.12";
    }).config.system.build.kernel.drvPath;
  patches = import ../../patches;
  inherit (patches.releases."6.12") pinned;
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
  testTheOverlayHasTheKernel = same overlaid.linux_netproof_6_12.drvPath booted;
  testTheOverlayHasItsPackages = same overlaid.linuxPackages_netproof_6_12.kernel.drvPath booted;
  testTheOverlayHasTheTool = same overlaid.netproof-udp-drops.drvPath self.packages.x86_64-linux.netproof-udp-drops.drvPath;
  testThePinnedPackages = same self.legacyPackages.x86_64-linux.linuxPackages_6_12.kernel.drvPath built;
  testHydraBuildsEachVersion = same self.hydraJobs.kernel_6_12.x86_64-linux.drvPath built;
  testTheKernelHasThePinnedSource =
    same
      (map (packages: {
        release = packages.kernel.version;
        sha256 = packages.kernel.src.outputHash;
      }) (lib.attrValues self.packages))
      [
        pinned
        pinned
      ];
  testOnlyPinnedVersionsAreOffered = same (lib.attrNames self.legacyPackages.aarch64-linux) (
    map (version: "linuxPackages_${patches.suffixOf version}") patches.pinnedVersions
  );
  testHydraBuildsTheKernel = same self.hydraJobs.kernel.x86_64-linux.drvPath built;

  testKernelPatchesAreFittedAsOurs = same (
    pkgs.linux_6_12.kernelPatches
    ++ self.lib.kernelPatchesFor {
      inherit pkgs;
      kernel = self.packages.x86_64-linux.default;
    }
  ) applied;
  testPlainKernelPatchesAreTheSameSeries = same (namesOf (
    pkgs.linux_6_12.kernelPatches ++ self.lib.kernelPatches { }
  )) (namesOf applied);
  testKernelPatchesRefuseAVersion = fails (self.lib.kernelPatches { version = "5.15"; });
  testKernelPatchesTakeAVersion = same (lib.any (patch: lib.hasInfix "/7.3/" (toString patch.patch)) (
    self.lib.kernelPatches { version = "7.3"; }
  )) true;
  testKernelPatchesDoNotGuessAForm = fails (self.lib.kernelPatches { version = "6.18"; });
  testKernelPatchesLeaveOneOut = same (lib.subtractLists (namesOf (
    self.lib.kernelPatches { excludePatches = [ "vlan-tx/slots-in-use" ]; }
  )) (namesOf (self.lib.kernelPatches { }))) [ "vlan-tx/slots-in-use" ];
  testKernelPatchesRefuseAnArea = fails (self.lib.kernelPatches { areas = [ "vlan" ]; });

  testTheHostTemplate = same (outputsOf self.templates.default).nixosConfigurations.host.config.system.build.kernel.drvPath booted;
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
