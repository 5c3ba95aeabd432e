# Every Nix block of the manual is a module or a flake, and must give a whole system.
{
  self,
  nixpkgs,
  lib,
  systemOf,
  ...
}:
let
  pages = [ ../../README.md ] ++ lib.filesystem.listFilesRecursive ../../docs;
  blocksOf =
    page:
    map (rest: lib.head (lib.splitString "```" rest)) (
      lib.tail (lib.splitString "```nix\n" (builtins.readFile page))
    );
  # The examples' own relative paths stand for a user's files.
  load =
    text:
    import (builtins.toFile "example.nix" (
      lib.replaceStrings [ "./configuration.nix" ] [ "configuration" ] "configuration: ${text}"
    )) ../../templates/host/configuration.nix;

  systemFrom =
    example:
    if example ? outputs then
      (example.outputs {
        inherit nixpkgs;
        netproof = self;
      }).nixosConfigurations.host
    else
      systemOf example;

  examples = map load (lib.concatMap blocksOf pages) ++ [
    ../../nixos-tests/vlan_tx/example/configuration.nix
  ];
in
{
  testTheManualHasExamples = {
    expr = lib.length examples > 3;
    expected = true;
  };
}
// lib.listToAttrs (
  lib.imap1 (
    number: example:
    lib.nameValuePair "testExample${toString number}" {
      expr = lib.hasSuffix ".drv" (systemFrom example).config.system.build.toplevel.drvPath;
      expected = true;
    }
  ) examples
)
