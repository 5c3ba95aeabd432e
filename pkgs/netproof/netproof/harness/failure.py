"""The ways in which a run can fail."""

from netproof.contract.outcome import Ending
from netproof.errors import NetproofError


class RunFailedError(NetproofError):
    def __init__(self, ending: Ending, message: str, step: str | None = None) -> None:
        super().__init__(message)
        self.ending: Ending = ending
        self.step = step
