# nixpkgs' kernel of a version. It keeps one that is not long-term for a few months only.
pkgs: version:
let
  patches = import ../../patches;
in
pkgs.linuxKernel.kernels."linux_${patches.suffixOf version}"
  or (throw "netproof: this nixpkgs has no Linux ${version}. Use version ${patches.defaultVersion}, or a nixpkgs that has it.")
