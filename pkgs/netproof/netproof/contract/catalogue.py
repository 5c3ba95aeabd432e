"""The steps that a scenario offers, and which of them a request asks for."""

from typing import Literal, TypedDict

from netproof.contract.request import Clock, Request

type Kind = Literal["checks", "benchmarks"]


class Entry(TypedDict):
    name: str
    clock: Clock
    is_long: bool
    demands_cure: bool


class Catalogue(TypedDict):
    steps: list[Entry]
    sizes: list[str]


def chosen(catalogue: Catalogue, request: Request) -> list[Entry]:
    """In the order in which they run. Those on the instruction clock need a boot, and come last."""

    def is_wanted(step: Entry) -> bool:
        if "steps" in request:
            return step["name"] in request["steps"]
        return not (step["is_long"] and request.get("brief"))

    steps = [
        step
        for step in catalogue["steps"][:: -1 if request.get("reverse") else 1]
        if is_wanted(step) and request.get("clock") in (None, step["clock"])
    ]
    return sorted(steps, key=lambda step: step["clock"] == "instructions")
