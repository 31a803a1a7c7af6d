"""Shows what a four-option benchmark hides. The names in `__all__` are the whole public API."""

import importlib
from typing import TYPE_CHECKING, Any

from mcq_robust.core import VERSION as __version__

if TYPE_CHECKING:
    from mcq_robust.core.errors import InputError, Stopped
    from mcq_robust.solvers.choice import parse_choice
    from mcq_robust.study.api import diagnose, load_run, scale
    from mcq_robust.study.result import Result
    from mcq_robust.study.robustness import PerturbationResult, RobustnessReport, RobustnessRunner, aggregate_by_segment

__all__ = [
    "InputError",
    "PerturbationResult",
    "Result",
    "RobustnessReport",
    "RobustnessRunner",
    "Stopped",
    "__version__",
    "aggregate_by_segment",
    "diagnose",
    "load_run",
    "parse_choice",
    "scale",
]

_HOMES = ("core.errors", "solvers.choice", "study.api", "study.robustness")


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `mcq-robust --help` does not wait for pandas."""
    if name in __all__:
        for home in _HOMES:
            if value := getattr(importlib.import_module(f"{__name__}.{home}"), name, None):
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
