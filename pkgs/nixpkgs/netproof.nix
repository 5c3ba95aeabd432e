{
  lib,
  buildPythonPackage,
  setuptools,
  # Of ../netproof/parts.nix.
  part,
}:
let
  inherit ((lib.importTOML ../netproof/pyproject.toml).project) name version description;
  entryPoints = {
    tool = "netproof.udp_drops.cli";
    run = "netproof.harness.run";
    program = "netproof.cli.main";
  };
in
buildPythonPackage {
  pname = name;
  inherit version;
  pyproject = true;
  src = (import ../netproof/parts.nix).${part};
  build-system = [ setuptools ];
  postInstall = lib.optionalString (part != "program") ''rm "$out/bin/netproof"'';
  pythonImportsCheck = [ entryPoints.${part} ];
  meta = {
    inherit description;
    license = lib.licenses.mit;
  };
}
