# Every Nix block of the manual is the text of a file that must give a whole system.
{
  self,
  nixpkgs,
  lib,
  systemOf,
  ...
}:
let
  inherit (lib.filesystem) listFilesRecursive;
  pages = [ ../../README.md ] ++ lib.filter (lib.hasSuffix ".md") (listFilesRecursive ../../docs);
  blocksOf =
    page:
    map (rest: lib.head (lib.splitString "```" rest)) (
      lib.tail (lib.splitString "```nix\n" (builtins.readFile page))
    );

  flake = ../../templates/host/flake.nix;
  # The folders there are scenarios.
  modules = map (name: ../../docs/examples + "/${name}") (
    lib.filter (lib.hasSuffix ".nix") (lib.attrNames (builtins.readDir ../../docs/examples))
  );
  systems = [
    ((import flake).outputs {
      inherit nixpkgs;
      netproof = self;
    }).nixosConfigurations.host
  ]
  ++ map systemOf (modules ++ [ ../vlan_tx/example/configuration.nix ]);
in
{
  testTheManualShowsTheseFiles = {
    expr = lib.naturalSort (lib.unique (lib.concatMap blocksOf pages));
    expected = lib.naturalSort (map builtins.readFile ([ flake ] ++ modules));
  };
  testEachGivesASystem = {
    expr = lib.all (system: lib.hasSuffix ".drv" system.config.system.build.toplevel.drvPath) systems;
    expected = true;
  };
}
