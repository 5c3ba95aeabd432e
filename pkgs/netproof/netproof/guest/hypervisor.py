"""Asks the host to act on this VM, by way of the serial console."""

import os
import re

# The closing bracket tells a whole request from one that is still arriving.
LINK_REQUEST = re.compile(r"\[netproof link (\w+) (on|off)\]")


def set_link(nic: str, *, up: bool) -> None:
    """Plug or pull a NIC's cable. Returns before the host has done it."""
    os.write(2, f"[netproof link {nic} {'on' if up else 'off'}]\n".encode())
