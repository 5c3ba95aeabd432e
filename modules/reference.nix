# The text of docs/options.md, from the module's own declarations.
{ lib, options }:
let
  show =
    value:
    if value._type == "literalMD" then
      value.text
    else
      "`${
        toString (
          lib.filter (word: word != "") (lib.splitString " " (lib.replaceStrings [ "\n" ] [ " " ] value.text))
        )
      }`";

  describe = option: ''

    ## `${option.name}`

    ${lib.trim option.description}

    - Type: ${option.type}
    - Default: ${show option.default}
    - Example: ${show option.example}
  '';
in
''
  # Options

  Generated from the module: `cp "$(nix build --print-out-paths .#options)" docs/options.md`.
''
+ lib.concatMapStrings describe (
  lib.filter (option: !option.internal) (lib.optionAttrSetToDocList options.netproof)
)
