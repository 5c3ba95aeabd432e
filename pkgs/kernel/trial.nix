# The kernels of a user's change, by name. See netproof.trial.kernel. Builtins only.
let
  inherit (import ./.) derive pairOf prefixesOf;
  # Empty unless the evaluation is impure.
  text = builtins.getEnv "NETPROOF_TRIAL";
  given = builtins.fromJSON text;
  stored = builtins.storePath;
in
version:
let
  base = (pairOf version { inherit (given) wide debug; }).${given.base};
  own = map (patch: {
    inherit (patch) name;
    patch = stored patch.path;
    proofs = [ ];
    breaks = [ ];
  }) given.patches;

  without =
    if given.shared_fragments == [ ] then
      base
    else
      derive base {
        variant = "${base.variant}-amended";
        amendments = map stored given.shared_fragments;
        keepsObjects = true;
      };
  trial =
    derive without {
      variant = "trial";
      series = (if given.keeps_series then base.series else [ ]) ++ own;
      # A tree or an image must keep the cures of the kernel that it is compared with.
      upstream = base.upstream ++ (if given.keeps_series then [ ] else base.series);
      amendments = map stored given.fragments;
      ready = if given.image == null then null else stored given.image;
      hasModules = given.has_modules;
    }
    // (if given.release == null then { } else { inherit (given) release; });
in
if text != "" && given.version == version then
  prefixesOf without "trial" own // { inherit without trial; }
else
  { }
