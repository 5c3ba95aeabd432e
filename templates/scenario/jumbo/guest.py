"""Functions that run inside a guest, through Node.call()."""

from pathlib import Path


def fragments_made() -> int:
    names, values = Path("/proc/net/snmp").read_text().splitlines()[:2]
    return int(values.split()[names.split().index("FragCreates")])
