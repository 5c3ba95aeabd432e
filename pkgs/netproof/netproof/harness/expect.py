"""An assertion that shows both of its values, which a plain `assert` does not."""

import operator
from collections.abc import Callable
from typing import Any, Literal

type Relation = Literal["==", "!=", "<", "<=", ">", ">=", "contains", "lacks"]

_HOLDS: dict[Relation, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "contains": operator.contains,
    "lacks": lambda whole, part: part not in whole,
}


def expect(seen: object, relation: Relation, wanted: object, *context: object) -> None:
    """The context is shown too: the case, or the record that the value came from."""
    if not _HOLDS[relation](seen, wanted):
        failure = f"wanted: {relation} {wanted!r}, but saw: {seen!r}"
        raise AssertionError("\n".join([failure, *map(str, context)]))
