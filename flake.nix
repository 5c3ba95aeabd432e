{
  description = "Linux with network patches, each proved in a multi-node VM test";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.11";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      # Tests and tools are for this system alone.
      system = "x86_64-linux";
      pkgs = nixpkgs.legacyPackages.${system};

      x86 = import ./pkgs/nixpkgs { inherit pkgs; };
      arm = import ./pkgs/nixpkgs { pkgs = nixpkgs.legacyPackages.aarch64-linux; };
      tests = import ./nixos-tests/platform.nix { inherit self nixpkgs system; };
    in
    {
      packages.aarch64-linux = arm.packages;
      packages.${system} = x86.packages // {
        kernel-stock = tests.images.stock;
        kernel-patched = tests.images.patched;
        kernel-controls = tests.images.controls;
        kernel-debug = tests.images.debug;
        netproof = tests.program;
        options = tests.optionsPage;
      };

      legacyPackages.aarch64-linux = arm.legacyPackages;
      legacyPackages.${system} = x86.legacyPackages // tests.legacyPackages;

      apps.${system}.default = {
        type = "app";
        program = lib.getExe tests.program;
        meta.description = "Benchmark, check and build the test kernels";
      };

      nixosModules.default.imports = [ ./modules/netproof.nix ];

      overlays.default = final: prev: import ./pkgs/nixpkgs/overlay.nix final prev;

      lib = {
        inherit (import ./patches) kernelPatches;
        inherit (tests) scenarioChecks;
        kernelPatchesFor = import ./pkgs/nixpkgs/patches-for.nix;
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

      checks.${system} = tests.checks;

      hydraJobs = import ./nixos-tests/hydra-jobs.nix {
        inherit self lib system;
        checks = tests.checks // tests.slowChecks;
      };

      devShells.${system}.default = import ./pkgs/nixpkgs/dev-shell.nix {
        inherit pkgs;
        kernel = tests.images.patched;
      };

      formatter.${system} = pkgs.nixfmt-tree;
    };
}
