# The tree that `netproof --source` was given, or null. See netproof.program.source.
# Builtins only.
let
  # Empty unless the evaluation is impure.
  text = builtins.getEnv "NETPROOF_SOURCE";
  given = builtins.fromJSON text;
in
version:
if text != "" && given.version == version then
  {
    inherit (given) release;
    tree = builtins.storePath given.path;
  }
else
  null
