# Gives each patch of a series in the form that applies to a source. Builtins only.
#
# Stable releases take fixes that touch our lines. Which ones a source has shows
# only when it is unpacked, so a derivation chooses. It fails unless all apply without fuzz.
{
  # Builds a name by running a bash script.
  runScript,
  # A folder or a tarball.
  source,
  release,
}:
series:
let
  formsOf = entry: map (form: "${form}") (entry.forms or [ entry.patch ]);
  numbered = builtins.genList (index: {
    entry = builtins.elemAt series index;
    number = toString (index + 1);
  }) (builtins.length series);

  fitted = runScript "netproof-series-for-${release}" ''
    APPLY_SERIES=${../pkgs/kernel/apply-series.sh} bash ${../pkgs/kernel/fit-series.sh} ${source} "$out" \
      ${toString (map (entry: builtins.concatStringsSep ":" (formsOf entry)) series)}
  '';
in
map ({ entry, number }: entry // { patch = "${fitted}/${number}.patch"; }) numbered
