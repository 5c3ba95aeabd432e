# The checks that need no kernel build.
pkgs: library:
let
  python = pkgs.python3.withPackages (packages: [
    library
    packages.hypothesis
    packages.pytest
  ]);
in
{
  series = import ./series-check.nix pkgs pkgs.linux_6_12 (import ../kernel).series;

  unit = pkgs.runCommand "check-unit" { } ''
    ${python}/bin/python -m pytest -p no:cacheprovider ${../netproof/tests}
    touch "$out"
  '';
}
