{
  description = "netproof on pinned Debian packages. Start with ./run, which fetches them.";

  outputs =
    { self }:
    let
      system = "x86_64-linux";

      # Empty unless ./run had to replace locked versions, and so passed --impure.
      standIn = builtins.getEnv "NETPROOF_STAND_IN_LOCK";
      lock = import ./nix/lock.nix (if standIn == "" then ./debian.lock else /. + standIn);

      debian = import ./nix/debian.nix lock;
      kernels = import ./nix/kernels.nix { inherit lock debian; };
      program = import ./nix/program.nix { inherit debian; };
      scenario = import ./nix/scenario.nix { inherit debian program; };

      tests = import ../nixos-tests;
      checksOf = builtins.mapAttrs (_: run: scenario run (kernels.kernelOf run.variant run.kernel));
      lib.scenarioChecks = own: checksOf (tests.runsOf own);
      template = (import ../templates/scenario/flake.nix).outputs { netproof = { inherit lib; }; };

      quickChecks = import ./nix/quick-checks.nix { inherit debian kernels; };
      slowChecks = checksOf tests.debugRuns;
      checks =
        quickChecks
        // checksOf tests.runs
        // {
          template = template.checks.${system}.jumbo-patched;
          harness = import ./nix/harness-check.nix {
            inherit
              debian
              kernels
              program
              scenario
              ;
          };
        };

      # Nix 2.8 takes a flake in a subfolder of a plain path only from a registry.
      registry = program.writeText "registry.json" (
        builtins.toJSON {
          version = 2;
          flakes = [
            {
              from = {
                type = "indirect";
                id = "netproof-portable";
              };
              to = {
                type = "path";
                path = self.sourceInfo.outPath;
                dir = "portable";
              };
            }
          ];
        }
      );

      netproof = program.withManifest (
        import ../pkgs/manifest.nix {
          inherit
            system
            checks
            quickChecks
            slowChecks
            ;
          platform = "portable";
          flake = "flake:netproof-portable";
          nixOptions = [
            "--flake-registry"
            registry
          ]
          ++ (if standIn == "" then [ ] else [ "--impure" ]);
          packageDrift = lock.drift;
        }
      );
    in
    {
      inherit lib;

      packages.${system} = {
        inherit netproof;
        netproof-udp-drops = program.udpDrops;
        default = kernels.images.patched;
        kernel-stock = kernels.images.stock;
        kernel-patched = kernels.images.patched;
        kernel-controls = kernels.images.controls;
        kernel-debug = kernels.images.debug;
      };

      apps.${system}.default = {
        type = "app";
        program = "${netproof}/bin/netproof";
      };

      checks.${system} = checks;
      legacyPackages.${system}.allChecks = checks // slowChecks;
    };
}
