"""The line that says exactly what a result is a result of, as sacreBLEU's does."""

from mcq_robust.core import VERSION
from mcq_robust.stats.verdict import RULE


def signature(**parts: object) -> str:
    parts |= {"rule": RULE, "version": VERSION}
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value is not None)
