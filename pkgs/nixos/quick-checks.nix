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
  series =
    pkgs.runCommand "check-series" { patches = map (entry: entry.patch) (import ../kernel).series; }
      ''
        mkdir source
        tar -x --strip-components=1 -C source -f ${pkgs.linux_6_12.src}
        bash ${../kernel/apply-series.sh} source $patches
        touch "$out"
      '';

  unit = pkgs.runCommand "check-unit" { } ''
    ${python}/bin/python -m pytest -p no:cacheprovider ${../netproof/tests}
    touch "$out"
  '';
}
