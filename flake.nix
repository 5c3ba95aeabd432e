{
  description = "Linux with network patches, each proved in a multi-node VM test";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";

  outputs =
    { self, nixpkgs }:
    let
      system = "x86_64-linux";
      inherit (nixpkgs) lib;
      pkgs = nixpkgs.legacyPackages.${system};

      definition = import ./pkgs/kernel;
      kernel = import ./pkgs/nixos/kernel.nix pkgs;
      testKernels = lib.mapAttrs (import ./pkgs/nixos/test-kernel.nix pkgs) definition.variants;
      library = pkgs.python3Packages.callPackage ./pkgs/nixos/netproof.nix { };

      tests = import ./nixos-tests;
      scenarioChecks = lib.mapAttrs (
        _: run:
        pkgs.testers.runNixOSTest (
          import ./nixos-tests/nixos.nix {
            inherit run library;
            module = self.nixosModules.default;
            kernel = testKernels.${run.variant};
          }
        )
      );

      quickChecks = import ./pkgs/nixos/quick-checks.nix pkgs library;
      slowChecks = scenarioChecks tests.debugRuns;
      checks = quickChecks // scenarioChecks tests.runs;

      manifest = import ./pkgs/manifest.nix {
        inherit
          system
          checks
          quickChecks
          slowChecks
          ;
        platform = "nixos";
        flake = "path:${self}";
      };
      netproof = pkgs.writeShellScriptBin "netproof" ''
        export NETPROOF_MANIFEST=${pkgs.writeText "manifest.json" manifest}
        exec ${library}/bin/netproof "$@"
      '';
      netproof-udp-drops = pkgs.writeShellScriptBin "netproof-udp-drops" ''
        exec ${library}/bin/netproof-udp-drops "$@"
      '';
    in
    {
      packages.${system} = {
        inherit kernel netproof netproof-udp-drops;
        default = kernel;
        kernel-stock = testKernels.stock;
        kernel-patched = testKernels.patched;
        kernel-controls = testKernels.controls;
        kernel-debug = testKernels.debug;
      };

      apps.${system}.default = {
        type = "app";
        program = lib.getExe netproof;
        meta.description = "Benchmark, check and build the test kernels";
      };

      nixosModules.default = {
        imports = [ ./modules/netproof.nix ];
        netproof = {
          package = lib.mkDefault kernel;
          udpDrops.package = lib.mkDefault netproof-udp-drops;
        };
      };

      checks.${system} = checks;
      legacyPackages.${system}.allChecks = checks // slowChecks;
    };
}
