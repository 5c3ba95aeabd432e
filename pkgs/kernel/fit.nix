# Gives each patch of a series in the form that applies to a source. Builtins only.
#
# Stable releases take fixes that touch our lines. Which ones a source has shows
# only when it is unpacked, so a derivation chooses. It fails unless all apply without fuzz,
# and the code that patches/rests-on lists for them is as it was reviewed.
{
  # Builds a name by running a bash script.
  runScript,
  # A folder or a tarball.
  source,
  release,
  series,
}:
let
  # A user's own patches have no forms. They follow ours as they are.
  parts = builtins.partition (entry: entry ? forms) series;
  ours = parts.right;
  formsOf = entry: map (form: "${form}") entry.forms;
  argumentOf = entry: "${entry.name}=${builtins.concatStringsSep ":" (formsOf entry)}";
  numbered = builtins.genList (index: {
    entry = builtins.elemAt ours index;
    number = toString (index + 1);
  }) (builtins.length ours);

  fitted = runScript "netproof-series-for-${release}" ''
    export APPLY_SERIES=${./apply-series.sh} FINGERPRINTS=${./fingerprints.sh}
    export C_UNITS=${./c-units.awk} RESTS_ON=${../../patches/rests-on}
    bash ${./fit-series.sh} ${source} ${release} "$out" ${toString (map argumentOf ours)}
  '';
in
map ({ entry, number }: entry // { patch = "${fitted}/${number}.patch"; }) numbered ++ parts.wrong
