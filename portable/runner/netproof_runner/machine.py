"""A QEMU guest, started and spoken to as the NixOS test driver would."""

import base64
import os
import shlex
import socket
import subprocess
import threading
from pathlib import Path

from netproof.errors import NetproofError

SHELL_GREETING = b"Spawning backdoor root shell...\n"
MONITOR_PROMPT = b"(qemu) "


class _Channel:
    """A socket that QEMU connects to."""

    def __init__(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self.path = path
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        self._unread = b""

    def accept(self, qemu: subprocess.Popen[bytes]) -> None:
        with self._listener:
            self._listener.settimeout(0.1)
            while qemu.poll() is None:
                try:
                    self._connection, _ = self._listener.accept()
                except TimeoutError:
                    continue
                return
        raise EOFError

    def send(self, line: str) -> None:
        self._connection.sendall(f"{line}\n".encode())

    def read_until(self, ending: bytes) -> bytes:
        while ending not in self._unread:
            data = self._connection.recv(1 << 16)
            if not data:
                raise EOFError
            self._unread += data
        text, _, self._unread = self._unread.partition(ending)
        return text


class QemuMachine:
    def __init__(self, name: str, start_script: str, state_dir: Path) -> None:
        self.name = name
        self._start_script = start_script
        self._state_dir = state_dir
        self._qemu: subprocess.Popen[bytes] | None = None
        self._console: list[str] = []

    def start(self) -> None:
        if self._qemu:
            return
        self._state_dir.mkdir(exist_ok=True)
        shared_dir = self._state_dir.parent / "shared-xchg"
        shared_dir.mkdir(exist_ok=True)
        self._monitor = _Channel(self._state_dir / "monitor")
        self._shell = _Channel(self._state_dir / "shell")
        self._connected = False
        self._console = []

        command = [self._start_script, "-monitor", f"unix:{self._monitor.path}"]
        command += ["-chardev", f"socket,id=shell,path={self._shell.path}"]
        command += ["-device", "virtio-serial", "-device", "virtconsole,chardev=shell"]
        command += ["-device", "virtio-rng-pci", "-serial", "stdio", "-no-reboot", "-nographic"]
        self._qemu = subprocess.Popen(
            command,
            cwd=self._state_dir,
            env={**os.environ, "TMPDIR": str(self._state_dir), "SHARED_DIR": str(shared_dir)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self._reader = threading.Thread(target=self._read_console, args=(self._qemu,), daemon=True)
        self._reader.start()
        try:
            self._monitor.accept(self._qemu)
            self._shell.accept(self._qemu)
            self._monitor.read_until(MONITOR_PROMPT)
        except (EOFError, ConnectionError):
            raise self._ended() from None

    def connect(self) -> None:
        self.start()
        if not self._connected:
            self._exchange(self._shell, None, SHELL_GREETING)
            self._connected = True

    def execute(self, command: str, *, timeout: int | None) -> tuple[int, str]:
        self.connect()
        limit = "" if timeout is None else f"timeout {timeout} "
        script = f"{limit}bash -euo pipefail -c {shlex.quote(command)} </dev/null"
        reply = self._exchange(self._shell, f'{script} | base64 -w0; echo " $PIPESTATUS"', b"\n")
        output, _, status = reply.partition(b" ")
        return int(status), base64.b64decode(output).decode(errors="replace")

    def send_monitor_command(self, command: str) -> str:
        return self._exchange(self._monitor, command, MONITOR_PROMPT).decode(errors="replace")

    def get_console_log(self) -> str:
        return "\n".join(self._console)

    def crash(self) -> None:
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self._reader.join()
            self._qemu = None

    def _exchange(self, channel: _Channel, line: str | None, ending: bytes) -> bytes:
        try:
            if line is not None:
                channel.send(line)
            return channel.read_until(ending)
        except (EOFError, ConnectionError):
            raise self._ended() from None

    def _ended(self) -> NetproofError:
        self._reader.join(timeout=2)
        ending = "\n".join(self._console[-40:])
        return NetproofError(f"the QEMU of {self.name} ended unexpectedly:\n{ending}")

    def _read_console(self, qemu: subprocess.Popen[bytes]) -> None:
        assert qemu.stdout
        for line in qemu.stdout:
            self._console.append(line.decode(errors="replace").replace("\r", "").rstrip())
