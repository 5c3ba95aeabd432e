# The kernel that `netproof try` was given, or null. See netproof.trial.kernel. Builtins only.
let
  # Empty unless the evaluation is impure.
  text = builtins.getEnv "NETPROOF_TRIAL";
  given = builtins.fromJSON text;
  stored = builtins.storePath;
in
version:
let
  base = ((import ./.).variantsOf version).${given.base};
  own = map (patch: {
    inherit (patch) name;
    patch = stored patch.path;
    proofs = [ ];
    breaks = [ ];
  }) given.patches;
in
if text != "" && given.version == version then
  base
  // {
    series = (if given.keeps_series then base.series else [ ]) ++ own;
    # A tree or an image must keep the cures of the kernel that it is compared with.
    upstream = base.upstream ++ (if given.keeps_series then [ ] else base.series);
    startsFrom = given.base;
    amendments = map stored given.fragments;
    ready = if given.image == null then null else stored given.image;
    hasModules = given.has_modules;
  }
  // (if given.release == null then { } else { inherit (given) release; })
else
  null
