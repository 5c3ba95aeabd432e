{
  lib,
  buildPythonPackage,
  setuptools,
}:
let
  inherit ((lib.importTOML ../netproof/pyproject.toml).project) name version description;
in
buildPythonPackage {
  pname = name;
  inherit version;
  pyproject = true;
  src = ../netproof;
  build-system = [ setuptools ];
  pythonImportsCheck = [ "netproof.cli.main" ];
  meta = {
    inherit description;
    license = lib.licenses.mit;
  };
}
