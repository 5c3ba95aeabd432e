# The folder of each scenario, by name. Builtins only.
let
  entries = removeAttrs (builtins.readDir ./.) [
    "evaluation"
    "lib"
    "verify"
  ];
  # Empty unless a command names a user's folder, in an impure evaluation.
  given = builtins.getEnv "NETPROOF_SCENARIOS";
in
builtins.listToAttrs (
  map (folder: {
    # Folders are Python packages, so they spell a scenario's hyphens as underscores.
    name = builtins.replaceStrings [ "_" ] [ "-" ] folder;
    value = ./. + "/${folder}";
  }) (builtins.filter (name: entries.${name} == "directory") (builtins.attrNames entries))
)
// builtins.mapAttrs (_: builtins.storePath) (if given == "" then { } else builtins.fromJSON given)
