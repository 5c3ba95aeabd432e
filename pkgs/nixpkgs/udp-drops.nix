{ pkgs }:
let
  tool = pkgs.python3Packages.callPackage ./netproof.nix { part = "tool"; };
in
pkgs.writeShellScriptBin "netproof-udp-drops" ''
  exec ${tool}/bin/netproof-udp-drops "$@"
''
