# Reads the series list of a kernel version such as "6.12". Builtins only.
version:
let
  inherit (builtins)
    filter
    head
    isString
    match
    split
    tail
    ;

  list = ./. + "/series-${version}";
  words = line: filter (word: isString word && word != "") (split "[[:space:]]+" line);
  rows = map words (filter isString (split "\n" (builtins.readFile list)));
  isEntry = row: row != [ ] && match "#.*" (head row) == null;

  toEntry =
    row:
    let
      file = head row;
      patch = ./. + "/${file}";
    in
    if !builtins.pathExists patch then
      throw "patches/series-${version} lists ${file}, which does not exist. Flakes see only the files that git tracks."
    else if tail row == [ ] then
      throw "patches/series-${version} names no proof for ${file}. Add scenario:function after it."
    else
      {
        name = builtins.replaceStrings [ ".patch" ] [ "" ] file;
        inherit patch;
        proofs = tail row;
      };
in
map toEntry (filter isEntry rows)
