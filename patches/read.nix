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
      # AREA/VERSION/NAME.patch is a port of AREA/NAME.patch, and goes by the same name.
      parts = match "([^/]+)/(.+/)?([^/]+)[.]patch" file;
      patch = ./. + "/${file}";
    in
    if !builtins.pathExists patch then
      throw "patches/${list} lists ${file}, which does not exist. Flakes see only the files that git tracks."
    else if parts == null then
      throw "patches/${list} lists ${file}. Expected AREA/NAME.patch or AREA/VERSION/NAME.patch."
    else if tail row == [ ] then
      throw "patches/${list} names no check for ${file}. Add scenario:function after it."
    else
      {
        name = "${head parts}/${builtins.elemAt parts 2}";
        inherit patch;
        proofs = [ ];
        breaks = [ ];
      }
      // {
        ${role} = tail row;
      };
in
map toEntry (filter isEntry rows)
