# Boots a kernel of the machine's own nixpkgs with our patches: one that we select, or the user's.
{
  config,
  extendModules,
  lib,
  options,
  pkgs,
  ...
}:
let
  cfg = config.netproof;
  patches = import ../patches;

  isSupported = version: lib.elem version patches.versions;
  supported = "netproof has patches for Linux ${lib.concatStringsSep ", " patches.versions}";
  isSet = option: option.highestPrio < (lib.mkOptionDefault null).priority;
  filesOf = option: lib.concatStringsSep ", " option.files;
  toKeepIt = "To patch that kernel instead, set: netproof.patchSelectedKernel = true;";

  replaced =
    let
      # Above mkDefault and below a plain setting, which is refused in our own words.
      priority = 500;
      choice = options.boot.kernelPackages;
      isForced = choice.highestPrio < lib.modules.defaultOverridePriority;
      # An option forgets the definitions that lost, so ask again without ours.
      withoutUs =
        (extendModules { modules = [ { netproof.enable = lib.mkOverride 0 false; } ]; })
        .options.boot.kernelPackages;
      otherwise = lib.versions.majorMinor (lib.head withoutUs.definitions).kernel.version;
      hasPackage = isSet options.netproof.package;
      refusal =
        if !isSupported cfg.version then
          ''${supported}, not ${cfg.version}. Set: netproof.version = "${patches.defaultVersion}";''
        else if hasPackage then
          null
        else
          (import ../pkgs/nixpkgs/base-kernel.nix {
            inherit pkgs;
            inherit (cfg) version;
          }).refusal;
      isUsed = choice.highestPrio == priority;
      movesBack =
        isUsed && !hasPackage && !isSet options.netproof.version && lib.versionOlder cfg.version otherwise;
    in
    {
      boot.kernelPackages = lib.mkIf (refusal == null) (
        lib.mkOverride priority (pkgs.linuxPackagesFor cfg.package)
      );

      assertions = [
        {
          assertion = refusal == null;
          message = toString refusal;
        }
        {
          assertion = choice.highestPrio >= priority || isForced;
          message = "netproof.enable selects a kernel, and so does boot.kernelPackages in ${filesOf choice}. Remove that setting. ${toKeepIt}";
        }
      ];

      warnings =
        lib.optional isForced "boot.kernelPackages is forced in ${filesOf choice}, so netproof's kernel is not used. ${toKeepIt}"
        ++ lib.optional (
          isUsed && isSet withoutUs
        ) "netproof's kernel replaces the default that is set in ${filesOf withoutUs}. ${toKeepIt}"
        ++ lib.optional movesBack ''netproof moves this machine from Linux ${otherwise} back to ${cfg.version}, which may lack drivers or file system features that it uses. To confirm, set: netproof.version = "${cfg.version}"; ${supported}.''
        ++
          lib.optional
            (hasPackage && lib.any isSet (lib.attrVals [ "version" "areas" "excludePatches" ] options.netproof))
            "netproof.version, netproof.areas and netproof.excludePatches have no effect, since netproof.package is set.";
    };

  selected =
    let
      # As it was defined: config.boot.kernelPackages already includes boot.kernelPatches.
      inherit (lib.head options.boot.kernelPackages.definitions) kernel;
      version = lib.versions.majorMinor kernel.version;
      tried = patches.releases.${version};

      present = map (patch: patch.name or null) (kernel.kernelPatches or [ ]);
      series = patches.select {
        inherit version;
        inherit (cfg) areas excludePatches;
      };
      missing = lib.filter (patch: !lib.elem patch.name present) (
        import ../pkgs/nixpkgs/fitted-patches.nix { inherit pkgs kernel series; }
      );
      fix = "boot.kernelPackages = pkgs.linuxPackages_${patches.suffixOf patches.defaultVersion};";
    in
    {
      # Before the user's own, as in the kernel that we select.
      boot.kernelPatches = lib.mkIf (isSupported version) (lib.mkBefore missing);

      assertions = [
        {
          assertion = isSupported version;
          message = "${supported}, but this configuration selects ${kernel.version}. Set: ${fix}";
        }
      ];

      warnings =
        lib.optional (isSupported version && !patches.wasTried version kernel.version)
          "netproof's patches were tried on Linux ${
            lib.concatStringsSep " to " (
              lib.unique [
                tried.oldest
                tried.newest
              ]
            )
          }, not on ${kernel.version}. The build fails if they do not apply exactly."
        ++
          lib.optional (isSet options.netproof.package || isSet options.netproof.version)
            "netproof.package and netproof.version have no effect, since netproof.patchSelectedKernel is set.";
    };

  patchList = lib.concatMapStrings (patch: "${patch.name or (baseNameOf patch.patch)}\n") (
    lib.filter (patch: patch.patch != null) config.boot.kernelPackages.kernel.kernelPatches
  );
in
{
  options.netproof = {
    enable = lib.mkEnableOption "netproof's kernel: your nixpkgs' Linux with our network patches";

    patchSelectedKernel = lib.mkOption {
      type = lib.types.bool;
      default = false;
      example = true;
      description = ''
        With `netproof.enable`, add the patches to the kernel of `boot.kernelPackages` instead of
        replacing it. This suits a kernel with a vendor's patches or a config of your own.
      '';
    };

    version = lib.mkOption {
      type = lib.types.str;
      default = patches.defaultVersion;
      example = "6.18";
      description = ''
        The version of Linux to boot: ${lib.concatStringsSep ", " patches.versions}. You get your
        nixpkgs' point release of it. If that is too old for the patches, ${patches.defaultVersion} falls back
        to netproof's pinned release, and the other versions give an error.
      '';
    };

    areas = lib.mkOption {
      type = lib.types.listOf (lib.types.enum patches.allAreas);
      default = patches.allAreas;
      example = [
        "link-up"
        "udp-rcvbuf"
      ];
      description = ''
        Which patches to apply. `bridge-fdb` and `vlan-tx` bring `netns-teardown` with them, since
        they build on it. The scenarios run on the whole series only.
      '';
    };

    excludePatches = lib.mkOption {
      type = lib.types.listOf (lib.types.enum patches.allNames) // {
        description = "list of patch names, each as AREA/NAME";
      };
      default = [ ];
      example = [ "vlan-tx/plain-packets" ];
      description = ''
        Patches to leave out, such as one that does not fit a new release. Those that cannot apply,
        compile or be safe without them are left out too.
      '';
    };

    package = lib.mkOption {
      type = lib.types.package;
      default = import ../pkgs/nixpkgs/kernel.nix {
        inherit pkgs;
        inherit (cfg) version areas excludePatches;
      };
      defaultText = lib.literalMD "your nixpkgs' kernel of `netproof.version`, with the chosen patches";
      example = lib.literalExpression "netproof.packages.x86_64-linux.kernel.override { structuredExtraConfig.LOCK_STAT = lib.kernel.yes; }";
      description = "The kernel to boot. One from netproof's flake stays at its pinned release when you update your nixpkgs.";
    };
  };

  config = lib.mkIf cfg.enable (
    lib.mkMerge [
      (lib.mkIf cfg.patchSelectedKernel selected)
      (lib.mkIf (!cfg.patchSelectedKernel) replaced)
      { environment.etc."netproof/patches".text = patchList; }
    ]
  );
}
