"""Runs ip and bridge from memory, where a failed allocation cannot harm the guest's files.

Those come over 9p. If a close fails there, the host keeps a file number that the guest
takes to be free, and refuses each later open that uses it.
"""

import os
import re
import shutil
import subprocess
import time

from netproof.guest.system import output
from netproof.linux.files import read

from . import faults

TOOLS = ("ip", "bridge")
ROOT = "/run/stress-tools"
_READING_STANDARD_INPUT = "0 0x0 "
# How chroot and the loader end when a program never starts.
_NOT_STARTED = (125, 126, 127)


def install() -> None:
    for tool in TOOLS:
        program = shutil.which(tool) or tool
        for library in re.findall(r"/\S+", output(f"env LD_TRACE_LOADED_OBJECTS=1 {program}")):
            os.makedirs(ROOT + os.path.dirname(library), exist_ok=True)
            shutil.copy(library, ROOT + library)
        shutil.copy(program, f"{ROOT}/{tool}")


def run_batch(tool: str, script: str, *, afflicted: bool) -> None:
    """Any command may fail. The tool must start, or the stress would do nothing unnoticed."""
    command, quiet = ["chroot", ROOT, f"/{tool}", "-force", "-batch", "-"], subprocess.DEVNULL
    try:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    except OSError as error:
        raise RuntimeError(f"{tool} did not start") from error
    with process:
        if afflicted:
            _afflict_once_loaded(process)
        process.communicate(script.encode())
    if process.returncode in _NOT_STARTED:
        raise RuntimeError(f"{tool} did not start: exit status {process.returncode}")


def _afflict_once_loaded(process: subprocess.Popen[bytes]) -> None:
    while process.poll() is None:
        if read(f"/proc/{process.pid}/syscall").startswith(_READING_STANDARD_INPUT):
            faults.afflict(process.pid)
            return
        time.sleep(0.05)
