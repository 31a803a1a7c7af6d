"""Words for fillers, placements and lengths, which the cards, sentences, tables and figures share."""

from collections.abc import Sequence

from mcq_robust.diagnostics.padding.filler_effects import harmful_fillers
from mcq_robust.diagnostics.padding.length_curve import MOST_NOT_ASKED
from mcq_robust.diagnostics.padding.result_types import Control, Length, PaddingFinding
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.wording import FILLER_PLACES, Names, in_points, listed
from mcq_robust.results.cell_trials import CellKey

OPTION_COUNT_NOTE = (
    "The change from option count includes errors on wrong options that look right, of which a longer list has more. "
    "--rematch tells those errors from losing track of the list."
)
PLACEMENTS = {side: f"{place} the options" for side, place in FILLER_PLACES.items()}
_BUILT_IN_FILLERS = {
    "ko-prose": "Korean prose on astronomy",
    "en-prose": "English prose on astronomy",
    "es-prose": "Spanish prose on astronomy",
    "symbols": "random symbols",
    "ko-list": "a meaningless Korean list",
    "code": "source code",
    "on-topic": "words of the question and its options, in no order",
    "near-duplicates": "halves of two options joined together",
}


class CaseNames:
    """Names the dataset and condition of a long list by what sets them apart from the others in the section."""

    def __init__(self, keys: Sequence[CellKey], names: Names) -> None:
        self._names = names
        self._envs_vary = len({key.condition.env for key in keys}) > 1

    def model(self, key: CellKey) -> str:
        """Return the name of the cell's model."""
        return self._names.model(key.model)

    def setting(self, key: CellKey) -> str:
        """Return a name such as "en-spelling, hard environment". It is empty where there is nothing to tell apart."""
        environment = f"{key.condition.env} environment" if self._envs_vary else ""
        return ", ".join(filter(None, [self._names.condition(key, "env"), environment]))

    def cell(self, key: CellKey) -> str:
        """Return a name such as "N=100, en-spelling"."""
        return ", ".join(filter(None, [f"N={key.condition.n}", self.setting(key)]))


def describe_fillers(fillers: Sequence[str]) -> str:
    """Return a sentence on what the built-in ones among these fillers are, or an empty text if there are none."""
    descriptions = []
    for filler in dict.fromkeys(fillers):
        if filler in _BUILT_IN_FILLERS:
            descriptions.append(f"{filler} is {_BUILT_IN_FILLERS[filler]}")
    return f"The filler {'; '.join(descriptions)}." if descriptions else ""


def name_unit(unit: str) -> str:
    """Return "characters" or "tokens". Any other unit than characters is the name of a vocabulary."""
    return unit if unit == "characters" else "tokens"


def name_length(length: int, unit: str) -> str:
    """Return a phrase such as "2,000 tokens"."""
    return f"{length:,} {name_unit(unit)}"


def name_margin(finding: PaddingFinding) -> str:
    """Return the smallest fall that matters, as in "5 points"."""
    return f"{100 * finding.margin:g} points"


def describe_control_text(control: Control) -> str:
    """Return what the control's padding is made of, as in "English prose on astronomy"."""
    return listed(_BUILT_IN_FILLERS.get(filler, f"the filler {filler}") for filler in control.fillers)


def describe_control(control: Control) -> str:
    """Return the control's padding, as in "2,100 tokens of English prose on astronomy, between the options"."""
    placements = listed(PLACEMENTS[side] for side in control.sides)
    return f"{name_length(control.length, control.unit)} of {describe_control_text(control)}, {placements}"


def describe_point(point: Length) -> str:
    """Return a clause on what one length of extra padding does."""
    if point.too_long > MOST_NOT_ASKED:
        return f"{percent(point.too_long)} of the prompts were too long or ended in an error"
    return f"accuracy changes by {in_points(point.accuracy_change)}"


def describe_curve(finding: PaddingFinding) -> str:
    """Say what extra padding does, and name the fillers that this leaves out. The curve must have a point."""
    description = _describe_lengths(finding)
    if left_out := sorted(harmful_fillers(finding.fillers)):
        description += f" Padding with {listed(left_out)} is not counted in that."
    return description


def _describe_lengths(finding: PaddingFinding) -> str:
    """Return a sentence on the length of extra padding at which the model breaks."""
    longest = finding.curve[-1]
    padding = f"{name_length(longest.length, longest.unit)} of extra padding at N={finding.key.condition.n}"
    if len(finding.curve) == 1:
        return f"With {padding}, {describe_point(longest)}."
    if finding.breaks_at is None:
        falls = listed(f"{point.length:,}" for point in finding.curve if point.hurts)
        exception = f" Accuracy does fall at {falls} {name_unit(longest.unit)}." if falls else ""
        return f"No harm is shown at the longest length, {padding}, where {describe_point(longest)}.{exception}"

    lengths = [point.length for point in finding.curve]
    index = lengths.index(finding.breaks_at)
    broken = finding.curve[index]
    length = name_length(broken.length, broken.unit)
    if index == 0:
        return f"The shortest extra padding, of {length}, already does harm: {describe_point(broken)}."
    return (
        f"Extra padding is shown to do harm from {length} on. At that length, "
        f"{describe_point(broken)}. The next shorter length that was tried is {lengths[index - 1]:,}."
    )
