"""What passes between the program and a running driver, apart from the request and the outcome."""

from typing import Literal

type Mode = Literal["check", "bench", "shell"]

# Variables of the driver's environment. A derivation has neither, so it always checks.
MODE = "NETPROOF_MODE"
ACCELERATOR = "NETPROOF_ACCELERATOR"

# Starts each line of the driver's output that is meant for the user.
LOG_PREFIX = "netproof: "
# Written to a node's port when its shell ends. The next one starts on a new line of input.
FAREWELL = "\x1b]netproof: logout\x07"
