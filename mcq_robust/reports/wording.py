"""How figures and cells are named."""

from collections.abc import Iterable

from mcq_robust.core.condition import WAYS_OF_ASKING, Condition
from mcq_robust.core.types import Estimate
from mcq_robust.reports.document import ABSENT
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.findings import Findings
from mcq_robust.solvers.registry import BASE_SOLVER

FILLER_PLACES = {"front": "before", "back": "after", "between": "between"}


def number(value: float | None, form: str = ".2f") -> str:
    """Format a number by the format specification `form`. None gives a dash, and a zero never has a minus sign."""
    if value is None:
        return ABSENT
    text = format(value, form)
    if float(text) == 0:
        return text.replace("-", "+" if "+" in form else "")
    return text


def interval(estimate: Estimate, form: str = ".2f", scale: float = 1) -> str:
    """Format an estimate, multiplied by `scale`, as in "0.74 [0.69, 0.79]". A missing one gives a dash."""
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return ABSENT
    value, low, high = (number(scale * part, form) for part in (estimate.value, estimate.low, estimate.high))
    return f"{value} [{low}, {high}]"


def band(estimate: Estimate) -> str:
    """Format only an estimate's interval, as in "0.69 to 0.79". A missing one gives a dash."""
    return ABSENT if estimate.value is None else f"{number(estimate.low)} to {number(estimate.high)}"


def points(estimate: Estimate) -> str:
    """Format a change in a rate in percentage points, as in "+5.0 [+1.2, +8.8]"."""
    return interval(estimate, "+.1f", 100)


def in_points(estimate: Estimate) -> str:
    """Format a change in a rate for a sentence, as in "+5.0 points [+1.2, +8.8]", or say why it has no value."""
    return f"no value ({estimate.reason})" if estimate.value is None else points(estimate).replace(" [", " points [")


def change_and_interval(change: Estimate) -> tuple[str, str]:
    """Format a change in a rate as two phrases for a card, such as "-2.8 points" and "95% interval -10.0 to +4.4"."""
    scaled = change.mapped(lambda share: 100 * share)
    ends = f"{number(scaled.low, '+.1f')} to {number(scaled.high, '+.1f')}"
    return f"{number(scaled.value, '+.1f')} points", f"95% interval {ends}"


def or_reason(estimate: Estimate, text: str) -> str:
    """Return `text` if the estimate has a value, and otherwise the reason why it has none."""
    return f"no value: {estimate.reason}" if estimate.value is None else text


def p_value(value: float | None) -> str:
    """Format a p-value with three decimals, or as "<0.001". None gives a dash."""
    if value is None:
        return ABSENT
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def listed(words: Iterable[str], most: int = 4) -> str:
    """Join words as "a, b and c". A list of more than `most` is cut short, as in "a, b, c and 5 more"."""
    words = list(words)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _name_setting(condition: Condition, name: str) -> str:
    """Return one field of a condition for a reader. `Condition.words` is shorter, and is part of stored names."""
    if name == "like_n":
        return f"padded to the length of N={condition.like_n}"
    if name == "filler":
        return f"{condition.filler} {FILLER_PLACES[condition.side or 'front']} the options"
    if name == "absent":
        return f"right option removed in {condition.absent:.0%} of trials"
    if name == "answer_by":
        return f"answering by {condition.answer_by}"
    return condition.words(name)


class Names:
    """Names a cell by what sets it apart from the others in the report."""

    def __init__(self, findings: Findings) -> None:
        """Work out which settings vary between the report's cells, since a name needs only those."""
        self._simulated = findings.simulated
        keys = findings.keys
        self._varied = {name for name in WAYS_OF_ASKING if len({getattr(key.condition, name) for key in keys}) > 1}
        parts = [self._parts(key) for key in keys]
        self._omitted = {
            name
            for name in ("dataset", "env", "generator", "length")
            if len({each.get(name, "") for each in parts} - {""}) < 2
        }
        if "answer_by" not in self._varied:
            self._omitted.add("answer_by")
        self._omitted |= {"solver"} if {key.solver for key in keys} == {BASE_SOLVER} else set()

    def _parts(self, key: CellKey) -> dict[str, str]:
        """Return the words for a cell's dataset, environment and solver, and for each changed or varying setting."""
        condition = key.condition
        # The first two fields are N and the environment, which are named separately.
        shown = [name for name in condition.__struct_fields__[2:] if name in condition.changed or name in self._varied]
        environment = f"{condition.env} environment" if condition.env else ""
        parts = {"dataset": key.dataset, "env": environment, "solver": key.solver}
        return parts | {name: _name_setting(condition, name) for name in shown}

    def model(self, label: str) -> str:
        """Return a model's label, with "(simulated)" added for a simulated model."""
        return f"{label} (simulated)" if label in self._simulated else label

    def condition(self, key: CellKey, *omitted: str) -> str:
        """Return the settings that set a cell apart, separated by commas, without N and the `omitted` fields."""
        return ", ".join(
            text
            for name, text in self._parts(key).items()
            if text and name not in self._omitted and name not in omitted
        )

    def cell(self, key: CellKey, *omitted: str) -> str:
        """Return a cell's distinguishing settings and its N, as in "hard environment, N=100", without `omitted`."""
        return ", ".join(
            filter(None, (self.condition(key, *omitted), f"N={key.condition.n}" if key.condition.n else ""))
        )

    def where(self, key: CellKey, *omitted: str) -> str:
        """Return a cell's distinguishing settings and its N for a sentence, or its dataset if there are none."""
        return self.cell(key, *omitted) or key.dataset
