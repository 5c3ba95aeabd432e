"""A trace buffer of our own, so that other users of tracing notice nothing."""

import ctypes
import errno
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

from netproof.linux.files import TRACEFS, write
from netproof.linux.namespaces import CLONE_NEWNS, call_libc, enter

PREFIX = "netproof_udp_drops_"
_MS_REC, _MS_SLAVE = 0x4000, 0x80000
# A new instance inherits these from the global buffer, where anyone may have changed them.
_PLAIN_TEXT = (
    "noraw",
    "nohex",
    "nobin",
    "nofields",
    "nocontext-info",
    "nolatency-format",
    "nostacktrace",
    "nouserstacktrace",
    "overwrite",
)


def _mount(kind: bytes | None, target: str, flags: int) -> None:
    try:
        call_libc("mount", kind, target.encode(), kind, ctypes.c_ulong(flags), None)
    except OSError as error:
        error.filename = target
        raise


@cache
def root() -> str:
    """Return where tracefs is. If it is not mounted, mount it where nobody else sees it."""
    if os.path.ismount(TRACEFS):
        return TRACEFS
    with open("/proc/self/ns/mnt") as home:
        call_libc("unshare", CLONE_NEWNS)
        try:
            _mount(None, "/", _MS_REC | _MS_SLAVE)
            _mount(b"tracefs", TRACEFS, 0)
            return f"/proc/self/fd/{os.open(TRACEFS, os.O_PATH)}"
        finally:
            # Here, namespaces that are named later would not show.
            enter(home, CLONE_NEWNS)


def remove_leftovers() -> None:
    for name in {*os.listdir(f"{root()}/instances"), *os.listdir(f"{root()}/events")}:
        ours = re.fullmatch(rf"{PREFIX}(\d+)", name)
        if ours and (int(ours[1]) == os.getpid() or not os.path.exists(f"/proc/{ours[1]}")):
            # A run was killed, or somebody was using its probe.
            _remove_instance(name)
            _remove_probe(name)


def _remove_instance(name: str) -> None:
    with suppress(OSError):
        # The kernel leaks a probe's trigger if its instance goes while it is enabled.
        write(f"{root()}/instances/{name}/events/enable", "0")
        os.rmdir(f"{root()}/instances/{name}")


def _remove_probe(name: str) -> None:
    with suppress(OSError):
        write(f"{root()}/dynamic_events", f"-:{name}/drop")


def _own_name() -> str:
    return f"{PREFIX}{os.getpid()}"


def has_event(event: str) -> bool:
    return os.path.isdir(f"{root()}/events/{event}")


@contextmanager
def event_probe(definition: str, on_function: str | None = None) -> Iterator[str]:
    """Attach a probe to a tracepoint, or else to a function, and yield its own event."""
    event, definitions = f"{_own_name()}/drop", f"{root()}/dynamic_events"
    try:
        write(definitions, f"e:{event} {definition}")
    except OSError as error:
        # Linux 6.18 can be built without event probes.
        if error.errno != errno.EINVAL or on_function is None:
            raise
        write(definitions, f"p:{event} {on_function}")
    try:
        yield event
    finally:
        _remove_probe(_own_name())


class Buffer:
    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._unfinished = b""
        self.has_more = False

    def lines(self, most_bytes: int) -> Iterator[str]:
        """Yield what has arrived. The limit lets the caller get on during a flood."""
        self.has_more = False
        while most_bytes > 0:
            try:
                data = os.read(self._pipe, 1 << 16)
            except BlockingIOError:
                return
            if not data:
                return
            most_bytes -= len(data)
            *whole, self._unfinished = (self._unfinished + data).split(b"\n")
            yield from (line.decode() for line in whole)
        self.has_more = True


@contextmanager
def recording(conditions_by_event: dict[str, str]) -> Iterator[Buffer]:
    instance = f"{root()}/instances/{_own_name()}"
    with ExitStack() as stack:
        os.mkdir(instance)
        stack.callback(_remove_instance, _own_name())
        for option in _PLAIN_TEXT:
            # Older kernels lack some.
            with suppress(OSError):
                write(f"{instance}/trace_options", option)
        pipe = os.open(f"{instance}/trace_pipe", os.O_RDONLY | os.O_NONBLOCK)
        stack.callback(os.close, pipe)
        for event, condition in conditions_by_event.items():
            write(f"{instance}/events/{event}/filter", condition)
            write(f"{instance}/events/{event}/enable", "1")
        yield Buffer(pipe)
