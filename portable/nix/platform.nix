# The suites and the program on Debian's packages. nixos-tests/platform.nix is the counterpart.
{
  # The checkout, in the store.
  root,
  system,
}:
let
  inherit (builtins) mapAttrs;
  inherit (import ../../patches) defaultVersion releases;

  # Empty unless ../run had to replace locked versions, and so passed --impure.
  standIn = builtins.getEnv "NETPROOF_STAND_IN_LOCK";
  lock = import ./lock.nix (if standIn == "" then ../debian.lock else /. + standIn);

  debian = import ./debian.nix { inherit lock; };
  program = import ./program.nix { inherit debian; };
  kernelsByVersion = mapAttrs (
    linux: _: import ./kernels.nix { inherit lock debian linux; }
  ) releases;

  imageOf =
    kernel:
    if kernel.ready or null == null then
      kernelsByVersion.${kernel.version}.kernelOf kernel
    else
      kernel.ready;
  workshopOf =
    kernel:
    import ../../pkgs/kernel/workshop {
      inherit kernel;
      inherit (kernelsByVersion.${kernel.version}) inTree;
    };
  checkOf =
    run:
    import ./scenario.nix {
      inherit debian program run;
      kernel = imageOf run.kernel;
    }
    // {
      inherit (workshopOf run.kernel) lines;
    };
  scenarioChecks =
    own: mapAttrs (_: checkOf) ((import ../../nixos-tests/lib/runs.nix).ofOwnScenario own);
  template = (import ../../templates/scenario/flake.nix).outputs {
    netproof.lib = { inherit scenarioChecks; };
  };

  ownOf =
    version: images:
    let
      ifDefault = checks: if version == defaultVersion then checks else { };
      kernels = kernelsByVersion.${version};
    in
    {
      inherit (kernels) source series;
      symbolsOf = image: image;
      quickChecks =
        import ./patch-checks.nix { inherit debian kernels version; }
        // ifDefault (import ./source-checks.nix { inherit debian; });
      checks = ifDefault {
        template = template.checks.${system}.jumbo-patched;
        harness = import ./harness-check.nix {
          inherit
            debian
            images
            program
            checkOf
            ;
        };
      };
      proofs = import ./proofs.nix {
        inherit
          lock
          debian
          kernels
          version
          workshopOf
          checkOf
          ;
      };
    };
  suites = mapAttrs (
    version: _:
    import ../../nixos-tests/lib/suite.nix {
      inherit
        version
        imageOf
        workshopOf
        checkOf
        ;
      ownOf = ownOf version;
    }
  ) releases;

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
            path = root;
            dir = "portable";
          };
        }
      ];
    }
  );

  manifest = import ../../nixos-tests/lib/manifest.nix {
    inherit system suites;
    inherit (program) git catalogue;
    platform = "portable";
    hasSource = version: lock.hasPackage "linux-source-${version}";
    flake = "flake:netproof-portable";
    nixOptions = [
      "--flake-registry"
      registry
    ]
    ++ (if standIn == "" then [ ] else [ "--impure" ]);
    packageDrift = lock.drift;
  };
in
{
  inherit scenarioChecks;
  inherit (suites.${defaultVersion}) checks images;
  inherit (manifest) legacyPackages;
  inherit (program) udpDrops;
  program = program.withManifest {
    manifest = manifest.text;
    standInLock = standIn;
  };
}
