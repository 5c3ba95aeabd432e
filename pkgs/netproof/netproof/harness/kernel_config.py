"""Compares the config inside a kernel image with what a scenario needs."""

from netproof.contract.plan import Plan
from netproof.errors import NetproofError
from netproof.linux.image_config import extract, parse


def missing(needs: str, config: str, *, has_modules: bool) -> list[str]:
    """A need of "m" is met by a module too, if the guests have the kernel's modules."""
    actual = parse(config)
    return [
        f"{symbol}={value if has_modules else 'y'}"
        for symbol, value in parse(needs).items()
        if actual.get(symbol) not in ("y", value if has_modules else "y")
    ]


def require_symbols(image: bytes, plan: Plan) -> None:
    """A kernel without CONFIG_IKCONFIG has to show what it lacks by failing."""
    if (config := extract(image)) is None:
        return
    has_modules = plan["kernel"].get("has_modules", True)
    if lacking := missing(plan.get("needs", ""), config, has_modules=has_modules):
        raise NetproofError(
            f"the kernel's config lacks what {plan['scenario']} needs: {', '.join(lacking)}"
        )
