"""Imports a scenario folder under the same name on the host and in the guests."""

import importlib.util
import os
import sys

PACKAGE = "scenario"


def load_scenario_package(folder: str) -> None:
    spec = importlib.util.spec_from_file_location(PACKAGE, os.path.join(folder, "__init__.py"))
    if spec is None or spec.loader is None:
        raise ImportError(f"{folder} is not a Python package")
    for name in [name for name in sys.modules if name.startswith(f"{PACKAGE}.")]:
        del sys.modules[name]
    sys.modules[PACKAGE] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
