"""Makes text from patches and guests fit to show."""


def inert(text: str) -> str:
    """Spell out each control character that could act on a terminal, or break XML."""
    return "".join(
        each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text
    )


def tail(text: str, lines: int) -> str:
    return "\n".join(text.splitlines()[-lines:])
