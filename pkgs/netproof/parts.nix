# The Python package, cut so that an edit rebuilds only what runs the edited code. Builtins only.
let
  partWith =
    names:
    builtins.path {
      name = "netproof";
      path = ./.;
      filter =
        path: _:
        let
          within = builtins.substring (builtins.stringLength (toString ./.) + 1) (-1) path;
          inPackage = builtins.match "netproof/([^/.]+).*" within;
        in
        builtins.elem within [
          "netproof"
          "pyproject.toml"
        ]
        || (inPackage != null && (names == null || builtins.elem (builtins.head inPackage) names));
    };

  tool = [
    "__init__"
    "errors"
    "linux"
    "udp_drops"
  ];
in
{
  # netproof-udp-drops, on an operator's machine.
  tool = partWith tool;
  # A driver and its guests. They share one, since a guest may import any file of a scenario.
  run = partWith (
    tool
    ++ [
      "contract"
      "guest"
      "harness"
      # py.typed: the NixOS driver checks the types of a test script.
      "py"
      "results"
      "text"
    ]
  );
  program = partWith null;
}
