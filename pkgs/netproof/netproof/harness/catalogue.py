"""Prints scenarios' catalogues as JSON, so that the program need not load any scenario itself."""

import json
import sys
from contextlib import redirect_stdout

from netproof.harness.scenario import load_benchmarks, load_checks


def main() -> None:
    kind, *folders = sys.argv[1:]
    load = load_checks if kind == "checks" else load_benchmarks
    # A scenario may print while it is imported.
    with redirect_stdout(sys.stderr):
        catalogues = [load(folder).catalogue() for folder in folders]
    print(json.dumps(catalogues))


if __name__ == "__main__":
    main()
