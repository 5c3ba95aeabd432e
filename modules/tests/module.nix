# Each option and each refusal.
{
  self,
  nixpkgs,
  lib,
  pkgs,
  systemWith,
  systemOf,
}:
let
  patches = import ../../patches;
  built = self.packages.x86_64-linux.default;

  configOf = module: (systemOf module).config;
  enabledWith =
    module:
    configOf {
      imports = [ module ];
      netproof.enable = true;
    };
  patching =
    kernelPackages: module:
    enabledWith {
      imports = [ module ];
      netproof.patchSelectedKernel = true;
      boot.kernelPackages = kernelPackages;
    };
  release =
    version:
    pkgs.linuxPackagesFor (
      pkgs.linux_6_12.override {
        argsOverride = {
          inherit version;
          modDirVersion = version;
        };
      }
    );

  toplevelOf = system: system.config.system.build.toplevel.drvPath;
  kernelOf = config: config.boot.kernelPackages.kernel;
  namesOf = config: map (patch: patch.name) (kernelOf config).kernelPatches;
  areasOf = config: lib.unique (map dirOf (lib.filter (lib.hasInfix "/") (namesOf config)));
  refusalsOf =
    config: map (each: each.message) (lib.filter (each: !each.assertion) config.assertions);

  same = expr: expected: { inherit expr expected; };
  # Exactly one message, which has the text in it.
  says =
    text: messages: same (map (each: if lib.hasInfix text each then text else each) messages) [ text ];
  fails = value: same (builtins.tryEval (builtins.deepSeq value value)).success false;

  plain = enabledWith { };
  tried = patching (release patches.tried."6.12".newest) { };
  mine = {
    name = "mine";
    patch = builtins.toFile "mine.patch" "";
  };
  extended = enabledWith (
    { config, ... }:
    {
      boot.kernelPatches = [ mine ];
      boot.extraModulePackages = [ config.boot.kernelPackages.v4l2loopback ];
    }
  );
  tuned = configOf {
    netproof = {
      udpDrops.enable = true;
      udpBuffers.default = 1000000;
      udpBuffers.max = 2000000;
    };
  };
in
{
  testImportingChangesNothing = same (toplevelOf (systemOf { })) (toplevelOf (systemWith [ ]));

  testEnableGivesWhatNixBuildGives = same (kernelOf plain).drvPath built.drvPath;
  testEnableIsQuiet = same (plain.warnings ++ refusalsOf plain) [ ];
  testTheUsersOverlaysDoNotRebuildThePinnedKernel =
    same
      (kernelOf (enabledWith {
        nixpkgs.overlays = [ (_: _: { pahole = throw "the pinned kernel used the user's packages"; }) ];
      })).drvPath
      built.drvPath;
  testTheModuleImportsByPath =
    same
      (kernelOf
        (systemWith [
          ../netproof.nix
          {
            netproof.enable = true;
            # Stands in for the download of the pin.
            netproof.pinnedPackages = nixpkgs.legacyPackages;
          }
        ]).config
      ).drvPath
      built.drvPath;
  testAnArmMachineGetsAnArmKernel =
    same
      (kernelOf (enabledWith {
        nixpkgs.hostPlatform = lib.mkForce "aarch64-linux";
      })).drvPath
      self.packages.aarch64-linux.kernel.drvPath;

  testAChosenKernelIsRefused = says "netproof.patchSelectedKernel = true;" (
    refusalsOf (enabledWith {
      boot.kernelPackages = pkgs.linuxPackages_6_12;
    })
  );
  testReplacingADefaultWarns =
    says "replaces the default"
      (enabledWith { boot.kernelPackages = lib.mkDefault pkgs.linuxPackages_6_12; }).warnings;
  testLosingToAForcedKernelWarns =
    says "is not used"
      (enabledWith { boot.kernelPackages = lib.mkForce pkgs.linuxPackages_6_12; }).warnings;

  testAnUnknownVersionIsRefused =
    says ''Linux 6.12, 6.18, 7.3, not 5.15. Set: netproof.version = "6.12";''
      (
        refusalsOf (enabledWith {
          netproof.version = "5.15";
        })
      );
  testAnotherVersionIsBooted =
    same
      (kernelOf (enabledWith {
        netproof.version = "6.18";
      })).drvPath
      self.legacyPackages.x86_64-linux.linuxPackages_6_18.kernel.drvPath;
  testAVersionThatThePinLacksIsRefused = says "pinned nixpkgs has no Linux 7.3" (
    refusalsOf (enabledWith {
      netproof.version = "7.3";
      netproof.pinnedPackages.x86_64-linux.linuxKernel.kernels = { };
    })
  );
  testAreasBringWhatTheyNeed =
    same
      (areasOf (enabledWith {
        netproof.areas = [ "vlan-tx" ];
      }))
      [
        "common"
        "netns-teardown"
        "vlan-tx"
      ];
  testAnUnknownAreaIsRefused = fails (
    areasOf (enabledWith {
      netproof.areas = [ "vlan" ];
    })
  );
  testAPackageIsBooted =
    same
      (kernelOf (enabledWith {
        netproof.package = pkgs.linux_6_12;
      })).drvPath
      pkgs.linux_6_12.drvPath;
  testAreasBesideAPackageWarn =
    says "no effect"
      (enabledWith {
        netproof.package = built;
        netproof.areas = [ "link-up" ];
      }).warnings;

  testTheSelectedKernelIsPatched =
    same
      {
        inherit (kernelOf tried) version;
        names = namesOf tried;
        inherit (tried) warnings;
      }
      {
        version = patches.tried."6.12".newest;
        names = namesOf plain;
        warnings = [ ];
      };
  testEachVersionGetsItsOwnSeries =
    same
      (map (
        version:
        let
          config = patching (release patches.tried.${version}.newest) { };
        in
        config.warnings ++ refusalsOf config ++ lib.filter (lib.hasInfix "/") (namesOf config)
      ) patches.versions)
      (map (version: map (entry: entry.name) (patches.select { inherit version; })) patches.versions);
  testThePatchesAreFittedToItsSource = says "netproof-series-for-${(kernelOf tried).version}/" [
    (lib.last (kernelOf tried).kernelPatches).patch
  ];
  testItTakesAreas = same (areasOf (
    patching pkgs.linuxPackages_6_12 { netproof.areas = [ "udp-rcvbuf" ]; }
  )) [ "udp-rcvbuf" ];
  testItIsNotPatchedTwice = same (namesOf (patching (pkgs.linuxPackagesFor built) { })) (
    namesOf plain
  );
  testAnOlderReleaseWarns = says "not on 6.12.9." (patching (release "6.12.9") { }).warnings;
  testANewerReleaseWarns = says "not on 6.12.999." (patching (release "6.12.999") { }).warnings;
  testAnUnsupportedSelectionIsRefused = says "Set: boot.kernelPackages = pkgs.linuxPackages_6_12;" (
    refusalsOf (patching (release "5.15.1") { })
  );
  testAVersionBesideTheSelectionWarns =
    says "no effect"
      (patching (release patches.tried."6.12".newest) { netproof.version = "6.12"; }).warnings;

  testTheUsersPatchesComeAfterOurs = same (namesOf extended) (namesOf plain ++ [ "mine" ]);
  testAnOutOfTreeModuleIsBuiltForThatKernel = same (lib.any (lib.hasInfix (builtins.unsafeDiscardStringContext "${(kernelOf extended).dev}")) (lib.head extended.boot.extraModulePackages).makeFlags) true;
  testTheMachineListsItsPatches = same extended.environment.etc."netproof/patches".text (
    lib.concatLines (namesOf extended)
  );

  testBuffersBecomeSysctls =
    same
      (map (name: tuned.boot.kernel.sysctl."net.core.${name}") [
        "rmem_default"
        "rmem_max"
      ])
      [
        1000000
        2000000
      ];
  testABufferThatTheKernelRejectsIsRefused =
    fails
      (configOf { netproof.udpBuffers.max = 100; }).boot.kernel.sysctl."net.core.rmem_max";
  testTheToolIsInstalled = same (lib.elem "netproof-udp-drops" (map lib.getName tuned.environment.systemPackages)) true;
  testTuningLeavesTheKernelAlone = same (kernelOf tuned).drvPath pkgs.linuxPackages.kernel.drvPath;
}
