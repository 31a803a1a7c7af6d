"""Puts together one card for each pair of models: the headline of `compare`."""

from collections.abc import Iterator, Sequence

from mcq_robust.core.text import capitalized, counted, uncapitalized
from mcq_robust.diagnostics.comparison import wording
from mcq_robust.diagnostics.comparison.findings import Comparison, MetricChange, PlacedRuling, Side
from mcq_robust.diagnostics.comparison.next_steps import next_steps
from mcq_robust.diagnostics.comparison.regression import Limits
from mcq_robust.diagnostics.comparison.reply_dates import when_made
from mcq_robust.diagnostics.comparison.wording import (
    BETTER,
    NOT_MEASURED,
    UNCHANGED,
    WORSE,
    ComparisonNames,
    name_metric,
)
from mcq_robust.diagnostics.position.verdicts import SHOWN_BIASES, verdict_of
from mcq_robust.reports.document import Card, Fact, Tone
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.wording import in_points, listed
from mcq_robust.results.checks import Check, overall
from mcq_robust.stats.sequential import Decision

MIXED = "Partly better, partly worse"
GATE_VERDICTS: dict[Decision, str] = {
    "fail": "FAIL: the second run is worse",
    "undecided": "UNDECIDED: a regression is not ruled out",
    "pass": "PASS: no regression beyond the margin",
}
TONES: dict[str, Tone] = {
    GATE_VERDICTS["fail"]: "bad",
    GATE_VERDICTS["undecided"]: "unknown",
    GATE_VERDICTS["pass"]: "good",
    MIXED: "bad",
    **wording.CHANGE_TONES,
}
_MOST_CHANGES_QUOTED = 2


def make_card(comparison: Comparison, checks: Sequence[Check], names: ComparisonNames) -> Card:
    """Return the card of one pair of models. `checks` are those of its second model, if there is a gate."""
    if comparison.limits:
        decision = overall(checks)
        deciding = _rulings_with(decision, comparison)
        verdict = GATE_VERDICTS[decision]
        summary = _summarize_gate(decision, deciding, comparison.limits, checks, names)
    else:
        deciding = _rulings_with("fail", comparison)
        verdict = _verdict_without_gate(comparison)
        summary = _summarize_changes(verdict, comparison, names)
    first = wording.name_build(comparison.first, names)
    second = wording.name_build(comparison.second, names)
    changes = _most_telling_changes(comparison, deciding)
    return Card(
        model=comparison.second.dates.model,
        title=f"First run: {first}. Second run: {second}",
        tone=TONES[verdict],
        verdict=verdict,
        summary=summary,
        facts=[
            *(_change_fact(change, comparison.limits, names) for change in changes),
            _side_fact("Folder of the first run (the baseline)", comparison.first),
            _side_fact("Folder of the second run", comparison.second),
        ],
        doubts=list(_find_doubts(verdict, comparison, deciding, names)),
        next_steps=next_steps(comparison, deciding),
    )


def _rulings_with(decision: Decision, comparison: Comparison) -> list[PlacedRuling]:
    """Return the regression test's results with this decision, those that need the most trials first.

    Among equals, those of the longest lists come first.
    """
    rulings = [placed for placed in comparison.rulings if placed.ruling.decision == decision]
    rulings.sort(key=lambda placed: -placed.cell.condition.n if placed.cell else 0)
    return sorted(rulings, key=lambda placed: -(placed.trials_to_decide or 0))


def _changes_with(verdict: str, comparison: Comparison) -> list[MetricChange]:
    """Return the changes that have this verdict."""
    return [change for change in comparison.changes if wording.verdict_of_change(change) == verdict]


def _tools_with(verdict: str, comparison: Comparison) -> list[str]:
    """Return the names of the tools whose change has this verdict."""
    return [change.tool for change in comparison.tools if wording.verdict_of_tool(change) == verdict]


def _describe_tools(comparison: Comparison) -> Iterator[str]:
    """Yield a sentence on the tools that got worse, and one on those that got better."""
    for verdict, word in ((WORSE, "worse"), (BETTER, "better")):
        if tools := _tools_with(verdict, comparison):
            yield f"{counted(len(tools), 'tool')} got {word}: {listed(f'`{tool}`' for tool in tools)}."


def _faults_beyond_metrics(comparison: Comparison) -> list[PlacedRuling]:
    """Return the failures that no change in a metric shows, such as a new bias or more errors."""
    return [placed for placed in _rulings_with("fail", comparison) if not placed.ruling.metric]


def _verdict_without_gate(comparison: Comparison) -> str:
    """Return whether the second run is shown to be better, worse, both or neither, with no pass or fail."""
    is_worse = bool(
        _changes_with(WORSE, comparison) or _faults_beyond_metrics(comparison) or _tools_with(WORSE, comparison)
    )
    is_better = bool(_changes_with(BETTER, comparison) or _tools_with(BETTER, comparison))
    if is_worse:
        return MIXED if is_better else WORSE
    if is_better:
        return BETTER
    return UNCHANGED if _changes_with(UNCHANGED, comparison) else NOT_MEASURED


def _state_ruling(placed: PlacedRuling, names: ComparisonNames) -> str:
    """Return the reason for one regression decision as a sentence, starting with the condition it applies to."""
    reason = placed.ruling.reason
    if placed.cell is None:
        return reason
    return f"{capitalized(names.where(placed.cell))}, {uncapitalized(reason)}"


def _summarize_gate(
    decision: Decision,
    deciding: Sequence[PlacedRuling],
    limits: Limits,
    checks: Sequence[Check],
    names: ComparisonNames,
) -> str:
    """Return sentences on which regressions a pass rules out, or else the first reason why it did not pass."""
    if decision == "pass":
        metrics = listed(dict.fromkeys(placed.ruling.metric for placed in deciding), 6)
        cells = dict.fromkeys(placed.cell for placed in deciding if placed.cell)
        where = " in every cell" if len(cells) > 1 else ""
        margin = limits.fall_to_rule_out
        summary = (
            f"A fall of {100 * margin:g} points (the regression margin) or more is ruled out{where}, for {metrics}."
        )
        if any(cell.condition.n for cell in cells):
            summary += " No new position bias was found."
        return summary
    if deciding:
        return _state_ruling(deciding[0], names)
    return next(check.message for check in checks if check.decision == decision)


def _summarize_changes(verdict: str, comparison: Comparison, names: ComparisonNames) -> str:
    """Return what got worse and what got better, where there is no gate."""
    if verdict == NOT_MEASURED:
        return "No trial of both runs could be graded, so no change was measured."
    if verdict == UNCHANGED:
        metrics = listed(dict.fromkeys(change.metric for change in _changes_with(UNCHANGED, comparison)), 6)
        return f"The runs show no statistically significant difference in {metrics}."
    sentences = []
    for direction, word in ((WORSE, "worse"), (BETTER, "better")):
        changes = _changes_with(direction, comparison)
        if changes:
            sentences.append(f"The second run is {word} in {_list_metrics(changes, names)}.")
    if faults := _faults_beyond_metrics(comparison):
        sentences.append(_state_ruling(faults[0], names))
    if not sentences:
        sentences.append("Over all the tools together, the runs show no statistically significant difference.")
    return " ".join([*sentences, *_describe_tools(comparison)])


def _list_metrics(changes: Sequence[MetricChange], names: ComparisonNames) -> str:
    """Return the names of the first few of these metrics, for a sentence."""
    overall_metrics = [name_metric(change, names) for change in changes if not change.operator]
    operators = dict.fromkeys(change.operator for change in changes if change.operator)
    if not overall_metrics:
        return listed([name_metric(change, names) for change in changes], 3)
    if operators:
        return f"{listed(overall_metrics, 3)}, notably with the perturbation {listed(operators, 3)}"
    return listed(overall_metrics, 3)


def _most_telling_changes(comparison: Comparison, deciding: Sequence[PlacedRuling]) -> list[MetricChange]:
    """Return the changes to quote: that of the deciding ruling, then those that are shown, then the largest falls."""
    quoted = None
    if deciding and deciding[0].ruling.decision != "pass":
        quoted = (deciding[0].ruling.metric, deciding[0].cell, deciding[0].operator)

    def order(change: MetricChange) -> tuple[bool, bool, bool, float]:
        """Return a sort key: the deciding change, significant ones, overall ones, then falls before gains."""
        is_quoted = (change.metric, change.cell, change.operator) == quoted
        value = change.change.value or 0
        return not is_quoted, not change.is_shown, bool(change.operator), value if value < 0 else 1 - value

    measured = [change for change in wording.reported_changes(comparison) if change.pairs]
    return sorted(measured, key=order)[:_MOST_CHANGES_QUOTED]


def _change_fact(change: MetricChange, limits: Limits | None, names: ComparisonNames) -> Fact:
    """Return a metric in both runs, with its change and the margin."""
    reference = f"the change, with its 95% interval, is {in_points(change.change)}"
    if limits:
        margin = limits.fall_to_rule_out
        reference += f"; the second run passes only if a fall of {100 * margin:g} points is ruled out"
    value = f"{percent(change.before)} in the first run, {percent(change.after)} in the second"
    return Fact(capitalized(name_metric(change, names)), value, reference)


def _side_fact(label: str, side: Side) -> Fact:
    """Return which folder a side is, which build it tested, and when its replies were made."""
    build = f"build {side.dates.build}; " if side.dates.build else ""
    return Fact(label, side.dates.run, f"{build}its replies {when_made(side.dates)}")


def _find_doubts(
    verdict: str, comparison: Comparison, deciding: Sequence[PlacedRuling], names: ComparisonNames
) -> Iterator[str]:
    """Yield caveats on a comparison of two runs: further failures, small falls, and possible or older biases."""
    has_passed = verdict == GATE_VERDICTS["pass"]
    if comparison.limits and not has_passed:
        others = deciding[1:]
        if others:
            lead = "A second reason supports the same verdict."
            yield f"{lead} {_state_ruling(others[0], names)}"
        if len(others) > 1:
            yield "The table of checks has further reasons."
    if comparison.limits and verdict != GATE_VERDICTS["fail"]:
        if worse := _changes_with(WORSE, comparison):
            yield (
                f"The second run is lower in {_list_metrics(worse, names)}. That does not fail the gate, because "
                "the fall is within the tolerance or its evidence is not strong enough."
            )
        elif has_passed:
            yield "A fall smaller than the regression margin is still possible."
    if comparison.limits and (tool_sentences := " ".join(_describe_tools(comparison))):
        yield f"{tool_sentences} The gate judges all the tools together, and no single one."
    if verdict == UNCHANGED:
        yield "That does not show that they are equal: the true change may be anywhere in its 95% interval."
    if not comparison.limits:
        open_biases = [placed for placed in _rulings_with("undecided", comparison) if placed.ruling.topic == "bias"]
        if open_biases:
            yield _state_ruling(open_biases[0], names)
    yield from _old_biases(comparison, names)


def _old_biases(comparison: Comparison, names: ComparisonNames) -> Iterator[str]:
    """Say where the second run has a position bias that does not count against it, since it is not shown to be new."""
    ruled_on = {placed.cell for placed in comparison.rulings if placed.ruling.topic != "change"}
    places = []
    for cell in comparison.second.cells:
        if cell.key.condition.n and cell.key not in ruled_on and verdict_of(cell) in SHOWN_BIASES:
            places.append(names.where(cell.key))
    if places:
        yield (
            f"The second run has a position bias {listed(places)}. It is not shown to be new or larger, so it "
            "does not count as a regression."
        )
