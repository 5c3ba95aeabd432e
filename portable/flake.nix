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
      kernelsOf = import ./nix/kernels.nix { inherit lock debian; };
      program = import ./nix/program.nix { inherit debian; };
      scenario = import ./nix/scenario.nix { inherit debian program; };
      inherit (import ../patches) defaultVersion;

      tests = import ../nixos-tests;
      checksOf = builtins.mapAttrs (_: run: scenario run (imageOf run.variant run.kernel));
      imageOf =
        name: kernel:
        if kernel.ready or null == null then
          (kernelsOf kernel.version).kernelOf name kernel
        else
          kernel.ready;
      lib.scenarioChecks = own: checksOf (tests.runsOf own);
      template = (import ../templates/scenario/flake.nix).outputs { netproof = { inherit lib; }; };

      toolChecks = {
        template = template.checks.${system}.jumbo-patched;
        harness = import ./nix/harness-check.nix {
          inherit debian program scenario;
          kernels = kernelsOf defaultVersion;
        };
      };

      suiteOf =
        version:
        let
          ifDefault = checks: if version == defaultVersion then checks else { };
          kernels = kernelsOf version;
          inherit (tests.runsOn version) runs debugRuns trialRuns;
        in
        rec {
          inherit (kernels) images;
          quickChecks =
            import ./nix/patch-checks.nix { inherit debian kernels version; }
            // ifDefault (import ./nix/source-checks.nix debian);
          checks = quickChecks // checksOf runs // ifDefault toolChecks;
          slowChecks = checksOf debugRuns;
          trialChecks = checksOf trialRuns;
          inherit (kernels) source series;
          symbols = images;
          proofs =
            builtins.mapAttrs (_: checksOf) (import ../verify version)
            // import ./nix/proofs.nix {
              inherit
                lock
                debian
                kernels
                version
                checksOf
                ;
            };
        };
      inherit (suiteOf defaultVersion) checks images;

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

      manifest = import ../pkgs/manifest.nix {
        inherit system suiteOf;
        platform = "portable";
        hasSource = version: lock.hasPackage "linux-source-${version}";
        flake = "flake:netproof-portable";
        nixOptions = [
          "--flake-registry"
          registry
        ]
        ++ (if standIn == "" then [ ] else [ "--impure" ]);
        inherit (program) git;
        packageDrift = lock.drift;
      };
      netproof = program.withManifest manifest.text standIn;
    in
    {
      inherit lib;

      packages.${system} = {
        inherit netproof;
        netproof-udp-drops = program.udpDrops;
        default = images.patched;
        kernel-stock = images.stock;
        kernel-patched = images.patched;
        kernel-controls = images.controls;
        kernel-debug = images.debug;
      };

      apps.${system}.default = {
        type = "app";
        program = "${netproof}/bin/netproof";
      };

      checks.${system} = checks;
      legacyPackages.${system} = manifest.legacyPackages;
    };
}
