# The checks that need no kernel build.
{ debian, kernels }:
let
  inherit (import ../../pkgs/kernel) series;
  inherit (import ../../patches) allAreas select;
  patches = map (entry: entry.patch) series;

  check =
    name: attributes: script:
    debian.runIn debian.checks "check-${name}" attributes ''
      ${script}
      touch "$out"
    '';

  repository = builtins.path {
    name = "netproof";
    path = ../..;
  };
  inRepository =
    name: script:
    check name { } ''
      cp -r --no-preserve=ownership ${repository} repository
      chmod -R u+w repository
      cd repository
      ${script}
    '';
in
{
  mypy = inRepository "mypy" "mypy";

  shellcheck = inRepository "shellcheck" ''
    find . -name '*.sh' -not -path './portable/bootstrap/*' -exec shellcheck {} +
    shellcheck --external-sources --check-sourced portable/run .ci/run
  '';

  unit = inRepository "unit" "python3 -m pytest -q pkgs";
  bootstrap = inRepository "bootstrap" "python3 -m pytest -q portable/tests/bootstrap";

  # Only a person can give a Signed-off-by, so the patches have none.
  checkpatch = check "checkpatch" { inherit patches; } ''
    for file in $patches; do
      # Trace events have a layout of their own.
      ignored=$(grep -q '^+++ b/include/trace/' "$file" && echo --ignore=OPEN_ENDED_LINE,PARENTHESIS_ALIGNMENT) || true
      perl ${kernels.source}/scripts/checkpatch.pl --root=${kernels.source} \
        --strict --max-line-length=80 --no-signoff --terse $ignored "$file"
    done
  '';

  series = check "series" {
    selections = [
      (kernels.seriesApplies "all-areas" series)
    ]
    ++ map (
      area:
      kernels.seriesApplies area (select {
        areas = [ area ];
      })
    ) allAreas;
  } "";
}
