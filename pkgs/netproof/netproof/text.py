"""Keeps text from patches and guests from acting on a terminal, or breaking XML."""


def inert(text: str) -> str:
    """Spell out every control character but line feed and tab."""
    return "".join(
        each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text
    )
