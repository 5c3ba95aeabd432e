"""A veth flaps whose two ends have the same ifindex. For the instruction clock."""

import json
import os
import random
import time
from typing import TypedDict

from netproof.guest.system import ip, output
from netproof.linux.namespaces import OWN_NAMESPACE
from netproof.linux.rtnetlink import RTMGRP_LINK, Links, parse_events

from .listeners import Habit, audience
from .stage import QUIET_SECONDS, isolate

_IFINDEX = 7


class Flaps(TypedDict):
    carrier_changes: int
    overruns: int
    # Whether the link was running, in each message.
    heard: list[bool]


def flap(changes: int, seed: int) -> Flaps:
    """The far end starts down, so an odd number of changes leaves the link running."""
    isolate()
    far, far_links = os.open(OWN_NAMESPACE, os.O_RDONLY), Links()
    isolate()
    peer = f"name far index {_IFINDEX} netns /proc/{os.getpid()}/fd/{far}"
    ip([f"link add near index {_IFINDEX} up type veth peer {peer}"])
    chance = random.Random(seed)
    time.sleep(QUIET_SECONDS)
    with audience({"slow": Habit(RTMGRP_LINK, batch=1, rest=0.1)}, seed) as heard:
        for change in range(changes):
            far_links.set_up(_IFINDEX, up=change % 2 == 0)
            time.sleep(chance.uniform(0.002, 0.02))
        time.sleep(2 * QUIET_SECONDS)
    (link,) = json.loads(output("ip -json -statistics -statistics link show near"))
    messages, overruns = heard["slow"]
    return Flaps(
        carrier_changes=link["stats64"]["tx"]["carrier_changes"],
        overruns=overruns,
        heard=[event.running for data in messages for event in parse_events(data, 0)],
    )
