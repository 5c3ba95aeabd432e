{
  description = "netproof on pinned Debian packages. Start with ./run, which fetches them.";

  outputs =
    { self }:
    let
      system = "x86_64-linux";
      platform = import ./nix/platform.nix {
        inherit system;
        root = self.sourceInfo.outPath;
      };
    in
    {
      lib = { inherit (platform) scenarioChecks; };

      packages.${system} = {
        netproof = platform.program;
        netproof-udp-drops = platform.udpDrops;
        default = platform.images.patched;
        kernel-stock = platform.images.stock;
        kernel-patched = platform.images.patched;
        kernel-controls = platform.images.controls;
        kernel-debug = platform.images.debug;
      };

      apps.${system}.default = {
        type = "app";
        program = "${platform.program}/bin/netproof";
      };

      templates.scenario = {
        path = ../templates/scenario;
        description = "A scenario of your own, on the stock and the patched kernel";
      };

      checks.${system} = platform.checks;
      legacyPackages.${system} = platform.legacyPackages;
    };
}
