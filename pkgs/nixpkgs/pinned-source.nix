# The release of a version of Linux that we have run, whatever nixpkgs has.
{ pkgs, version }:
let
  inherit
    ((import ../../patches).releases.${version}.pinned
      or (throw "netproof pins no release of Linux ${version}. Give a tree with --source.")
    )
    release
    sha256
    ;
in
{
  version = release;
  src = pkgs.fetchurl {
    url = "mirror://kernel/linux/kernel/v${pkgs.lib.versions.major release}.x/linux-${release}.tar.xz";
    inherit sha256;
  };
}
