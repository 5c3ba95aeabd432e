"""Boots a topology, and keeps a shell on each node's second serial port."""

import signal

from netproof.contract.driver import FAREWELL
from netproof.contract.outcome import Outcome, write_outcome
from netproof.contract.request import Request
from netproof.harness.guests import Guests
from netproof.harness.node import NAMESPACE

SERVE_SHELLS = f"""
exec <>/dev/ttyS1 >&0 2>&0
stty -echo
while read -r rows columns terminal; do
  stty sane rows "$rows" cols "$columns"
  TERM=$terminal PS1="$1# " setsid --ctty --wait ip netns exec {NAMESPACE} bash --norc -i || true
  exec <>/dev/ttyS1 >&0 2>&0
  stty -echo
  printf %s '{FAREWELL}'
done
"""


def hand_over(guests: Guests, request: Request) -> None:
    options = {}
    for name in guests.nodes:
        listening = f"socket,server=on,wait=off,path={guests.out_dir}/{name}"
        options[name] = (
            f"-chardev {listening}.shell,id=user -device isa-serial,chardev=user,index=1"
        )
        if request.get("gdb"):
            options[name] += f" -chardev {listening}.gdb,id=gdb -gdb chardev:gdb"
    guests.start(options)
    with guests.step("starting the shells"):
        for name, node in guests.nodes.items():
            node.start_outside(["bash", "-c", SERVE_SHELLS, "shells", name])
    write_outcome(guests.out_dir, Outcome(ending="serving", step=None, message=""))
    # The program looks at the outcome after each line.
    guests.log("the shells are ready")
    signal.pause()
