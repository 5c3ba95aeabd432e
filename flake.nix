{
  description = "Linux with network patches, each proved in a multi-node VM test";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.11";

  outputs =
    { self, nixpkgs }:
    let
      # Tests and tools are for this system alone.
      system = "x86_64-linux";
      inherit (nixpkgs) lib;
      pkgs = nixpkgs.legacyPackages.${system};
      forKernelSystems =
        outputs: lib.genAttrs [ system "aarch64-linux" ] (each: outputs nixpkgs.legacyPackages.${each});

      patches = import ./patches;
      pinnedKernelOf =
        builder: version:
        import ./pkgs/nixos/kernel.nix builder {
          inherit version;
          release = "pinned";
        };
      testKernelOf = import ./pkgs/nixos/test-kernel.nix pkgs;
      library = pkgs.python3Packages.callPackage ./pkgs/nixos/netproof.nix { };
      module = self.nixosModules.default;

      tests = import ./nixos-tests;
      checksOf = lib.mapAttrs (
        _: run:
        pkgs.testers.runNixOSTest (
          import ./nixos-tests/nixos.nix {
            inherit run library module;
            kernel = testKernelOf run.variant run.kernel;
          }
        )
      );

      evaluation = import ./modules/tests { inherit self nixpkgs; };
      toolChecks = evaluation.checks // {
        unit = import ./pkgs/nixos/unit-check.nix pkgs library;
      };
      deployable = pkgs.testers.runNixOSTest (
        import ./nixos-tests/deployable.nix {
          inherit module;
          inherit (self.packages.${system}) kernel;
        }
      );

      suiteOf =
        version:
        let
          ifDefault = lib.optionalAttrs (version == patches.defaultVersion);
          variants = (import ./pkgs/kernel).variantsOf version;
          inherit (tests.runsOn version) runs debugRuns trialRuns;
        in
        rec {
          images = lib.mapAttrs testKernelOf variants;
          quickChecks = ifDefault toolChecks // {
            series = pkgs.linkFarm "check-series" (
              map (entry: {
                inherit (entry) name;
                path = entry.patch;
              }) images.patched.kernelPatches
            );
          };
          checks = quickChecks // checksOf runs;
          slowChecks = checksOf debugRuns // ifDefault { inherit deployable; };
          trialChecks = checksOf trialRuns;
          proofs = lib.mapAttrs (_: checksOf) (import ./verify version);
          source = pkgs.runCommand "linux-${version}-source" { } ''
            mkdir "$out"
            tar -x --strip-components=1 --no-same-owner -C "$out" -f ${images.stock.src}
          '';
          series = pkgs.writeText "series" (toString (map (entry: entry.patch) images.patched.kernelPatches));
          symbols = lib.mapAttrs (_: image: image.dev) images;
        };
      inherit (suiteOf patches.defaultVersion) checks slowChecks images;

      manifest = import ./pkgs/manifest.nix {
        inherit system suiteOf;
        hasSource = version: lib.elem version patches.pinnedVersions;
        platform = "nixos";
        git = lib.getExe pkgs.gitMinimal;
        flake = "path:${self}";
      };
      netproof = pkgs.writeShellScriptBin "netproof" ''
        export NETPROOF_MANIFEST=${pkgs.writeText "manifest.json" manifest.text}
        exec ${
          pkgs.python3.withPackages (packages: [
            library
            packages.scipy
          ])
        }/bin/netproof "$@"
      '';

      linuxPackagesOf =
        builder:
        lib.genAttrs' patches.pinnedVersions (version: {
          name = "linuxPackages_${patches.suffixOf version}";
          value = builder.linuxPackagesFor (pinnedKernelOf builder version);
        });
      withOnX86 = outputs: more: outputs // { ${system} = outputs.${system} // more; };
    in
    {
      packages =
        withOnX86
          (forKernelSystems (builder: rec {
            kernel = pinnedKernelOf builder patches.defaultVersion;
            default = kernel;
            netproof-udp-drops = import ./pkgs/nixos/udp-drops.nix builder;
          }))
          (
            lib.mapAttrs' (variant: lib.nameValuePair "kernel-${variant}") images
            // {
              inherit netproof;
              options = pkgs.writeText "options.md" evaluation.reference;
            }
          );

      legacyPackages = withOnX86 (forKernelSystems linuxPackagesOf) manifest.legacyPackages;

      apps.${system}.default = {
        type = "app";
        program = lib.getExe netproof;
        meta.description = "Benchmark, check and build the test kernels";
      };

      nixosModules.default.imports = [ ./modules/netproof.nix ];

      overlays.default = final: prev: import ./pkgs/nixos/overlay.nix final prev;

      lib = {
        inherit (patches) kernelPatches;
        kernelPatchesFor =
          {
            pkgs,
            kernel,
            areas ? patches.allAreas,
            excludePatches ? [ ],
          }:
          import ./pkgs/nixos/fitted-patches.nix pkgs kernel (
            patches.select {
              inherit areas excludePatches;
              version = lib.versions.majorMinor kernel.version;
            }
          );
        scenarioChecks = own: checksOf (tests.runsOf own);
      };

      templates = {
        default = {
          path = ./templates/host;
          description = "A NixOS machine on netproof's kernel";
        };
        scenario = {
          path = ./templates/scenario;
          description = "A scenario of your own, on the stock and the patched kernel";
        };
      };

      devShells.${system}.default = import ./pkgs/nixos/dev-shell.nix pkgs images.patched;
      formatter.${system} = pkgs.nixfmt-tree;
      checks.${system} = checks;

      hydraJobs = {
        kernel = lib.mapAttrs (_: packages: packages.kernel) self.packages;
        checks = lib.mapAttrs (_: check: { ${system} = check; }) (checks // slowChecks);
      }
      // lib.genAttrs' patches.pinnedVersions (
        version:
        let
          suffix = patches.suffixOf version;
        in
        lib.nameValuePair "kernel_${suffix}" (
          lib.mapAttrs (_: packages: packages."linuxPackages_${suffix}".kernel) self.legacyPackages
        )
      );
    };
}
