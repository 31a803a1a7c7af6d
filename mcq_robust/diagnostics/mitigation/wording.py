"""The words that the sections on solvers and on cures share: what a solver does, what it gains and what it costs."""

from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.mitigation.gains import WORTHWHILE_GAIN
from mcq_robust.reports.document import ABSENT, Fact
from mcq_robust.reports.percentages import percent, percent_interval
from mcq_robust.reports.solver_wording import find_solver_wording
from mcq_robust.reports.wording import change_and_interval
from mcq_robust.results.contrasts import Retriever
from mcq_robust.solvers.registry import size_of, solver_named

ACCURACY = "Accuracy"
SUCCESS_RATE = "Success rate"
"""Gains are in the success rate. Where that equals the accuracy throughout a section, it is called the accuracy."""
WORTHWHILE_POINTS = f"{100 * WORTHWHILE_GAIN:.0f} points"
GAIN_AND_COST_COLUMNS = (
    "Plain prompt, same trials",
    "Gain over the plain prompt, points",
    "Calls per question",
    "Tokens per question",
)


def describe_solver(name: str) -> str:
    """Return what a solver does, as words that can follow "which"."""
    wording = find_solver_wording(name)
    if wording is None:
        return "is your own solver"
    return wording.what_it_does.format(size=size_of(name))


def change_fact(label: str, before: float | None, after: float | None, way: str) -> Fact:
    """Return the share of right answers with a way of asking, beside that of the plain prompt."""
    return Fact(label, f"{percent(after)} with {way}", f"{percent(before)} with the plain prompt")


def gain_fact(gain: Estimate) -> Fact:
    """Return a gain in points, beside its interval."""
    value, interval = change_and_interval(gain)
    return Fact("Gain over the plain prompt", value, interval)


def cost_fact(calls: float, tokens: float, token_ratio: float | None) -> Fact:
    """Return the calls and tokens of an average question, beside those of the plain prompt."""
    label = "Cost of one question"
    if not calls:
        return Fact(label, "unknown", "none of its calls was answered")
    call_count = format_calls(calls)
    value = f"{call_count} {'call' if call_count == '1' else 'calls'}, about {tokens:,.0f} tokens"
    if token_ratio is None:
        return Fact(label, value, "no call with the plain prompt was answered")
    return Fact(label, value, f"{format_ratio(token_ratio)} the tokens of the plain prompt, which takes 1 call")


def format_calls(calls: float) -> str:
    """Return an average number of calls, with a decimal only if it needs one."""
    return f"{calls:,.1f}".removesuffix(".0") if calls else ABSENT


def format_tokens(tokens: float) -> str:
    """Return an average number of tokens. There is none where no call was answered."""
    return f"{tokens:,.0f}" if tokens else ABSENT


def format_ratio(ratio: float) -> str:
    """Return a ratio of costs, such as "2.1×" or "0.25×"."""
    return f"{ratio:.1f}×" if ratio >= 0.95 else f"{ratio:.2f}×"


def label_with_cost(way: str, token_ratio: float | None) -> str:
    """Return the name of a row in a figure, with its tokens against those of the plain prompt."""
    return way if token_ratio is None else f"{way} ({format_ratio(token_ratio)} tokens)"


def describe_failed_calls(direct_share: float, way: str, share: float) -> str:
    """Return the sentences on the trials that could not be asked, or an empty text if there were none."""
    if not direct_share and not share:
        return ""
    return (
        f"A request was too long or ended in an error in {percent(direct_share)} of the trials with the plain prompt, "
        f"and in {percent(share)} with {way}. The success rate counts those as failures, but accuracy leaves them out."
    )


def name_search(solver: str) -> str:
    """Return the name of the search by which a solver makes its shortlist."""
    return "search by embeddings" if solver_named(solver).embeds else "keyword search (BM25)"


def describe_retriever(retriever: Retriever, solver: str, where: str) -> str:
    """Return the sentences on how a shortlist's search does by itself. `where` names the trials."""
    return (
        f"The {name_search(solver)} alone, without the model under test, ranks the right option first in "
        f"{percent_interval(retriever.accuracy)} of {where}. {solver} shows the model only the best matches, and in "
        f"{percent(retriever.drops_gold.value)} of the trials the right option was not among them."
    )
