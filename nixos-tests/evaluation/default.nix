# Tests that need only evaluation.
{ self, nixpkgs }:
let
  inherit (nixpkgs) lib;
  pkgs = nixpkgs.legacyPackages.x86_64-linux;

  systemWith =
    modules:
    lib.nixosSystem {
      specialArgs.netproof = self;
      modules = [ ../../templates/host/configuration.nix ] ++ modules;
    };
  systemOf =
    module:
    systemWith [
      self.nixosModules.default
      module
    ];

  checkOf =
    name: file:
    let
      failures = lib.runTests (
        import file {
          inherit
            self
            nixpkgs
            lib
            pkgs
            systemWith
            systemOf
            ;
        }
      );
    in
    assert lib.assertMsg (failures == [ ]) (lib.generators.toPretty { } failures);
    pkgs.runCommand "check-${name}" { } ''touch "$out"'';

  reference = import ../../modules/reference.nix {
    inherit lib;
    inherit (systemOf { }) options;
  };
in
{
  inherit reference;

  checks = {
    module = checkOf "module" ./module.nix;
    outputs = checkOf "outputs" ./outputs.nix;
    examples = checkOf "examples" ./examples.nix;
    options-page =
      assert lib.assertMsg (
        reference == builtins.readFile ../../docs/options.md
      ) "docs/options.md is out of date. Its first lines say how to generate it.";
      pkgs.runCommand "check-options-page" { } ''touch "$out"'';
  };
}
