# nixpkgs applies patches with fuzz, which could put a hunk in the wrong place. This allows none.
pkgs: kernel: series:
pkgs.stdenvNoCC.mkDerivation {
  name = "netproof-series-applies-to-${kernel.version}";
  inherit (kernel) src;
  series = map (entry: entry.patch) series;
  dontConfigure = true;
  buildPhase = "bash ${../kernel/apply-series.sh} . $series";
  installPhase = ''touch "$out"'';
  dontFixup = true;
}
