# Reads a list of patches, such as "series-6.12". Builtins only.
{
  list,
  # What the names after each file are to it: "proofs", or the guards that it "breaks".
  role,
}:
let
  inherit (builtins)
    filter
    head
    isString
    match
    split
    tail
    ;

  words = line: filter (word: isString word && word != "") (split "[[:space:]]+" line);
  rows = map words (filter isString (split "\n" (builtins.readFile (./. + "/${list}"))));
  isEntry = row: row != [ ] && match "#.*" (head row) == null;

  toEntry =
    row:
    let
      file = head row;
      patch = ./. + "/${file}";
    in
    if !builtins.pathExists patch then
      throw "patches/${list} lists ${file}, which does not exist. Flakes see only the files that git tracks."
    else if tail row == [ ] then
      throw "patches/${list} names no check for ${file}. Add scenario:function after it."
    else
      {
        name = builtins.replaceStrings [ ".patch" ] [ "" ] file;
        inherit patch;
        proofs = [ ];
        breaks = [ ];
      }
      // {
        ${role} = tail row;
      };
in
map toEntry (filter isEntry rows)
