# Each option and each refusal.
{
  self,
  lib,
  pkgs,
  systemWith,
  systemOf,
  ...
}:
let
  patches = import ../../patches;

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

  # A host whose nixpkgs differs from the pin.
  hostWith = change: {
    nixpkgs.overlays = [
      (_: before: {
        linuxKernel = before.linuxKernel // {
          kernels = before.linuxKernel.kernels // change before.linuxKernel.kernels.linux_6_12;
        };
      })
    ];
  };
  hostAt =
    version: point:
    hostWith (kernel: {
      "linux_${patches.suffixOf version}" = kernel.override {
        extraPassthru.builtBy = "host";
        argsOverride = {
          version = point;
          modDirVersion = point;
          src = pkgs.emptyDirectory;
        };
      };
    });
  originOf =
    config:
    let
      kernel = kernelOf config;
    in
    {
      inherit (kernel) version modDirVersion builtBy;
      source = kernel.src.outPath;
      patches = namesOf config;
    };
  origin = version: source: {
    inherit version;
    modDirVersion = version;
    builtBy = "host";
    source = source.outPath;
    patches = namesOf plain;
  };
  inherit (patches.releases."6.12") oldest pinned;
  built = self.packages.x86_64-linux.default;
  lostWith =
    name:
    lib.subtractLists (namesOf (enabledWith {
      netproof.excludePatches = [ name ];
    })) (namesOf plain);

  toplevelOf = system: system.config.system.build.toplevel.drvPath;
  kernelOf = config: config.boot.kernelPackages.kernel;
  namesOf =
    config:
    map (patch: patch.name) (lib.filter (each: each.patch != null) (kernelOf config).kernelPatches);
  areasOf = config: lib.unique (map dirOf (lib.filter (lib.hasInfix "/") (namesOf config)));
  refusalsOf =
    config: map (each: each.message) (lib.filter (each: !each.assertion) config.assertions);

  same = expr: expected: { inherit expr expected; };
  # Exactly one message, which has the text in it.
  says =
    text: messages: same (map (each: if lib.hasInfix text each then text else each) messages) [ text ];
  fails = value: same (builtins.tryEval (builtins.deepSeq value value)).success false;

  plain = enabledWith { netproof.version = "6.12"; };
  tried = patching (release patches.releases."6.12".newest) { };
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

  testEnableIsQuiet = same (plain.warnings ++ refusalsOf plain) [ ];
  testAHostFromBeforeARenameAsksForTheNewSymbol =
    let
      lines = lib.splitString "\n" (kernelOf (enabledWith (hostAt "6.12" "6.12.109")))
      .configfile.moduleStructuredConfig.intermediateNixConfig;
    in
    same (lib.filter (lib.hasInfix "DEFAULT_ONLINE") lines) [ "MHP_DEFAULT_ONLINE_TYPE_ONLINE_AUTO y" ];
  testANewerHostKeepsItsRelease = same (originOf (enabledWith (hostAt "6.12" "6.12.999"))) (
    origin "6.12.999" pkgs.emptyDirectory
  );
  testAHostThatIsJustNewEnoughKeepsItsRelease = same (originOf (enabledWith (hostAt "6.12" oldest))) (
    origin oldest pkgs.emptyDirectory
  );
  testAnOlderHostBuildsOurRelease = same (originOf (enabledWith (hostAt "6.12" "6.12.9"))) (
    origin pinned.release built.src
  );
  testAnOlderHostIsRefusedWhereNoReleaseIsPinned = same (lib.filter (
    version:
    lib.any (lib.hasInfix "and this nixpkgs has ${version}.1.") (
      refusalsOf (enabledWith (hostAt version "${version}.1" // { netproof.version = version; }))
    )
  ) patches.versions) (lib.subtractLists patches.pinnedVersions patches.versions);
  testAVersionThatTheHostHasRemovedIsRefused = says "this nixpkgs has no Linux 7.3" (
    refusalsOf (
      enabledWith (
        hostWith (_: {
          linux_7_3 = throw "removed";
        })
        // {
          netproof.version = "7.3";
        }
      )
    )
  );
  testAnArmMachineGetsAnArmKernel =
    same
      (kernelOf (enabledWith {
        nixpkgs.hostPlatform = lib.mkForce "aarch64-linux";
      })).system
      "aarch64-linux";

  testMovingToAnOlderSeriesWarns = says "back to 6.12, which" (enabledWith { }).warnings;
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
      (pkgs.extend self.overlays.default).linux_netproof_6_18.drvPath;
  testOnePatchCanBeLeftOut = same (lostWith "vlan-tx/plain-packets") [ "vlan-tx/plain-packets" ];
  testWhatBuildsOnItGoesToo = same (lostWith "link-up/carrier-at-open") [
    "link-up/carrier-at-open"
    "link-up/cross-namespace-link"
    "link-up/first-loss"
  ];
  testWhatIsUnsafeWithoutItGoesToo = same (lib.elem "bridge-fdb/entries-by-port" (lostWith "bridge-fdb/flush-batches")) true;
  testAnUnknownPatchIsRefused = fails (lostWith "plain-packets");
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
        version = patches.releases."6.12".newest;
        names = namesOf plain;
        warnings = [ ];
      };
  testEachVersionGetsItsOwnSeries =
    same
      (map (
        version:
        let
          config = patching (release patches.releases.${version}.newest) { };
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
  testItLeavesOutAPatch = same (lib.subtractLists (namesOf (
    patching pkgs.linuxPackages_6_12 { netproof.excludePatches = [ "vlan-tx/plain-packets" ]; }
  )) (namesOf plain)) [ "vlan-tx/plain-packets" ];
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
      (patching (release patches.releases."6.12".newest) { netproof.version = "6.12"; }).warnings;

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
