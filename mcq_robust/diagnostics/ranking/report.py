"""The ranking's section: the table of models by N, and whether few options rank the models as many do."""

from collections.abc import Sequence

from mcq_robust.diagnostics.effective.wording import has_search
from mcq_robust.diagnostics.ranking import tables
from mcq_robust.diagnostics.ranking.cards import model_cards
from mcq_robust.diagnostics.ranking.findings import Ranking, compared_range, opposite_leads_between, rankings_to_report
from mcq_robust.diagnostics.ranking.trend import TRENDS
from mcq_robust.diagnostics.ranking.trend_report import trend_section
from mcq_robust.reports.document import Section
from mcq_robust.reports.percentages import percent_interval
from mcq_robust.reports.same_items import name_set_aside
from mcq_robust.reports.wording import Names, listed
from mcq_robust.results.findings import Findings

_MOST_PARAGRAPHS = 4
_MOST_PAIRS = 3
_SEARCH_SENTENCE = (
    "--n auto gave each model its own N, so accuracy is ranked only at the N that all the models have. To compare "
    "them on long lists, use their effective options."
)


def section(findings: Findings, names: Names) -> Section:
    """Return the section. It has cards only for `rank`, and only the table where no two models can be ranked."""
    if findings.get(TRENDS):
        return trend_section(findings, names)
    table = tables.accuracy_table(findings, names, keeps_order=False)
    if table is None or findings.has_stopped_early:
        return Section()
    rankings = rankings_to_report(findings)
    cards = model_cards(findings, rankings, names) if findings.command == "rank" else []
    if not rankings:
        return Section(
            name="ranking",
            title="How accurate is each model with each number of options?",
            introduction="Accuracy was measured separately for each number of options, N.",
            cards=cards,
            tables=[table],
        )
    sentences = _paragraphs(rankings, findings, names)
    if has_search(findings):
        sentences.insert(0, _SEARCH_SENTENCE)
    return Section(
        name="ranking",
        title="Which model is the most accurate?",
        introduction="Each pair of models is compared on the questions that both got, with the same options in the "
        "same order. One counts as more accurate than the other only if its lead is too large to be chance.",
        cards=cards,
        sentences=sentences,
        key_lines=_describe_shifts(rankings[0], names) if len(rankings) == 1 and not cards else [],
        tables=[table, tables.rank_table(rankings, names), tables.pair_table(rankings, names)],
    )


def _paragraphs(rankings: Sequence[Ranking], findings: Findings, names: Names) -> list[str]:
    """Return a paragraph on each of the first few rankings.

    First come those in which a model is shown to overtake another as the options grow, then those over several
    datasets, and then those in which any model's rank moves (`shifts`).
    """
    telling = sorted(
        rankings, key=lambda ranking: (not ranking.order_changes, len(ranking.datasets) == 1, not ranking.shifts)
    )
    paragraphs = []
    for ranking in telling[:_MOST_PARAGRAPHS]:
        sentences = [_leader_sentence(ranking, findings, names), *_shift_sentences(ranking, names)]
        models = [
            standing.model
            for standing in ranking.standings
            if standing.without_reply >= tables.NOTABLE_SHARE_WITHOUT_REPLY
        ]
        if models:
            who = listed(map(names.model, dict.fromkeys(models)), _MOST_PAIRS)
            sentences.append(f"Some trials of {who} got no reply, and are left out.")
        paragraphs.append(" ".join(sentences))
    if hidden := sum(ranking.order_changes for ranking in telling[_MOST_PARAGRAPHS:]):
        paragraphs.append(f"The order also changes with N in {hidden} more of the rankings in the table of ranks.")
    return paragraphs


def _leader_sentence(ranking: Ranking, findings: Findings, names: Names) -> str:
    """Return a sentence on which model, if any, is the most accurate with the largest number of options."""
    _, largest = compared_range(ranking.duels)
    where = tables.describe_size(largest, ranking, names)
    leaders = [standing for standing in ranking.standings if standing.n == largest and standing.rank == 1]
    if not any(duel.winner for duel in ranking.duels if duel.n == largest):
        return f"{where}, no model is shown to be more accurate than another."
    if len(leaders) == 1 and not leaders[0].tied_with:
        accuracy = percent_interval(tables.curve_accuracy(leaders[0], ranking, findings))
        return f"{where}, {names.model(leaders[0].model)} is the most accurate, at {accuracy}."
    unbeaten = listed(names.model(standing.model) for standing in leaders)
    return f"{where}, there is no single winner. First place goes to {unbeaten}."


def _shift_sentences(ranking: Ranking, names: Names) -> list[str]:
    """Return sentences on how the models' order with the most options differs from that with the fewest."""
    smallest, largest = compared_range(ranking.duels)
    if smallest == largest:
        return []
    if not {smallest, largest} <= {duel.n for duel in ranking.duels_across_n if duel.pairs}:
        return [
            f"The rankings with {smallest} and {largest} options rest on different questions, and are not compared."
        ]
    sentences = []
    if ranking.same_items:
        set_aside = name_set_aside(ranking.same_items.items_set_aside)
        sentences.append(f"To compare the numbers of options on the same questions, {set_aside}.")
    if not ranking.shifts:
        sentences.append(
            f"The trials find no difference between the ranking with {smallest} options and that with {largest}."
        )
    return sentences + _describe_shifts(ranking, names)


def _describe_shifts(ranking: Ranking, names: Names) -> list[str]:
    """Return a sentence for each way in which the leads with the most options differ from those with the fewest.

    A last sentence names any lead at an N between those two that is the opposite of theirs.
    """
    smallest, largest = compared_range(ranking.duels)
    sentences = []
    openings = {
        "reversed": (f"The order changes between {smallest} and {largest} options", "overtakes"),
        "separated": (f"A lead shows with {largest} options that does not show with {smallest}", "leads"),
        "closed": (f"A lead shows with {smallest} options that does not show with {largest}", "leads"),
    }
    for kind, (opening, verb) in openings.items():
        shifts = [shift for shift in ranking.shifts if shift.kind == kind]
        pairs = [f"{names.model(shift.ahead)} {verb} {names.model(shift.behind)}" for shift in shifts]
        if pairs:
            sentences.append(f"{opening}: {_join_pairs(pairs)}.")
    leads = [
        f"{names.model(lead.ahead)} leads {names.model(lead.behind)} with {lead.n} options"
        for lead in opposite_leads_between(ranking)
    ]
    if leads:
        sentences.append(
            f"A lead is the other way round between {smallest} and {largest} options: {_join_pairs(leads)}."
        )
    return sentences


def _join_pairs(clauses: Sequence[str]) -> str:
    """Return the first few of these clauses on pairs of models, and the number of the others."""
    if len(clauses) > _MOST_PAIRS:
        clauses = [*clauses[: _MOST_PAIRS - 1], f"and likewise for {len(clauses) - _MOST_PAIRS + 1} more pairs"]
    return "; ".join(clauses)
