"""What passes between the program and a running driver, apart from the request and the outcome."""

import os
from typing import Literal

from netproof.errors import NetproofError

type Mode = Literal["check", "bench", "shell", "script"]

# Variables of the driver's environment. A derivation has no mode, so it always checks.
MODE = "NETPROOF_MODE"
ACCELERATOR = "NETPROOF_ACCELERATOR"
# The host's folder that a script or a shell sees as SHARED_FOLDER.
SHARE = "NETPROOF_SHARE"
SHARED_FOLDER = "/share"

# What a script prints, in the run's folder. Its errors are there too, unless they are kept apart.
OUTPUT_FILE = "script.log"
ERRORS_FILE = "script-errors.log"

# Starts each line of the driver's output that is meant for the user.
LOG_PREFIX = "netproof: "
# Written to a node's port when its shell ends. The next one starts on a new line of input.
FAREWELL = "\x1b]netproof: logout\x07"


def chosen_accelerator() -> str:
    """Return the user's choice, or an empty string."""
    if (name := os.environ.get(ACCELERATOR, "")) not in ("", "kvm", "tcg"):
        raise NetproofError(f"{ACCELERATOR} is {name!r}; it must be kvm or tcg")
    return name
