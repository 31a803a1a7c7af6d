"""Finds operators and applies them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType

from mcq_robust.core import plugins
from mcq_robust.core.errors import InputError
from mcq_robust.core.hashing import generator
from mcq_robust.core.text import encodable
from mcq_robust.core.types import Variant

_BUILT_IN = Path(__file__).parent / "operators"
OPERATORS = plugins.PluginKind("perturbation", "perturbations", "perturb", _BUILT_IN)
MAY_REMOVE_THE_REQUEST = ("truncate",)
CHEAPEST = ("inject_typos", "remove_diacritics", "uppercase", "format")


def built_in_operators() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("[!_]*.py"))


@dataclass(frozen=True)
class Operator:
    name: str
    path: Path
    rate: float | None = None
    """Passed on to an operator that takes one."""

    @cached_property
    def _module(self) -> ModuleType:
        return plugins.load_module(self.path)

    @property
    def category(self) -> str:
        return str(getattr(self._module, "CATEGORY", "custom"))

    @property
    def version(self) -> str:
        """A user's file may be edited between runs.

        A built-in keeps its stored variants, so an upgrade costs nothing.
        """
        return str(self.rate or "") if self.path.parent == _BUILT_IN else plugins.content_digest(self.path)

    def apply(self, text: str, lang: str, seed: int) -> Variant:
        function = OPERATORS.function_of(self._module)
        try:
            changed = function(text, lang, generator(seed, "perturb", self.name, text), *filter(None, [self.rate]))
        except (Exception, SystemExit) as error:
            raise plugins.plugin_error(self.path, error) from error
        if changed is not None and not isinstance(changed, str):
            raise InputError(f"{self.path}: `perturb` must return text, or None where it does not apply.")
        if changed is None or changed == text or not changed.strip():
            return Variant("unchanged")
        return Variant("ready", encodable(changed))


def operator_named(name: str, plugin_dirs: Sequence[str] = (), typo_rate: float | None = None) -> Operator:
    path = OPERATORS.locate(name, plugin_dirs)
    return Operator(name, path, typo_rate if path == _BUILT_IN / "inject_typos.py" else None)
