"""How figures and cells are named."""

from collections.abc import Iterable

from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.findings import Findings
from mcq_robust.diagnostics.observed import CellKey
from mcq_robust.report.document import ABSENT


def number(value: float | None, form: str = ".2f") -> str:
    if value is None:
        return ABSENT
    text = format(value, form)
    return text.replace("-", "+" if "+" in form else "") if not float(text) else text


def interval(estimate: Estimate, form: str = ".2f", scale: float = 1) -> str:
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return ABSENT
    value, low, high = (number(scale * part, form) for part in (estimate.value, estimate.low, estimate.high))
    return f"{value} [{low}, {high}]"


def band(estimate: Estimate) -> str:
    return ABSENT if estimate.value is None else f"{number(estimate.low)} to {number(estimate.high)}"


def points(estimate: Estimate) -> str:
    return interval(estimate, "+.1f", 100)


def in_points(estimate: Estimate) -> str:
    """For a sentence."""
    return f"no value ({estimate.reason})" if estimate.value is None else points(estimate).replace(" [", " points [")


def or_reason(estimate: Estimate, text: str) -> str:
    return f"no value: {estimate.reason}" if estimate.value is None else text


def p_value(value: float | None) -> str:
    return ABSENT if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def listed(words: Iterable[str], most: int = 4) -> str:
    words = list(words)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _parts(key: CellKey) -> dict[str, str]:
    condition = key.condition
    unit = "chars" if condition.unit == "characters" else "tokens"
    return {
        "dataset": key.dataset,
        "env": condition.env or "",
        "solver": key.solver,
        "filler": f"{condition.filler} {condition.side}" if condition.filler else "",
        "length": f"{condition.length} {unit}" if condition.length and not condition.like_n else "",
        "like_n": f"as long as N={condition.like_n}" if condition.like_n else "",
        "perturbation": condition.perturbation or "",
        "generator": f"by {condition.generator}" if condition.generator else "",
        "labels": "shuffled labels" if condition.labels == "shuffled" else "",
    }


class Names:
    """Names a cell by what sets it apart from the others in the report."""

    def __init__(self, findings: Findings) -> None:
        self._simulated = findings.simulated
        keys = [cell.key for cell in findings.cells] + [difference.key for difference in findings.differences]
        parts = [_parts(key) for key in keys]
        self._omitted = {name for name in ("dataset", "generator") if len({each[name] for each in parts} - {""}) < 2}
        self._omitted |= {"length"} if len({each["length"] for each in parts} - {""}) < 2 else set()
        self._omitted |= {"solver"} if {key.solver for key in keys} == {"direct"} else set()

    def model(self, label: str) -> str:
        return f"{label} (simulated)" if label in self._simulated else label

    def condition(self, key: CellKey, *omitted: str) -> str:
        return ", ".join(
            text for name, text in _parts(key).items() if text and name not in self._omitted and name not in omitted
        )

    def cell(self, key: CellKey, *omitted: str) -> str:
        return ", ".join(
            filter(None, (self.condition(key, *omitted), f"N={key.condition.n}" if key.condition.n else ""))
        )
