# Boots our pinned kernel, or adds our patches to the one that the configuration selects.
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
  inherit (pkgs.stdenv.hostPlatform) system;

  isSupported = version: lib.elem version patches.versions;
  supported = "netproof has patches for Linux ${lib.concatStringsSep ", " patches.versions}";
  isSet = option: option.highestPrio < (lib.mkOptionDefault null).priority;
  filesOf = option: lib.concatStringsSep ", " option.files;
  toKeepIt = "To patch that kernel instead, set: netproof.patchSelectedKernel = true;";

  pinned =
    let
      # Above mkDefault and below a plain setting, which is refused in our own words.
      priority = 500;
      choice = options.boot.kernelPackages;
      isForced = choice.highestPrio < lib.modules.defaultOverridePriority;
      # An option forgets the definitions that lost, so ask again without ours.
      withoutUs =
        (extendModules { modules = [ { netproof.enable = lib.mkOverride 0 false; } ]; })
        .options.boot.kernelPackages;
      # nixpkgs keeps a version that is not long-term for a few months only.
      isPinned =
        isSet options.netproof.package
        || cfg.pinnedPackages.${system}.linuxKernel.kernels ? "linux_${patches.suffixOf cfg.version}";
      isUsable = isSupported cfg.version && isPinned;
    in
    {
      boot.kernelPackages = lib.mkIf isUsable (
        lib.mkOverride priority (pkgs.linuxPackagesFor cfg.package)
      );

      assertions = [
        {
          assertion = isSupported cfg.version;
          message = ''${supported}, not ${cfg.version}. Set: netproof.version = "${patches.defaultVersion}";'';
        }
        {
          assertion = isUsable || !isSupported cfg.version;
          message = "netproof's pinned nixpkgs has no Linux ${cfg.version}. Select one of yours with boot.kernelPackages, and set: netproof.patchSelectedKernel = true;";
        }
        {
          assertion = choice.highestPrio >= priority || isForced;
          message = "netproof.enable selects a kernel, and so does boot.kernelPackages in ${filesOf choice}. Remove that setting. ${toKeepIt}";
        }
      ];

      warnings =
        lib.optional isForced "boot.kernelPackages is forced in ${filesOf choice}, so netproof's kernel is not used. ${toKeepIt}"
        ++ lib.optional (
          choice.highestPrio == priority && isSet withoutUs
        ) "netproof's kernel replaces the default that is set in ${filesOf withoutUs}. ${toKeepIt}"
        ++ lib.optional (
          isSet options.netproof.package && (isSet options.netproof.version || isSet options.netproof.areas)
        ) "netproof.version and netproof.areas have no effect, since netproof.package is set.";
    };

  selected =
    let
      # As it was defined: config.boot.kernelPackages already includes boot.kernelPatches.
      inherit (lib.head options.boot.kernelPackages.definitions) kernel;
      version = lib.versions.majorMinor kernel.version;
      tried = patches.tried.${version};

      present = map (patch: patch.name or null) (kernel.kernelPatches or [ ]);
      series = patches.select {
        inherit version;
        inherit (cfg) areas;
      };
      missing = lib.filter (patch: !lib.elem patch.name present) (
        import ../pkgs/nixos/fitted-patches.nix pkgs kernel series
      );
      fix = "boot.kernelPackages = pkgs.linuxPackages_${patches.suffixOf patches.defaultVersion};";
    in
    {
      # Before the user's own, as in the pinned kernel.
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
    enable = lib.mkEnableOption "netproof's kernel: the pinned nixpkgs' Linux with our network patches";

    patchSelectedKernel = lib.mkOption {
      type = lib.types.bool;
      default = false;
      example = true;
      description = ''
        With `netproof.enable`, add the patches to the kernel of `boot.kernelPackages` instead of
        replacing it. You get that kernel's security updates without waiting for our pin, and a
        new compile with each of them.
      '';
    };

    version = lib.mkOption {
      type = lib.types.str;
      default = patches.defaultVersion;
      example = "6.18";
      description = "The version of the pinned kernel. Supported: ${lib.concatStringsSep ", " patches.versions}.";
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

    package = lib.mkOption {
      type = lib.types.package;
      default = import ../pkgs/nixos/kernel.nix cfg.pinnedPackages.${system} {
        inherit (cfg) version areas;
      };
      defaultText = lib.literalMD "the pinned kernel, with `netproof.version` and `netproof.areas`";
      example = lib.literalExpression "netproof.packages.x86_64-linux.kernel.override { structuredExtraConfig.LOCK_STAT = lib.kernel.yes; }";
      description = "The kernel to boot. With no other setting, it is the one that `nix build` gives.";
    };

    pinnedPackages = lib.mkOption {
      type = lib.types.raw;
      internal = true;
      default.${system} = import (import ../pkgs/nixos/pin.nix) {
        inherit system;
        config = { };
        overlays = [ ];
      };
      description = "The pinned nixpkgs, by system. The flake passes its input instead.";
    };
  };

  config = lib.mkIf cfg.enable (
    lib.mkMerge [
      (lib.mkIf cfg.patchSelectedKernel selected)
      (lib.mkIf (!cfg.patchSelectedKernel) pinned)
      { environment.etc."netproof/patches".text = patchList; }
    ]
  );
}
