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
  # A user's own patches have no forms. They follow ours as they are.
  parts = builtins.partition (entry: entry ? forms) series;
  ours = parts.right;
  formsOf = entry: map (form: "${form}") entry.forms;
  numbered = builtins.genList (index: {
    entry = builtins.elemAt ours index;
    number = toString (index + 1);
  }) (builtins.length ours);

  fitted = runScript "netproof-series-for-${release}" ''
    APPLY_SERIES=${../pkgs/kernel/apply-series.sh} bash ${../pkgs/kernel/fit-series.sh} ${source} "$out" \
      ${toString (map (entry: builtins.concatStringsSep ":" (formsOf entry)) ours)}
  '';
in
map ({ entry, number }: entry // { patch = "${fitted}/${number}.patch"; }) numbered ++ parts.wrong
