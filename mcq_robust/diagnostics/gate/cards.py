"""Puts together one card for each model: the headline of `check`."""

from collections.abc import Iterator, Sequence

from mcq_robust.core.text import counted, uncapitalized
from mcq_robust.diagnostics.gate import messages
from mcq_robust.diagnostics.gate.result import GateFinding
from mcq_robust.diagnostics.position.wording import SettingNames
from mcq_robust.reports.checks import TONES
from mcq_robust.reports.document import Card, Fact, NextStep
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.wording import listed
from mcq_robust.results.checks import WORST_FIRST
from mcq_robust.solvers.registry import reshuffles

PASSED = "PASS: no large position bias"
BIASED = "FAIL: biased by position"
INACCURATE = "FAIL: accuracy too low"
SILENT = "FAIL: too few usable answers"
NEEDS_TRIALS = "UNDECIDED: too few trials"
NEEDS_ANSWERS = "UNDECIDED: too few usable answers"
NEEDS_ITEMS = "UNDECIDED: too few items"
NEAR_LIMIT = "UNDECIDED: accuracy near its limit"
WITHHELD = "UNDECIDED: other options may be right"
UNFINISHED = "UNDECIDED: run not finished"

_OTHER_DECISIONS = {"fail": "It also fails", "undecided": "The gate could not decide", "pass": "It passes"}


def verdict_of(gate: GateFinding) -> str:
    """Return the decision on one cell, with its cause in a few words."""
    if gate.decision == "pass":
        return PASSED
    if gate.decision == "fail":
        if gate.cause == "unanswered":
            return SILENT
        return INACCURATE if gate.cause in ("below_minimum", "near_chance") else BIASED
    if gate.cause == "second_answers":
        return WITHHELD
    if gate.is_unfinished:
        return UNFINISHED
    if gate.cause == "few_items":
        return NEEDS_ITEMS
    if gate.cause in ("unanswered", None):
        return NEEDS_ANSWERS
    return NEEDS_TRIALS if gate.trials_to_decide else NEAR_LIMIT


def choose_deciding_gate(gates: Sequence[GateFinding]) -> GateFinding:
    """Return the cell that a model's card quotes: the one with the longest list among those of the worst decision."""
    return min(gates, key=lambda gate: (WORST_FIRST.index(gate.decision), -gate.key.condition.n))


def make_card(gates: Sequence[GateFinding], names: SettingNames, next_steps: list[NextStep]) -> Card:
    """Return the report's card on one model (verdict, evidence and advice), from the gate's result in each cell."""
    deciding = choose_deciding_gate(gates)
    return Card(
        model=deciding.key.model,
        tone=TONES[deciding.decision],
        verdict=verdict_of(deciding),
        summary=_summarize(deciding, gates, names),
        facts=_gather_facts(deciding, names),
        doubts=list(_find_doubts(deciding, gates, names)),
        next_steps=next_steps,
    )


def _summarize(deciding: GateFinding, gates: Sequence[GateFinding], names: SettingNames) -> str:
    """Return the sentences on a model's card that explain the gate's decision and name the conditions it covers."""
    if deciding.decision == "pass":
        places = listed([names.cell(gate.key) for gate in gates], 6)
        baseline = "chance" if deciding.min_accuracy is None else "the minimum"
        return (
            f"At {places}, its accuracy is shown to be above {baseline}. "
            "Its wrong choices do not crowd heavily into one part of the list. "
            f"{messages.describe_gaps_ruled_out(gates)}"
        )
    where = f"At {names.cell(deciding.key)}"
    if deciding.cause == "crowded_errors" and deciding.crowding:
        verb = "go to" if deciding.crowding.is_region else "lie"
        return (
            f"{where}, too many of its wrong choices {verb} {deciding.crowding.name}. Its choice depends on position."
        )
    if deciding.missed:
        return (
            f"{where}, the model is right less often when the right answer is in {deciding.missed.name}. "
            f"{messages.MISSED_REGION_RULE}"
        )
    cause = messages.describe_cause(deciding)
    return f"{where}, {uncapitalized(cause)}"


def _gather_facts(gate: GateFinding, names: SettingNames) -> list[Fact]:
    """Return the counts behind the gate's decision, each beside its limit. The one that decided comes first."""
    if not gate.trials:
        return []
    reference = f"chance is {percent(gate.chance)}"
    if gate.min_accuracy is not None:
        if gate.cause == "below_minimum" and gate.decision == "fail":
            status = "shown to be below"
        elif gate.is_minimum_open or gate.cause in ("few_items", "below_minimum"):
            status = "not shown to be above"
        else:
            status = "shown to be above"
        reference = f"{status} the minimum of {messages.limit_text(gate.min_accuracy)}; {reference}"
    accuracy = Fact(
        f"Right answers at {names.cell(gate.key)}", messages.count_with_share(gate.right, gate.trials), reference
    )
    unanswered = Fact(
        "Trials with no usable answer",
        messages.count_with_share(gate.unanswered, gate.trials),
        f"at most {messages.limit_text(gate.max_unanswered)} are allowed",
    )
    if gate.cause == "unanswered":
        return [unanswered, accuracy]
    if gate.missed:
        inside = messages.count_with_share(gate.missed.right_inside, gate.missed.trials_inside)
        elsewhere = messages.count_with_share(gate.missed.right_elsewhere, gate.missed.trials_elsewhere)
        found = Fact(
            f"Right answers found in {gate.missed.name}",
            f"{inside}, against {elsewhere} elsewhere",
            "with no bias, the two would be about equal",
        )
        return [found, accuracy, unanswered]
    if gate.crowding and gate.cause in ("crowded_errors", "bias_suspected"):
        crowding = gate.crowding
        label = f"Wrong choices that go to {crowding.name}" if crowding.is_region else f"Wrong choices {crowding.name}"
        value = messages.count_with_share(crowding.errors_inside, crowding.errors)
        if crowding.dominant_position:
            value += f", mostly at position {crowding.dominant_position}"
        return [Fact(label, value, messages.crowding_reference(crowding)), accuracy, unanswered]
    return [accuracy, unanswered]


def _find_doubts(deciding: GateFinding, gates: Sequence[GateFinding], names: SettingNames) -> Iterator[str]:
    """Yield what the verdict does not show, and what the gate decided on the model's other cells."""
    if deciding.decision == "pass":
        yield messages.SMALLER_BIAS
        for gate in gates:
            for sentence in messages.limits_of_pass(gate):
                yield f"At {names.cell(gate.key)}, {uncapitalized(sentence)}"
        if deciding.min_accuracy is None:
            yield "A pass does not say that the accuracy is good enough: no minimum was set (--min-accuracy)."
    else:
        for decision, words in _OTHER_DECISIONS.items():
            others = [names.cell(gate.key) for gate in gates if gate.decision == decision and gate is not deciding]
            if others:
                yield f"{words} at {listed(others)}."
    if deciding.decision == "undecided":
        yield "The model has not failed, but it has not passed either (exit code 3)."
    if deciding.decision == "fail":
        yield (
            f"The gate stopped as soon as it had enough evidence, after {counted(deciding.trials, 'trial')}. So the "
            "percentages are only rough estimates. The verdict allows for the early stop."
        )
    if reshuffles(deciding.key.solver) and deciding.list_size:
        yield (
            f"Position was tested on the solver's single calls, of {deciding.list_size} options each. "
            "Its final answers combine several calls."
        )
