pkgs:
pkgs.writeShellScriptBin "netproof-udp-drops" ''
  exec ${pkgs.python3Packages.callPackage ./netproof.nix { }}/bin/netproof-udp-drops "$@"
''
