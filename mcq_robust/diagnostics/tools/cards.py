"""Puts together one card for each model: the headline of `scale --tools`."""

from collections.abc import Iterator, Mapping, Sequence

from mcq_robust.core.text import counted, one_line, shortened, uncapitalized
from mcq_robust.diagnostics.tools import verdicts
from mcq_robust.diagnostics.tools.findings import RejectedPilot, ToolCount, ToolFinding
from mcq_robust.diagnostics.tools.next_steps import next_steps
from mcq_robust.diagnostics.tools.no_fit import false_picks_by_n
from mcq_robust.diagnostics.tools.unknown_names import UNKNOWN_TOOLS
from mcq_robust.diagnostics.tools.verdicts import first_shown_fall, hidden_failure, verdict_of
from mcq_robust.diagnostics.tools.wording import ToolNames, describe_rise, margin_text
from mcq_robust.parsing.reading import NO_CALL, SEVERAL_CALLS
from mcq_robust.reports.document import Card, Fact
from mcq_robust.reports.percentages import percent, percent_interval
from mcq_robust.reports.same_items import name_set_aside
from mcq_robust.reports.wording import change_and_interval, listed
from mcq_robust.results.findings import Findings
from mcq_robust.results.success import HIGH_SUCCESS_RATE
from mcq_robust.stats.verdict import MAX_UNANSWERED_SHARE

_LONGEST_NAME = 64


def make_card(all_series: Sequence[ToolFinding], findings: Findings, names: ToolNames) -> Card:
    """Return the card of the model to which these findings belong. It quotes the condition that allows fewest tools."""
    quoted = min(all_series, key=_rank)
    verdict = verdict_of(quoted)
    summary = _summarize(quoted)
    faults = list(_find_faults_at_advised_count(quoted, findings))
    doubts = [*faults, *_find_doubts(quoted, findings)]
    title = ""
    if len(all_series) > 1:
        title = f"{names.model(quoted.key)}: {names.condition(quoted.key)}"
        others = [f"{_advice(series)} ({names.condition(series.key)})" for series in all_series if series is not quoted]
        doubts.append(f"No other condition allows fewer tools than this one. The others give {listed(others)}.")
    return Card(
        model=quoted.key.model,
        tone="warning" if faults and verdict == verdicts.HOLDS else verdicts.TONES[verdict],
        verdict=verdict,
        summary=summary,
        facts=list(_gather_facts(quoted, findings)),
        doubts=doubts,
        next_steps=next_steps(quoted, findings),
        title=title,
    )


def _rank(finding: ToolFinding) -> tuple[bool, bool, int, int]:
    """Return a sort key that puts first the condition in which a model can be offered the fewest tools.

    A condition with a single N says nothing of a limit, and comes last.
    """
    verdict = verdict_of(finding)
    return verdict == verdicts.ONE_COUNT, finding.beats_chance, finding.largest_n, list(verdicts.TONES).index(verdict)


def _advice(finding: ToolFinding) -> str:
    """Return how many tools a finding recommends, in a few words."""
    return f"up to {finding.largest_n} tools" if finding.beats_chance else "no recommendation"


def _summarize(finding: ToolFinding) -> str:
    """Return how many tools to offer, and why."""
    first = finding.counts[0]
    baseline = f"{percent(first.success_rate.value)} with {first.n} tools"
    margin = margin_text(finding.margin)
    verdict = verdict_of(finding)
    if verdict == verdicts.GUESSES:
        return (
            f"No number of tools can be recommended. Even among {first.n} tools, it is not shown to call the right "
            f"one more often than chance, which is {percent(1 / first.n)}."
        )
    if verdict == verdicts.ONE_COUNT:
        return f"Its success rate is {baseline}. One number of tools cannot show how many to offer."
    beyond = finding.first_beyond
    if beyond is None:
        return (
            f"You can offer {finding.largest_n} tools, the most that were tested. Its success rate is {baseline}, "
            f"and more tools are shown to lower it by less than {margin}."
        )

    fall = first_shown_fall(finding)
    if fall:
        opening = f"Offer at most {finding.largest_n} tools"
    elif finding.largest_n > first.n:
        opening = f"You can offer {finding.largest_n} tools, and these trials do not decide whether more are safe"
    else:
        opening = f"These trials do not decide whether more than {first.n} tools are safe"
    if beyond.n == finding.largest_n + 2:
        opening += f" ({finding.largest_n + 1} tools were not tested)"
    elif beyond.n > finding.largest_n + 2:
        opening += f" (no number between {finding.largest_n} and {beyond.n} was tested)"
    sentences = [f"{opening}."]
    if fall is None:
        sentences.append(f"Its success rate is {baseline}.")
    elif failure := hidden_failure(fall, finding):
        sentences.append(describe_rise(failure, first.n, fall.n))
    else:
        sentences.append(
            f"Its success rate is {baseline}, and falls to {percent(fall.success_rate.value)} with {fall.n}."
        )
    if fall is not beyond:
        sentences.append(f"With {beyond.n} tools, it is not yet known whether it falls by more than {margin}.")
        if failure := hidden_failure(beyond, finding):
            sentences.append(describe_rise(failure, first.n, beyond.n))
    return " ".join(sentences)


def _quoted_counts(finding: ToolFinding) -> list[ToolCount]:
    """Return the smallest and the largest number of tools, and those between them that the summary names."""
    wanted = (finding.counts[0], finding.first_beyond, first_shown_fall(finding), finding.counts[-1])
    return [count for count in finding.counts if count in wanted or (finding.searched and count.n == finding.largest_n)]


def _gather_facts(finding: ToolFinding, findings: Findings) -> Iterator[Fact]:
    """Yield the success rates, the false picks, the change that decides, and the worst mix-up."""
    counts = _quoted_counts(finding)
    rates = _by_count({count.n: count.success_rate.value for count in counts})
    if finding.key.condition.absent:
        yield Fact("Success rate", rates, "choosing a tool when none fits also counts as a failure")
    else:
        chances = _by_count({count.n: 1 / count.n for count in counts})
        yield Fact("Success rate", rates, f"random guessing gets {chances}")

    if finding.rejected_pilot:
        yield _pilot_fact(finding.rejected_pilot, finding)

    false_picks = false_picks_by_n(finding.key, findings)
    if shares := {count.n: false_picks[count.n].value for count in counts if count.n in false_picks}:
        reference = "counts only the trials in which we took the right tool out of the list; the best is 0%"
        fewest = min(shares)
        if shares[fewest] == 0:
            reference += f"; the true rate with {fewest} tools may be up to {percent(false_picks[fewest].high)}"
        yield Fact("False picks (a tool is chosen when none fits)", _by_count(shares), reference)

    deciding = finding.first_beyond or finding.counts[-1]
    if deciding.change.value is not None:
        change, interval = change_and_interval(deciding.change)
        yield Fact(
            f"Change in success from {counts[0].n} to {deciding.n} tools",
            change,
            f"{interval}; this report allows a fall of {margin_text(finding.margin)}",
        )
    yield _mix_up_fact(finding)
    if unknown_tools := [tool for tool in findings.get(UNKNOWN_TOOLS) if tool.key == finding.key]:
        commonest = unknown_tools[0]
        yield Fact(
            "Calls to a name that was not in the list",
            f"{sum(tool.calls for tool in unknown_tools):,}",
            f"{commonest.calls:,} of them to {shortened(one_line(commonest.name), _LONGEST_NAME)}",
        )


def _pilot_fact(pilot: RejectedPilot, finding: ToolFinding) -> Fact:
    """Return the success rate with the number of tools that the search gave up early, and why it did."""
    margin = margin_text(finding.margin)
    shown = f"a fall of more than {margin}"
    if failure := hidden_failure(pilot.count, finding):
        rise = describe_rise(failure, finding.counts[0].n, pilot.count.n)
        shown = f"that one kind of failure rises by more than {margin}: {uncapitalized(rise).rstrip('.')}"
    reference = f"from {counted(pilot.trials, 'pilot trial')}, which are in no table; they showed {shown}"
    return Fact(f"Success rate with {pilot.count.n} tools", percent_interval(pilot.count.success_rate), reference)


def _by_count(shares: Mapping[int, float | None]) -> str:
    """Return a share for each number of tools, as in "68% with 4 tools; 49% with 16 tools"."""
    return "; ".join(f"{percent(share)} with {n} tools" for n, share in shares.items())


def _mix_up_fact(finding: ToolFinding) -> Fact:
    """Return the commonest mix-up that is more than chance, or say that none is."""
    for pair in finding.confusions:
        if pair.is_beyond_chance:
            queries = f"{pair.queries:,} of the {pair.queries_with_both:,} queries for that tool with both in the list"
            reference = f"on {queries}, which is too often to be chance"
            return Fact("Worst mix-up", f"calls {pair.called} instead of {pair.wanted}", reference)
    if finding.magnets:
        tool = finding.magnets[0]
        reference = f"{tool.picked:,} wrong calls; chance gives {tool.expected:.1f}"
        return Fact("Worst mix-up", f"calls {tool.text} instead of several others", reference)
    reference = "a mix-up can be missed unless --trials is high enough to ask several queries for each tool"
    if finding.tools_without_trials:
        reference += f"; no trial asked for {finding.tools_without_trials:,} of the tools"
    return Fact("Mix-ups between tools", "none confirmed", reference)


def _find_faults_at_advised_count(finding: ToolFinding, findings: Findings) -> Iterator[str]:
    """Yield what would harm an agent with the advised number of tools, although the verdict does not show it."""
    key = finding.key.but(n=finding.largest_n)
    cell = next((cell for cell in findings.cells if cell.key == key), None)
    if cell is None or not finding.beats_chance:
        return
    opening = f"With {finding.largest_n} tools,"
    if cell.absent and cell.absent.false_picks.is_above(finding.margin):
        share = percent(cell.absent.false_picks.value)
        yield f"{opening} it still picks a tool in {share} of the trials in which none fits."
    if cell.arguments and cell.arguments.fit.is_below(1 - finding.margin):
        yield (
            f"{opening} the arguments fit the tool's schema in only {percent(cell.arguments.fit.value)} of its calls. "
            "The success rate does not count that."
        )
    trials = cell.trials + (cell.absent.trials if cell.absent else 0)
    if cell.tool_calls and cell.tool_calls[SEVERAL_CALLS] > finding.margin * trials:
        yield (
            f"{opening} {cell.tool_calls[SEVERAL_CALLS]:,} of its replies made several tool calls. Only the first "
            "is scored, so the others may be wrong."
        )


def _find_doubts(finding: ToolFinding, findings: Findings) -> Iterator[str]:
    """Yield the failures that are not wrong choices, and a success rate that is low from the start."""
    pilot_counts = [finding.rejected_pilot.count] if finding.rejected_pilot else []
    for count in (*finding.counts, *pilot_counts):
        if count.rejected > MAX_UNANSWERED_SHARE:
            yield (
                f"With {count.n} tools, {percent(count.rejected)} of the requests were too long or ended in an error. "
                "They count as failures."
            )
            break
    first = finding.counts[0]
    for cell in findings.cells:
        if cell.key != finding.key.but(n=first.n) or not cell.tool_calls:
            continue
        if cell.tool_calls[NO_CALL] > MAX_UNANSWERED_SHARE * cell.trials:
            yield (
                f"With {first.n} tools, {cell.tool_calls[NO_CALL]:,} of its replies had no tool call. Check that the "
                "server passes the tools to the model."
            )
    if finding.beats_chance and len(finding.counts) > 1 and first.success_rate.is_below(HIGH_SUCCESS_RATE):
        failures = percent(1 - (first.success_rate.value or 0.0))
        yield f"It fails {failures} of the trials even with {first.n} tools. This advice only avoids a further fall."
    hidden = [hidden_failure(count, finding) for count in _quoted_counts(finding)] if finding.beats_chance else []
    hidden_kinds = {failure.kind for failure in hidden if failure}
    if "bad_arguments" in hidden_kinds:
        yield "The success rate and its figure do not show this loss, since they count only the choice of the tool."
    if hidden_kinds - {"bad_arguments"}:
        yield (
            "The success rate and its figure hide part of this loss. A kind of failure that becomes rarer with more "
            "tools, or stays the same, does not make up for one that becomes more common."
        )
    if finding.searched and finding.first_beyond and finding.largest_n > first.n:
        yield (
            "--n auto tried several numbers of tools, which raises the chance that one passes by luck. A second run "
            f"can confirm {finding.largest_n}."
        )
    if finding.items_set_aside:
        set_aside = name_set_aside(finding.items_set_aside)
        yield f"The success rates use only the trials that are finished with every number of tools, so {set_aside}."
    if apart := [str(count.n) for count in finding.counts if not count.is_on_curve]:
        yield f"The success rate with {listed(apart)} tools rests on other trials, so do not compare it."
