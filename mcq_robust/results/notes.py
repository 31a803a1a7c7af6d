"""The notes that tell a reader what to know about a run before trusting its figures."""

from collections.abc import Iterator, Sequence

from mcq_robust.composer.shapes import SHAPES
from mcq_robust.core.doubt import Doubt
from mcq_robust.core.errors import install_hint
from mcq_robust.core.labels import AnswerBy
from mcq_robust.core.outcomes import NO_USABLE_ANSWER
from mcq_robust.core.text import counted
from mcq_robust.core.types import Provenance
from mcq_robust.parsing.reading import NO_CALL, SEVERAL_CALLS
from mcq_robust.results.cells import CellFinding
from mcq_robust.results.equivalence import Grader
from mcq_robust.results.usage import call_notes
from mcq_robust.runs.store.table import RunTable

FEW_TARGETS = 30
_LOW_COVERAGE = 0.05
_WIDEST_PRIOR = 250.0
"""In log-probability. One score of -9999 among the 32 calls of a prior moves a label by more than this."""


def grader_notes(grader: Grader) -> Iterator[str]:
    """Yield a note if formulas were compared as text, and one if some comparisons ran out of time."""
    if grader.lacked_extra:
        yield Doubt(
            f"Formulas were compared as text, so equal ones may count as different. Equivalence {install_hint('math')}"
        )
    if grader.timeouts:
        comparisons = counted(grader.timeouts, "comparison")
        yield Doubt(f"{comparisons} of formulas ran out of time. Those answers are left out of every rate.")


def run_notes(table: RunTable, *, is_release_gate: bool) -> Iterator[str]:
    """Yield every note on a run's design, its replies and its calls."""
    if not is_release_gate:
        yield from _few_targets_note(table)
    yield from _hard_environment_notes(table)
    yield from _odd_tool_call_notes(table)
    yield from _never_called_a_tool_notes(table)
    yield from _distorted_prior_note(table)
    yield from _judge_and_generator_notes(table)
    for responder in table.design.responders:
        yield from map(Doubt, call_notes(responder, table.calls))


def low_probability_notes(cells: Sequence[CellFinding]) -> Iterator[str]:
    """Yield a warning if, in some cell, all the scored numbers or letters together get little of a model's probability.

    Answers by text are left out, since a long text has a small probability by nature.
    """
    models_by_form: dict[AnswerBy, dict[str, None]] = {}
    for cell in cells:
        form = cell.key.condition.answer_by
        if form in ("number", "letter") and cell.probabilities and cell.probabilities.covered < _LOW_COVERAGE:
            models_by_form.setdefault(form, {})[cell.key.model] = None
    for form, models in models_by_form.items():
        has_text_answers = models.keys() <= {cell.key.model for cell in cells if cell.key.condition.answer_by == "text"}
        advice = (
            "compare it with the result by text"
            if has_text_answers
            else f"compare the forms with --answer-by {form},text"
        )
        yield Doubt(
            f"{', '.join(models)}: at some N, the options' {form}s together get less than {_LOW_COVERAGE:.0%} of the "
            f"probability. The model would mostly write something else, perhaps just the {form} with a full stop. "
            f"The result may depend on the answer form, so {advice}."
        )


def _few_targets_note(table: RunTable) -> Iterator[str]:
    """Yield a warning if the run has several cells and one of them asked fewer than FEW_TARGETS different items."""
    selection_cells = [index for index, cell in enumerate(table.design.cells) if cell.condition.is_for_selection]
    trials = table.trials[~table.trials.cell.isin(selection_cells)]
    targets_by_cell = trials.groupby("cell").item.nunique()
    if len(targets_by_cell) > 1 and targets_by_cell.min() < FEW_TARGETS:
        yield Doubt(
            f"Some results rest on no more than {counted(targets_by_cell.min(), 'different question')}. The interval "
            f"of a difference between two results needs at least {FEW_TARGETS} to be reliable."
        )


def _hard_environment_notes(table: RunTable) -> Iterator[str]:
    """Yield warnings on the `hard` environment, whose distractors resemble the right option.

    One is for lists that an earlier release built in a way that gave the answer away. The other is for distractors from
    other questions that no judge has checked.
    """
    cells = table.design.cells
    # `ring` is the key of the stored similarity order from which `hard` draws. The earlier way had none.
    if any(cell.condition.env == "hard" and not cell.ring for cell in cells):
        yield Doubt(
            "An earlier release built this run's `hard` lists from the right option's nearest neighbours, so picking "
            "the most typical option scores well there with no skill. Do not publish those results. Run the command "
            "again, which builds lists in which the right option does not stand out."
        )
    for cell in cells:
        borrows_options = SHAPES[table.materials.datasets[cell.dataset].shape].has_own_options
        if cell.ring and borrows_options and not cell.screening:
            yield Doubt(
                "In the hard environment, an option that was borrowed from another question is sometimes right too, "
                "which lowers accuracy. Add --judge MODEL to have such options removed."
            )
            return


def _odd_tool_call_notes(table: RunTable) -> Iterator[str]:
    """Yield a note on replies that wrote a tool call as text, and one on replies that made several calls."""
    trials = table.trials
    written_as_text = int(((trials.rule == NO_CALL) & (trials.status == "unparsed")).sum())
    if written_as_text:
        yield Doubt(
            f"{counted(written_as_text, 'reply', 'replies')} wrote a tool call as plain text, which counts as no call. "
            "The server may lack a tool parser for this model."
        )
    with_several_calls = int((trials.rule == SEVERAL_CALLS).sum())
    if with_several_calls:
        yield f"{counted(with_several_calls, 'reply', 'replies')} made several tool calls. Only the first is scored."


def _never_called_a_tool_notes(table: RunTable) -> Iterator[str]:
    """Yield a note for each remote model that was offered tools and never called one.

    A server raises no error where the model's chat template leaves the tools out.
    """
    for model in table.design.models:
        if not model.endpoint:
            continue
        cells_with_tools = []
        for index, cell in enumerate(table.design.cells):
            if cell.model == model.label and cell.condition.answer_by == "tool":
                cells_with_tools.append(index)
        trials = table.trials[table.trials.cell.isin(cells_with_tools)]
        # A reply in plain words, with no tool call, has the status `refused`.
        made_no_call = (trials.rule == NO_CALL) & (trials.status == "refused")
        was_not_read = trials.rule == ""
        if made_no_call.any() and (made_no_call | was_not_read).all():
            yield Doubt(
                f"{model.label} never called a tool, and may never have seen one: some chat templates leave the tools "
                "out. If its tokens do not grow with N, serve it with another template, or give --answer-by number."
            )


def _distorted_prior_note(table: RunTable) -> Iterator[str]:
    """Yield a warning if a stored log prior over option labels is so wide that extreme scores must have made it."""
    if any(max(prior) - min(prior) > _WIDEST_PRIOR for prior in table.trials.prior if prior):
        yield Doubt(
            "The solver `prior` used a prior over labels that a few extreme scores decided, as earlier releases did "
            "with a score of minus infinity. Do not publish its results: run the command again with a new --out."
        )


def _judge_and_generator_notes(table: RunTable) -> Iterator[str]:
    """Yield warnings on helper models that failed.

    One counts the judge's unreadable replies on whether distractors are right too. The other counts the perturbed texts
    that could not be written or checked.
    """
    calls = table.calls
    # Of a judge's calls, only those that check distractors name an item.
    screenings = calls[(calls.role == "judge") & (calls.item != "")].drop_duplicates("call")
    unusable = int(screenings.status.isin(NO_USABLE_ANSWER).sum())
    if unusable:
        yield Doubt(
            f"The judge's reply could not be read for {unusable:,} of {counted(len(screenings), 'list')} of borrowed "
            "options, so those lists may hold a second right answer."
        )
    failed = int((table.trials.variant_status == "failed").sum())
    if failed:
        yield Doubt(
            f"{counted(failed, 'variant')} could not be put to the model, because the generator wrote no text or the "
            "judge did not answer with a plain yes or no."
        )


def published_score_notes(table: RunTable) -> Iterator[str]:
    """Yield a note for each dataset of questions, saying why its smallest N is not the benchmark's published score."""
    for source in table.design.provenance:
        if SHAPES[source.shape].has_own_options:
            yield _published_score_note(source, table)


def _published_score_note(source: Provenance, table: RunTable) -> str:
    """Return the note that lists how one dataset's smallest N differs from the dataset as published."""
    n_by_cell = {}
    for index, cell in enumerate(table.design.cells):
        if cell.dataset == source.name:
            n_by_cell[index] = cell.condition.n
    smallest_n = min(n_by_cell.values())
    items = table.materials.datasets[source.name].items
    is_at_smallest_n = table.trials.cell.map(n_by_cell) == smallest_n
    items_asked = table.trials.item_index[is_at_smallest_n].nunique()
    items_resized = sum(1 + len(item.wrong) != smallest_n for item in items)

    reasons = ["the options are shuffled"]
    if items_resized:
        resized = counted(items_resized, "item")
        reasons.append(f"options are added or removed for {resized} whose own number of options is not {smallest_n}")
    if items_asked < len(items):
        reasons.append(f"{items_asked:,} of {len(items):,} items are sampled")
    if source.rows > source.items:
        reasons.append(f"{source.rows - source.items:,} of {source.rows:,} rows are left out")
    return (
        f"The accuracy at N={smallest_n} is not comparable with published scores of {source.name}: "
        f"{'; '.join(reasons)}; and the prompt may differ."
    )
