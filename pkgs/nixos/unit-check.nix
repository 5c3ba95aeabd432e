pkgs: library:
let
  python = pkgs.python3.withPackages (packages: [
    library
    packages.hypothesis
    packages.pytest
  ]);
in
pkgs.runCommand "check-unit" { } ''
  ${python}/bin/python -m pytest -p no:cacheprovider ${../netproof/tests}
  touch "$out"
''
