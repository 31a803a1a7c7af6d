"""The cards and the table of the rematch, which tells whether the length of the list caused a model's errors."""

from collections.abc import Iterator, Sequence

from mcq_robust.core.text import counted
from mcq_robust.diagnostics.common_advice import LOOK_FOR_A_FIX
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.ranking.origins import find_source
from mcq_robust.models.determinism import takes_temperature
from mcq_robust.reports.document import Card, Fact, NextStep, Table, Tone
from mcq_robust.reports.percentages import percent, percent_interval
from mcq_robust.reports.wording import Names, interval, listed
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.cells import CellFinding
from mcq_robust.results.distractors import Rematch
from mcq_robust.results.findings import Findings
from mcq_robust.solvers.rematch import SIZE
from mcq_robust.stats.needed_trials import round_up_to_hundreds
from mcq_robust.stats.precision import half_width
from mcq_robust.stats.verdict import MAX_UNANSWERED_SHARE

TITLE = "How much accuracy does the long list cost?"
INTRODUCTION = (
    "In a rematch, each missed question was asked again with only four options: the right one, the chosen one and "
    "two others. The list is blamed only if the model then finds the right one more often than by guessing, and is "
    "also more accurate with four options from the start. A second try alone can correct an error made at random."
)

LIST_CAUSES_ERRORS = "The long list causes errors"
LIST_OR_SAMPLING = "The long list or sampling causes errors"
LIST_COSTS_LITTLE = "The long list costs little"
CAUSE_UNDECIDED = "Cause of errors undecided"
_TONES: dict[str, Tone] = {
    LIST_CAUSES_ERRORS: "bad",
    LIST_OR_SAMPLING: "warning",
    CAUSE_UNDECIDED: "unknown",
    LIST_COSTS_LITTLE: "good",
}

SAMPLING_NOISE = (
    "The replies are not known to be deterministic, so the accuracy lost to the list includes any sampling noise. "
    "--temperature 0 removes it."
)

_SMALL_COST = 0.05
"""A list costs little if it is shown to cost less accuracy than this."""
_GUESSER = f"guessing gives {percent(1 / SIZE)}"


def make_card(cells: Sequence[CellFinding], findings: Findings, names: Names) -> Card | None:
    """Return the report's card on whether the long list caused a model's errors, from its largest N.

    It rests on the rematch, which asks each error again among four options. Without a rematch, this is None.
    """
    cell = _quoted_cell(cells)
    if cell is None or cell.rematch is None:
        return None
    rematch = cell.rematch
    run, key_in_run = find_source(findings, cell.key)
    commands = NextCommands(run)
    verdict, meaning, steps = _conclude(cell, rematch, commands, key_in_run)
    if verdict == LIST_OR_SAMPLING:
        steps.insert(0, _remove_sampling_noise(run, key_in_run))
    asked_again = counted(rematch.errors + rematch.unanswered, "missed question")
    if rematch.could_not_be_asked:
        purpose = "Add --retry-errors to send the calls that could not be asked again."
        steps.append(NextStep(purpose, commands.again(retry_errors=True)))
    return Card(
        model=cell.key.model,
        tone=_TONES[verdict],
        verdict=verdict,
        summary=f"We asked {asked_again} ({names.cell(cell.key)}) again with only four options. {meaning}",
        facts=list(_facts(rematch)),
        doubts=list(_doubts(rematch)),
        next_steps=steps,
    )


def _quoted_cell(cells: Sequence[CellFinding]) -> CellFinding | None:
    """Return the cell with the largest N among those that had a rematch, if any had one."""
    return max((cell for cell in cells if cell.rematch), key=lambda cell: cell.key.condition.n, default=None)


def key_line(card: Card, cells: Sequence[CellFinding], names: Names) -> str:
    """Return the main figures of the card that was made from these cells, for a report that is too short to show it."""
    cell = _quoted_cell(cells)
    assert cell
    figures = ". ".join(f"{fact.label}: {fact.value}" for fact in card.facts[:2])
    return f"Rematch of {names.model(card.model)} ({names.cell(cell.key)}) with four options. {figures}."


def _conclude(
    cell: CellFinding, rematch: Rematch, commands: NextCommands, key_in_run: CellKey
) -> tuple[str, str, list[NextStep]]:
    """Decide whether the long list caused the errors, from asking them again among four options (`rematch`).

    Return the verdict, a sentence on what it means, and the advice that follows.
    """
    cost = rematch.list_cost
    n = cell.key.condition.n
    if cost.value is None:
        return CAUSE_UNDECIDED, "None of those calls could be asked.", []
    # Unless `is_bounded`, the cost is only an upper limit, since it may include errors made at random with any list.
    if cost.is_above(0) and rematch.is_bounded:
        step = NextStep(LOOK_FOR_A_FIX, commands.measure("cure", key_in_run, n=n))
        corrects = f"It corrects {percent(rematch.taken_back.value)} of them, more than a guesser would"
        if rematch.includes_sampling_noise:
            meaning = (
                f"{corrects}. It may be lost in the long list, or it may only be "
                "sampling its answer, which goes wrong more often among more options."
            )
            return LIST_OR_SAMPLING, meaning, [step]
        return LIST_CAUSES_ERRORS, f"{corrects}, so the list is a cause.", [step]
    if cost.is_below(_SMALL_COST):
        if obstacle := _why_cost_may_be_hidden(cell, rematch):
            return CAUSE_UNDECIDED, obstacle, []
        meaning = f"The length of the list itself costs less than {100 * _SMALL_COST:.0f} points of accuracy."
        if rematch.is_bounded and rematch.taken_back.is_above(1 / SIZE):
            meaning = (
                f"It corrects some, but the list itself costs less than {100 * _SMALL_COST:.0f} points of accuracy."
            )
        return LIST_COSTS_LITTLE, meaning, []
    if cost.is_above(0):
        command = commands.rematch(key_in_run)
        step = NextStep(f"Add N={SIZE}, to allow for errors that it makes at random with any list.", command)
        return CAUSE_UNDECIDED, "It corrects some of them, but so would a model that errs at random.", [step]
    growth = max(2, (half_width(cost) / (_SMALL_COST / 2)) ** 2)
    trials = round_up_to_hundreds(cell.planned * growth)
    step = NextStep(f"About {trials:,} trials should decide.", commands.again(trials=trials))
    return CAUSE_UNDECIDED, "No cost of the long list itself is shown, but one is not ruled out.", [step]


def _remove_sampling_noise(run: Findings, key: CellKey) -> NextStep:
    """Return the step that tells sampling noise from the effect of the list. `key` names the cell in this run."""
    models = [model for model in run.models if model.label == key.model]
    if models and not takes_temperature(models[0]):
        return NextStep(
            "This kind of model takes no --temperature. If it samples, make it give its most likely answer, and run "
            "it again. If it does not, the list is the cause."
        )
    command = NextCommands(run).measure("scale", key, n=[SIZE, key.condition.n], rematch=True, temperature=0.0)
    return NextStep("Remove the sampling noise with --temperature 0. What is left is the cost of the list.", command)


def _why_cost_may_be_hidden(cell: CellFinding, rematch: Rematch) -> str:
    """Return why a small measured cost does not clear the long list, or an empty text if it does."""
    if cell.share_not_asked > _SMALL_COST:
        return (
            f"The list costs little in the trials that got a reply, but {percent(cell.share_not_asked)} of the "
            "trials were too long for the model or ended in an error. The list may be the cause of those."
        )
    shares = (rematch.stands, rematch.taken_back, rematch.other)
    without_choice = 1 - sum(share.value or 0 for share in shares)
    if rematch.errors and without_choice > MAX_UNANSWERED_SHARE:
        return (
            f"For {percent(without_choice)} of its wrong choices, the second reply had no usable answer, so the "
            "rematch cannot clear the list. Read those replies to find out why."
        )
    return ""


def _facts(rematch: Rematch) -> Iterator[Fact]:
    """Yield the accuracy lost to the long list, and how many errors were corrected or repeated among four options."""
    if rematch.list_cost.value is not None:
        cost = interval(rematch.list_cost, ".1f", 100)
        unit = "points, of which some may be sampling noise" if rematch.includes_sampling_noise else "points"
        if rematch.list_cost.value < 0:
            yield Fact("Accuracy lost to the list", "none measured", f"the estimate is below 0: {cost} points")
        elif rematch.is_bounded:
            yield Fact("Accuracy lost to the list", f"{cost} {unit}", f"never more than the fall from N={SIZE}")
        else:
            yield Fact("Accuracy lost to the list", f"at most {cost} {unit}", "0 if length does no harm")
    if rematch.errors:
        yield Fact("Errors corrected", f"{percent(rematch.taken_back.value)} of {rematch.errors:,}", _GUESSER)
        yield Fact("Errors repeated", f"{percent(rematch.stands.value)} of {rematch.errors:,}", _GUESSER)


def _doubts(rematch: Rematch) -> Iterator[str]:
    """Yield caveats on sampling noise, on a cost below 0, and on trials that are missing from the shares of errors."""
    if rematch.includes_sampling_noise and rematch.list_cost.value is not None:
        yield SAMPLING_NOISE
    if rematch.list_cost.is_below(0):
        yield (
            "With four options it does worse than guessing on these questions, or worse than with the long list. "
            "That is why the estimate is below 0."
        )
    if rematch.unanswered:
        yield (
            f"The errors include {counted(rematch.unanswered, 'trial')} with no usable answer. Those count in the "
            "accuracy lost, but not in the shares."
        )
    if rematch.could_not_be_asked:
        yield (
            f"The rematch leaves out {counted(rematch.could_not_be_asked, 'trial')} whose second call could not be "
            "asked."
        )


def make_table(cells: Sequence[CellFinding], names: Names) -> Table:
    """Return what became of each cell's errors when they were asked again."""
    rows = []
    for cell in cells:
        if rematch := cell.rematch:
            row = [
                names.model(cell.key.model),
                names.cell(cell.key),
                f"{rematch.errors:,}",
                percent_interval(rematch.stands),
                percent_interval(rematch.taken_back),
                percent_interval(rematch.other),
                interval(rematch.list_cost, ".1f", 100),
                f"{rematch.could_not_be_asked:,}",
            ]
            rows.append(row)
    columns = ["Model", "Condition", "Errors asked again", "Errors repeated [95%]", "Errors corrected [95%]"]
    columns += ["Another wrong choice [95%]", "Accuracy lost to the list, points", "Rematches not asked"]
    note = "A model that guesses repeats 25% of its errors, corrects 25%, and makes another wrong choice in 50%."
    note += " A loss below 0 means that no loss was measured."
    if noisy := [
        names.model(cell.key.model) for cell in cells if cell.rematch and cell.rematch.includes_sampling_noise
    ]:
        note += (
            f" For {listed(dict.fromkeys(noisy))}, the loss includes any sampling noise, which --temperature 0 removes."
        )
    return Table("rematch", "The rematch", columns, rows, text_columns=2, note=note, is_main=True)
