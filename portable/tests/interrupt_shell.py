"""Types Ctrl-C into `portable/run shell`. It must end the command, and not the shell."""

import os
import pty
import signal
import sys

signal.alarm(900)
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], sys.argv[1:])


def wait_for(text):
    seen = b""
    while text not in seen:
        seen += os.read(terminal, 4096)


wait_for(b"dut# ")
os.write(terminal, b"sh -c 'echo as$()leep; exec sleep 1000'\r")
wait_for(b"asleep")
os.write(terminal, b"\x03")
wait_for(b"dut# ")
os.write(terminal, b"echo status $?; exit\r")
wait_for(b"status 130")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
