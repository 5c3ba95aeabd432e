# Reads a lock (its format is in ../bootstrap/lock.sh) into fixed-output derivations.
file:
let
  inherit (builtins)
    elem
    elemAt
    filter
    head
    isString
    split
    ;

  splitOn = separator: text: filter isString (split separator text);
  rows = map (splitOn " ") (splitOn "\n" (builtins.readFile file));
  rowsOf = kind: map builtins.tail (filter (row: head row == kind) rows);

  # The bootstrap adds these to the store under the same hash, so the builder
  # only ever appears in the error that Nix gives when one is missing.
  fetchedByBootstrap =
    name: outputHashMode: outputHash:
    derivation {
      inherit name outputHash outputHashMode;
      outputHashAlgo = "sha256";
      system = "x86_64-linux";
      builder = "/not fetched yet: run `portable/run fetch` first";
    };

  packages = map (row: rec {
    name = elemAt row 0;
    version = elemAt row 1;
    deb = fetchedByBootstrap "${name}.deb" "flat" (elemAt row 2);
    trees = splitOn "," (elemAt row 3);
  }) (rowsOf "deb");
in
{
  busybox = fetchedByBootstrap "busybox" "recursive" (head (head (rowsOf "builder")));

  packagesOf = tree: filter (package: elem tree package.trees) packages;

  hasPackage = name: builtins.any (package: package.name == name) packages;

  packageNamed =
    name:
    let
      found = filter (package: package.name == name) packages;
    in
    if found == [ ] then throw "netproof: the package lock has no ${name}" else head found;

  drift = map (row: {
    package = elemAt row 0;
    locked = elemAt row 1;
    used = elemAt row 2;
  }) (rowsOf "drift");
}
