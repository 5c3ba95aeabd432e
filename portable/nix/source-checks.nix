# The linters and unit tests of our own code.
{ debian }:
let
  repository = builtins.path {
    name = "netproof";
    path = ../..;
  };
  inRepository =
    name: script:
    debian.runIn debian.checks "check-${name}" { } ''
      cp -r --no-preserve=ownership ${repository} repository
      chmod -R u+w repository
      cd repository
      ${script}
      touch "$out"
    '';
in
{
  mypy = inRepository "mypy" ''
    mypy
    mypy --python-version 3.11 pkgs/netproof/netproof/udp_drops
  '';

  shellcheck = inRepository "shellcheck" ''
    find . -name '*.sh' -not -path './portable/bootstrap/*' -exec shellcheck {} +
    shellcheck --external-sources --check-sourced portable/run .ci/*
  '';

  unit = inRepository "unit" ''
    # Debian links these into the library path only when it installs them.
    export LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/blas:/usr/lib/x86_64-linux-gnu/lapack
    python3 -m pytest -q pkgs tests
  '';
  bootstrap = inRepository "bootstrap" "python3 -m pytest -q portable/tests/bootstrap";
}
