"""The tables on padding: the control, and then the extra padding by length, by filler and by placement."""

from collections.abc import Sequence

from mcq_robust.diagnostics.padding.result_types import FillerEffect
from mcq_robust.diagnostics.padding.verdicts import TONES, Case
from mcq_robust.diagnostics.padding.wording import (
    OPTION_COUNT_NOTE,
    PLACEMENTS,
    CaseNames,
    describe_fillers,
    name_length,
)
from mcq_robust.reports.document import ABSENT, Table, Tone
from mcq_robust.reports.percentages import percent, percent_interval
from mcq_robust.reports.wording import interval, p_value, points

_WORSE = "Worse than other fillers"
_BETTER = "Better than other fillers"
_LENGTH_MAY_EXPLAIN = "Differs, perhaps by its length"
_NO_DIFFERENCE = "No effect of this text found"
_FILLER_TONES: dict[str, Tone] = {_WORSE: "warning", _LENGTH_MAY_EXPLAIN: "unknown"}
_CHANGE = "Change from padding, points"


def make_tables(cases: Sequence[Case], names: CaseNames) -> list[Table]:
    """Return the tables that have rows, the main one first."""
    tables = [
        _control_table(cases, names),
        _length_table(cases, names),
        _filler_table(cases, names),
        _arm_table(cases, names),
    ]
    return [table for table in tables if table.rows]


def _start_row(case: Case, names: CaseNames) -> list[str]:
    """Return the model and the long list of a case."""
    return [names.model(case.finding.key), names.cell(case.finding.key)]


def _control_table(cases: Sequence[Case], names: CaseNames) -> Table:
    """Return the main table: each verdict, with the three accuracies and the two changes on which it rests."""
    rows = []
    for case in cases:
        finding = case.finding
        accuracies = [percent(accuracy.value) for accuracy in case.accuracies]
        changes = [points(finding.length_part), points(finding.count_part)]
        rows.append([*_start_row(case, names), case.verdict, *accuracies, *changes])
    columns = ["Model", "Long list tested", "Verdict", "Short list accuracy", "Control accuracy", "Long list accuracy"]
    columns += ["Change from length, points", "Change from option count, points"]
    note = (
        "The short list and the padded control differ in length. The control and the long list differ in the number "
        "of options. A negative change is a fall, and brackets hold its 95% interval. "
        f"{OPTION_COUNT_NOTE}"
    )
    if any(case.items_set_aside for case in cases):
        note += " A row uses only the questions that were asked, and got a reply, with all three lists."
    if any(case.short_list and not case.finding.control for case in cases):
        note += " A control that uses a harmful filler says nothing of length, so its figures are not given here."
    title = "Length or option count"
    return Table("length-or-count", title, columns, rows, 3, note=note, is_main=True, tones=TONES)


def _length_table(cases: Sequence[Case], names: CaseNames) -> Table:
    """Return the accuracy at each length of extra padding."""
    rows = []
    for case in cases:
        for point in case.finding.curve:
            length = name_length(point.length, point.unit)
            figures = [percent_interval(point.accuracy), points(point.accuracy_change), percent(point.too_long)]
            rows.append([*_start_row(case, names), length, *figures, _token_count(point.reported_length)])
    columns = [
        "Model",
        "Long list tested",
        "Extra padding",
        "Accuracy [95%]",
        _CHANGE,
        "Prompts not asked",
        "Tokens added",
    ]
    note = "A row averages all the placements and fillers of one length, on the same questions."
    if any(case.harmful_fillers for case in cases):
        note += " A filler that is worse than the others is left out."
    return Table("lengths", "Extra padding, by length", columns, rows, 3, note=note)


def _filler_table(cases: Sequence[Case], names: CaseNames) -> Table:
    """Return each filler against no padding and against the other fillers."""
    rows = []
    fillers = []
    for case in cases:
        has_others = len(case.finding.fillers) > 1
        for effect in case.finding.fillers:
            fillers.append(effect.filler)
            row = [*_start_row(case, names), effect.filler, _filler_verdict(effect) if has_others else ABSENT]
            row += [points(effect.accuracy_change), points(effect.against_others)]
            row += [p_value(effect.holm_p if has_others else None), f"{effect.draws:,}"]
            rows.append(row)
    columns = ["Model", "Long list tested", "Filler", "Verdict", _CHANGE, "Difference from other fillers, points"]
    columns += ["Corrected p-value", "Filler texts"]
    note = "Only one filler was tried, so we cannot say whether the kind of text matters."
    if any(len(case.finding.fillers) > 1 for case in cases):
        note = (
            "A p-value below 0.05 means that the kind of text matters: the filler gives lower accuracy than both no "
            "padding and the other fillers, or higher accuracy than both."
        )
    note = f"{note} {describe_fillers(fillers)}".strip()
    return Table("fillers", "Extra padding, by filler", columns, rows, 4, note=note, tones=_FILLER_TONES)


def _filler_verdict(effect: FillerEffect) -> str:
    """Return how one filler compares with the others."""
    if effect.stands_out:
        return _BETTER if effect.against_others.is_above(0) else _WORSE
    return _LENGTH_MAY_EXPLAIN if effect.length_may_explain else _NO_DIFFERENCE


def _arm_table(cases: Sequence[Case], names: CaseNames) -> Table:
    """Return each filler at each placement and length, against no padding."""
    rows = []
    fillers = []
    for case in cases:
        for arm in case.finding.arms:
            fillers.append(arm.filler)
            row = [*_start_row(case, names), arm.filler, PLACEMENTS[arm.side], name_length(arm.length, arm.unit)]
            row += [points(arm.accuracy_change), interval(arm.pull_change, "+.2f"), _token_count(arm.reported_length)]
            rows.append(row)
    columns = [
        "Model",
        "Long list tested",
        "Filler",
        "Placement",
        "Extra padding",
        _CHANGE,
        "Change in pull",
        "Tokens added",
    ]
    title = "Extra padding, by filler and placement"
    note = f"A positive change in pull means that errors move to the start of the list. {describe_fillers(fillers)}"
    return Table("padding", title, columns, rows, 5, note=note.strip())


def _token_count(tokens: float | None) -> str:
    """Return a mean number of tokens, which is unknown if the model reports none."""
    return ABSENT if tokens is None else f"{tokens:,.0f}"
