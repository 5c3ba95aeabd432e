{ pkgs, library }:
let
  python = pkgs.python3.withPackages (packages: [
    library
    packages.hypothesis
    packages.pytest
    packages.scipy
  ]);
in
pkgs.runCommand "check-unit" { nativeBuildInputs = [ pkgs.gitMinimal ]; } ''
  ${python}/bin/python -m pytest -p no:cacheprovider ${../netproof/tests}
  touch "$out"
''
