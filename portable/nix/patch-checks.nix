# The checks of one version's series that need no kernel build.
{
  debian,
  kernels,
  version,
}:
let
  inherit (import ../../patches) allAreas select;
  series = select { inherit version; };

  check =
    name: attributes: script:
    debian.runIn debian.checks "check-${name}" attributes ''
      ${script}
      touch "$out"
    '';
in
{
  # Only a person can give a Signed-off-by, so the patches have none.
  checkpatch = check "checkpatch" { patches = map (entry: entry.patch) series; } ''
    for file in $patches; do
      # Trace events have a layout of their own.
      ignored=$(grep -q '^+++ b/include/trace/' "$file" && echo --ignore=OPEN_ENDED_LINE,PARENTHESIS_ALIGNMENT) || true
      perl ${kernels.source}/scripts/checkpatch.pl --root=${kernels.source} \
        --strict --max-line-length=80 --no-signoff --terse $ignored "$file"
    done
  '';

  series = check "series" {
    # The kernels of the locked source are built without it, so that a new review compiles nothing.
    fitted = map (entry: entry.patch) (kernels.fit series);
    selections = [
      (kernels.seriesApplies "all-areas" series)
    ]
    ++ map (
      area:
      kernels.seriesApplies area (select {
        inherit version;
        areas = [ area ];
      })
    ) allAreas;
  } "";
}
