# The suites and the program as nixpkgs builds them. portable/nix/platform.nix is the counterpart.
{
  self,
  nixpkgs,
  system,
}:
let
  inherit (nixpkgs) lib;
  pkgs = nixpkgs.legacyPackages.${system};
  patches = import ../patches;
  module = ../modules/netproof.nix;
  libraryOf = part: pkgs.python3Packages.callPackage ../pkgs/nixpkgs/netproof.nix { inherit part; };

  imageOf = kernel: import ../pkgs/nixpkgs/test-kernel.nix { inherit pkgs kernel; };
  inTree =
    name: kernel: script:
    import ../pkgs/nixpkgs/in-tree.nix {
      inherit pkgs name script;
      image = imageOf kernel;
    };
  workshopOf = kernel: import ../pkgs/kernel/workshop { inherit inTree kernel; };
  checkOf =
    run:
    pkgs.testers.runNixOSTest (
      import ./lib/nixos.nix {
        inherit run module;
        library = libraryOf "run";
        kernel = imageOf run.kernel;
      }
    )
    // {
      inherit (workshopOf run.kernel) lines;
    };

  evaluation = import ./evaluation { inherit self nixpkgs; };
  unit = import ../pkgs/nixpkgs/unit-check.nix {
    inherit pkgs;
    library = libraryOf "program";
  };
  deployable = pkgs.testers.runNixOSTest (
    import ./lib/deployable.nix {
      inherit module;
      inherit (self.packages.${system}) kernel;
    }
  );

  ownOf =
    version: images:
    let
      ifDefault = lib.optionalAttrs (version == patches.defaultVersion);
      fitted = images.patched.kernelPatches;
    in
    {
      quickChecks = ifDefault (evaluation.checks // { inherit unit; }) // {
        series = pkgs.linkFarm "check-series" (
          map (entry: {
            inherit (entry) name;
            path = entry.patch;
          }) fitted
        );
      };
      slowChecks = ifDefault { inherit deployable; };
      source = pkgs.runCommand "linux-${version}-source" { } ''
        mkdir "$out"
        tar -x --strip-components=1 --no-same-owner -C "$out" -f ${images.stock.src}
      '';
      series = pkgs.writeText "series" (toString (map (entry: entry.patch) fitted));
      symbolsOf = image: image.dev;
    };
  suites = lib.genAttrs patches.versions (
    version:
    import ./lib/suite.nix {
      inherit
        version
        imageOf
        workshopOf
        checkOf
        ;
      ownOf = ownOf version;
    }
  );

  python = pkgs.python3.withPackages (packages: [
    (libraryOf "program")
    packages.scipy
  ]);
  manifest = import ./lib/manifest.nix {
    inherit system suites;
    hasSource = version: lib.elem version patches.pinnedVersions;
    platform = "nixos";
    git = lib.getExe pkgs.gitMinimal;
    catalogue = [
      "${python}/bin/python"
      "-P"
      "-m"
      "netproof.harness.catalogue"
    ];
    flake = "path:${self}";
  };
in
{
  inherit (suites.${patches.defaultVersion}) checks slowChecks images;
  inherit (manifest) legacyPackages;
  scenarioChecks = own: lib.mapAttrs (_: checkOf) ((import ./lib/runs.nix).ofOwnScenario own);
  optionsPage = pkgs.writeText "options.md" evaluation.reference;
  program = pkgs.writeShellScriptBin "netproof" ''
    export NETPROOF_MANIFEST=${pkgs.writeText "manifest.json" manifest.text}
    exec ${python}/bin/netproof "$@"
  '';
}
