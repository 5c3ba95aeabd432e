# Reads a list of patches, such as "series-6.12". Builtins only.
{
  list,
  # What the names after each file are to it: "proofs", or the guards that it "breaks".
  role,
}:
let
  inherit (builtins)
    elem
    filter
    head
    isString
    match
    split
    tail
    ;

  words = line: filter (word: isString word && word != "") (split "[[:space:]]+" line);
  # An indented line goes on from the one before it.
  rows = map words (filter isString (split "\n" (unfold (builtins.readFile (./. + "/${list}")))));
  unfold = builtins.replaceStrings [ "\n " ] [ " " ];
  isEntry = row: row != [ ] && match "#.*" (head row) == null;
  isFile = word: match ".*[.]patch" word != null;

  # AREA/VERSION/NAME.patch is a port of AREA/NAME.patch, and goes by the same name.
  nameOf =
    file:
    let
      parts = match "([^/]+)/(.+/)?([^/]+)[.]patch" file;
    in
    if parts == null then
      throw "patches/${list} lists ${file}. Expected AREA/NAME.patch or AREA/VERSION/NAME.patch."
    else if !builtins.pathExists (./. + "/${file}") then
      throw "patches/${list} lists ${file}, which does not exist. Flakes see only the files that git tracks."
    else
      "${head parts}/${builtins.elemAt parts 2}";

  toEntry =
    row:
    let
      name = nameOf (head row);
      files = filter isFile row;
      strangers = filter (file: nameOf file != name) files;
      checks = filter (word: !elem word (files ++ [ "or" ])) (tail row);
    in
    if builtins.seq name checks == [ ] then
      throw "patches/${list} names no check for ${head row}. Add scenario:function after it."
    else if strangers != [ ] then
      throw "patches/${list} offers ${head strangers} in place of ${head row}, which is another patch."
    else
      rec {
        inherit name;
        # For other point releases, the first that applies: see pkgs/kernel/fit.nix.
        forms = map (file: ./. + "/${file}") files;
        patch = head forms;
        proofs = [ ];
        breaks = [ ];
      }
      // {
        ${role} = checks;
      };
in
map toEntry (filter isEntry rows)
