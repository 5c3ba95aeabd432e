"""Failures that are reported as a message, without a traceback."""


class NetproofError(Exception):
    """The message names the cause and, where there is one, the remedy."""


class UntestableError(NetproofError):
    """The user's kernel cannot be judged. A bisection should skip it."""
