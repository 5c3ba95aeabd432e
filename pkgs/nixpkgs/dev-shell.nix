# The test kernel's tools, and a command that lays out a tree for `make`.
{ pkgs, kernel }:
let
  inherit (import ../kernel) makeFlags variants;
  words = pkgs.lib.concatMapStringsSep " " (file: "${file}");

  netproof-tree = pkgs.writeShellScriptBin "netproof-tree" ''
    export PATCHES="${words (map (entry: entry.patch) variants.patched.series)}"
    export FRAGMENTS="${words variants.patched.fragments}"
    exec bash ${../kernel}/prepare-tree.sh ${kernel.src} "$@"
  '';
in
pkgs.mkShell {
  inputsFrom = [ kernel ];
  packages = [
    netproof-tree
    pkgs.ncurses
    pkgs.pkg-config
  ];
  # The compiler wrapper's flags are for user space.
  hardeningDisable = [ "all" ];
  env.MAKEFLAGS = toString makeFlags;
  shellHook = ''echo "netproof-tree DIR unpacks, patches and configures the test kernel. Then: make -C DIR" >&2'';
}
