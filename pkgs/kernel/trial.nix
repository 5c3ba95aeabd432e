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
  # A patch may add a symbol, so each kernel before the last has only those that it knows.
  amendmentsAfter =
    count:
    if count < builtins.length given.earlier_fragments then
      map stored (builtins.elemAt given.earlier_fragments count)
    else
      [ ];
  own = map (patch: {
    inherit (patch) name;
    patch = stored patch.path;
    proofs = [ ];
    breaks = [ ];
  }) given.patches;

  without =
    if amendmentsAfter 0 == [ ] then
      base
    else
      derive base {
        variant = "${base.variant}-amended";
        amendments = amendmentsAfter 0;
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
  prefixesOf without "trial" own amendmentsAfter // { inherit without trial; }
else
  { }
