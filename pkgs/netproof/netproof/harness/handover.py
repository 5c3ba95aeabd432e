"""Boots a topology, and keeps a shell on each node's second serial port."""

import signal

from netproof.contract.driver import FAREWELL
from netproof.contract.outcome import Outcome, write_outcome
from netproof.contract.request import Request
from netproof.harness.guests import Guests
from netproof.harness.stage import staged

SERVE_SHELLS = f"""
exec <>/dev/ttyS1 >&0 2>&0
stty -echo
while read -r rows columns terminal; do
  stty sane rows "$rows" cols "$columns"
  TERM=$terminal PS1="$0# " setsid --ctty --wait "$@" || true
  exec <>/dev/ttyS1 >&0 2>&0
  stty -echo
  printf %s '{FAREWELL}'
done
"""
# What starts in the background ignores Ctrl-C, and so would all that it starts.
SHELL = ["env", "--default-signal", "bash", "--norc", "-i"]


def hand_over(guests: Guests, request: Request) -> None:
    options = {}
    for name in guests.nodes:
        listening = f"socket,server=on,wait=off,path={guests.out_dir}/{name}"
        options[name] = (
            f"-chardev {listening}.shell,id=user -device isa-serial,chardev=user,index=1"
        )
        if request.get("gdb"):
            options[name] += f" -chardev {listening}.gdb,id=gdb -gdb chardev:gdb"
    with staged(guests, request, options) as stages:
        with guests.step("starting the shells"):
            for name, stage in stages.items():
                serve = ["bash", "-c", SERVE_SHELLS, name, *stage.beside_the_nics(SHELL)]
                stage.node.run_outside(f"{stage.entering(serve)} >&2 &")
        write_outcome(guests.out_dir, Outcome(ending="serving", step=None, message=""))
        # The program looks at the outcome after each line.
        guests.log("the shells are ready")
        try:
            signal.pause()
        except KeyboardInterrupt:
            # A fault does not end a shell, in which the user may be looking into it.
            guests.require_no_fault()
            raise
