"""The guest's end of Node.call: FOLDER MODULE FUNCTION ARGUMENTS_AS_JSON."""

import importlib
import json
import sys

from netproof.loader import load_scenario_package


def main() -> None:
    folder, module, function, arguments = sys.argv[1:]
    load_scenario_package(folder)
    positional, named = json.loads(arguments)
    json.dump(getattr(importlib.import_module(module), function)(*positional, **named), sys.stdout)


if __name__ == "__main__":
    main()
