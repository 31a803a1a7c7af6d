"""Puts together one card for each model: the headline of `cure`."""

from collections.abc import Iterator, Sequence

from mcq_robust.core.text import counted
from mcq_robust.diagnostics.cure import verdicts
from mcq_robust.diagnostics.cure.candidates import LeftOut
from mcq_robust.diagnostics.cure.findings import CureFinding
from mcq_robust.diagnostics.cure.next_steps import Adviser
from mcq_robust.diagnostics.cure.wording import describe_trials, explain, find_shortlist, name_of
from mcq_robust.diagnostics.mitigation import wording
from mcq_robust.reports.document import Card, Fact
from mcq_robust.reports.percentages import percent, percent_interval
from mcq_robust.results.cells import CellFinding
from mcq_robust.results.notes import FEW_TARGETS
from mcq_robust.results.success import HIGH_SUCCESS_RATE

_FAILURES = {
    "option_fits": "When the right option is in the list, it is missed",
    "none_fits": "When no option fits, the model fails to decline",
}


def make_card(
    cure: CureFinding, cells: Sequence[CellFinding], metric: str, left_out: LeftOut | None, adviser: Adviser
) -> Card:
    """Return the card of a model whose search is finished. `metric` is what the section calls the success rate."""
    verdict = verdicts.verdict_on(cure, cells)
    if verdict == verdicts.NO_ANSWERS:
        return _make_unanswered_card(cure, cells, adviser)
    return Card(
        model=cure.model,
        tone=verdicts.TONES[verdict],
        verdict=verdict,
        summary=_summarize(cure, verdict),
        facts=_gather_facts(cure, verdict, metric),
        doubts=list(_find_doubts(cure, verdict, left_out)),
        next_steps=adviser.next_steps(cure, verdict, left_out),
    )


def make_unfinished_card(model: str, adviser: Adviser) -> Card:
    """Return the card of a model whose search was stopped. It gives no figures, since a lead so far may be luck."""
    return Card(
        model=model,
        tone=verdicts.TONES[verdicts.UNFINISHED],
        verdict=verdicts.UNFINISHED,
        summary="The run stopped before any way of asking was fully tested, so nothing can be recommended yet.",
        next_steps=[adviser.resume()],
    )


def _make_unanswered_card(cure: CureFinding, cells: Sequence[CellFinding], adviser: Adviser) -> Card:
    """Return the card of a model that gave too few usable answers for any gain to mean something."""
    model_cells = [cell for cell in cells if cell.key.model == cure.model]
    trials = sum(cell.trials for cell in model_cells)
    unanswered = sum(cell.unanswered for cell in model_cells)
    how_often = "" if unanswered == trials else " in even half of its trials"
    return Card(
        model=cure.model,
        tone=verdicts.TONES[verdicts.NO_ANSWERS],
        verdict=verdicts.NO_ANSWERS,
        summary=f"No way of asking got usable answers{how_often}, so none can be recommended.",
        facts=[Fact("No usable answer", f"{unanswered:,} of {counted(trials, 'trial')}")],
        next_steps=[adviser.get_answers(model_cells)],
    )


def _summarize(cure: CureFinding, verdict: str) -> str:
    """Return the sentences that recommend a way of asking, or say why the plain prompt should be kept."""
    winner = cure.winner
    if verdict == verdicts.CONFIRMED:
        # The terminal shows only the first two facts, so the cost stands here too.
        return f"Use {explain(winner)}. With {cure.n} options it does better than the plain prompt, and {_cost(cure)}."
    if verdict == verdicts.NOT_NEEDED:
        return (
            f"Keep the plain prompt. With {cure.n} options it is already right so often that no way of asking could "
            f"gain {wording.WORTHWHILE_POINTS}."
        )
    if verdict == verdicts.DOES_NOT_FIT:
        return f"{_describe_misfit(cure)} The selected candidate, {name_of(winner)}, is not shown to help."
    if verdict == verdicts.NOT_FOUND:
        outcome = "did worse" if cure.gain.is_below(0) else f"gains less than {wording.WORTHWHILE_POINTS}, if anything"
        return f"Keep the plain prompt. The selected candidate was {explain(winner)}, but it {outcome}."
    return (
        f"The selected candidate was {explain(winner)}. There are too few trials to tell whether it helps, so keep "
        "the plain prompt for now."
    )


def _cost(cure: CureFinding) -> str:
    """Return the end of a sentence that gives the winner's calls, and its tokens against the plain prompt's."""
    calls = wording.format_calls(cure.winner.calls_per_trial)
    clause = f"each question takes {calls} {'call' if calls == '1' else 'calls'}"
    if cure.winner.token_ratio is not None:
        clause += f" and {wording.format_ratio(cure.winner.token_ratio)} as many tokens"
    return clause


def _describe_misfit(cure: CureFinding) -> str:
    """Return a sentence saying that the list is too long for the model's context, always or sometimes."""
    how_often = "" if cure.direct_not_asked == 1 else " always"
    return f"The list of {cure.n} options does not{how_often} fit this model in one prompt."


def _gather_facts(cure: CureFinding, verdict: str, metric: str) -> list[Fact]:
    """Return the result on the held-out items, the gain, the cost, and how much was tested."""
    winner = cure.winner
    label = f"{metric} on held-out items"
    tested = Fact(
        "The verdict rests on",
        f"{counted(cure.held_out_items, 'held-out item')}, asked both ways, in {counted(2 * winner.trials, 'trial')}",
        f"the other trials only served to choose among {counted(len(cure.race) - 1, 'candidate cure')}",
    )
    if verdict == verdicts.NOT_NEEDED:
        reference = f"{percent(winner.success_rate.value)} with the selected candidate, {name_of(winner)}"
        return [
            Fact(label, f"{percent_interval(cure.direct_success_rate)} with the plain prompt", reference),
            *_absent_facts(cure),
            tested,
        ]
    return [
        wording.change_fact(label, cure.direct_success_rate.value, winner.success_rate.value, name_of(winner)),
        wording.gain_fact(cure.gain),
        *_absent_facts(cure),
        wording.cost_fact(winner.calls_per_trial, winner.tokens_per_trial, winner.token_ratio),
        tested,
    ]


def _absent_facts(cure: CureFinding) -> Iterator[Fact]:
    """Yield the two parts of the success rate under `--absent`: the accuracy where an option fits, and false picks."""
    winner = cure.winner
    if cure.direct_false_picks is None or winner.false_picks is None:
        return
    name = name_of(winner)
    label = "Accuracy when the right option is in the list"
    yield wording.change_fact(label, cure.direct_accuracy.value, winner.accuracy.value, name)
    label = "False picks (an option is chosen when none fits)"
    yield wording.change_fact(label, cure.direct_false_picks.value, winner.false_picks.value, name)


def _describe_trade(cure: CureFinding) -> Iterator[str]:
    """Yield a warning if the winner's gain comes at the price of more failures of another kind."""
    if cure.direct_false_picks is None:
        return
    for failure in cure.failures:
        if failure.kind in _FAILURES and failure.rise.is_above(0):
            yield (
                f"The gain has a price. {_FAILURES[failure.kind]} in {percent(failure.after)} of the trials with "
                f"{name_of(cure.winner)}, and in {percent(failure.before)} with the plain prompt. So it may not pay "
                "if your own share of questions with no right option differs from --absent."
            )


def _find_doubts(cure: CureFinding, verdict: str, left_out: LeftOut | None) -> Iterator[str]:
    """Yield caveats on a recommended way of asking, such as failed calls, untried candidates or few items."""
    winner = cure.winner
    if failed_calls := wording.describe_failed_calls(cure.direct_not_asked, name_of(winner), winner.not_asked):
        if cure.list_does_not_fit and verdict != verdicts.DOES_NOT_FIT:
            failed_calls = f"{_describe_misfit(cure)} {failed_calls}"
        yield failed_calls
    if verdict == verdicts.NOT_NEEDED:
        return
    if left_out:
        yield f"The budget of calls was too small to try {left_out.names}, so a better cure may have been missed."
    if cure.held_out_items < FEW_TARGETS:
        yield f"With fewer than {FEW_TARGETS} held-out items, the interval of the gain is only a rough guide."
    if verdict == verdicts.CONFIRMED:
        if winner.success_rate.is_below(HIGH_SUCCESS_RATE):
            yield (
                f"With this cure it still succeeds in only {percent_interval(winner.success_rate)} of the trials. That "
                "beats the plain prompt, but was not compared with a short list."
            )
        yield from _describe_trade(cure)
        yield from _search_alone_may_do_as_well(cure)


def _search_alone_may_do_as_well(cure: CureFinding) -> Iterator[str]:
    """Yield a caveat if the winning way of asking is not shown to beat the shortlist's search by itself."""
    shortlist = find_shortlist(cure)
    if shortlist is None or shortlist.retriever is None:
        return
    if cure.direct_false_picks:  # A search alone never says that no option fits.
        return
    accuracy = shortlist.retriever.accuracy.value or 0.0
    if not cure.winner.success_rate.is_above(accuracy):
        yield (
            f"A {wording.name_search(shortlist.solver)} may do as well without this model. It is right in "
            f"{percent(accuracy)} of {describe_trials(shortlist, cure)}."
        )
