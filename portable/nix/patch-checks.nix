# The checks of one version's series that need no kernel build.
{
  debian,
  kernels,
  version,
}:
let
  inherit (import ../../patches) allAreas select standalone;
  series = select { inherit version; };

  argumentOf =
    entry: "${entry.name}=${builtins.concatStringsSep ":" (map (form: "${form}") entry.forms)}";

  # It names only what is left out, because a script may be no longer than one argument of a command.
  appliesWithout =
    { name, ... }:
    let
      rest = select {
        inherit version;
        excludePatches = [ name ];
      };
      leftOut = builtins.filter (entry: !builtins.elem entry rest) series;
    in
    ''
      echo "without ${name}"
      fit_without ${toString (map (entry: entry.name) leftOut)}
    '';

  check =
    name: attributes: script:
    debian.runIn debian.checks "check-${name}" attributes ''
      ${script}
      touch "$out"
    '';
in
{
  checkpatch = check "checkpatch" { patches = map (entry: entry.patch) series; } ''
    source ${../../pkgs/kernel/workshop/lint.sh}
    for file in $patches; do
      echo "$file"
      checkpatch ${kernels.source} "$file"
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
    ) allAreas
    ++ map (area: kernels.seriesApplies "export-${area}" (standalone version area)) allAreas;
  } "";

  exclusions = check "exclusions" { } ''
    export APPLY_SERIES=${../../pkgs/kernel/apply-series.sh} FINGERPRINTS=/dev/null
    fit_without() {
      local argument rest=()
      for argument in ${toString (map argumentOf series)}; do
        [[ " $* " == *" ''${argument%%=*} "* ]] || rest+=("$argument")
      done
      bash ${../../pkgs/kernel/fit-series.sh} ${kernels.source} ${version} fitted "''${rest[@]}" >/dev/null
      rm -rf fitted
    }
    ${builtins.concatStringsSep "\n" (map appliesWithout series)}
  '';
}
