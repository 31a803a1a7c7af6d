"""The tables of a tools run: the success rate by number of tools and by tool, the mix-ups, and unusual replies."""

import itertools
from collections.abc import Sequence

from mcq_robust.core.text import counted, one_line, shortened
from mcq_robust.diagnostics.tools.by_tool import describe_mix_ups
from mcq_robust.diagnostics.tools.findings import ToolFinding
from mcq_robust.diagnostics.tools.unknown_names import UnknownTool
from mcq_robust.diagnostics.tools.verdicts import COUNT_TONES, verdict_of_count
from mcq_robust.diagnostics.tools.wording import ToolNames, margin_text
from mcq_robust.parsing.reading import NO_CALL, SEVERAL_CALLS, UNKNOWN_NAME
from mcq_robust.reports.document import ABSENT, Table
from mcq_robust.reports.percentages import percent_interval
from mcq_robust.reports.wording import p_value, points
from mcq_robust.results.cells import CellFinding

_UNUSUAL_REPLIES = {NO_CALL: "No tool call", UNKNOWN_NAME: "Unknown tool name", SEVERAL_CALLS: "Several tool calls"}
_LONGEST_QUERY = 200
_MOST_TOOLS_SHOWN = 200
_MOST_UNKNOWN_NAMES_SHOWN = 20


def counts_table(all_series: Sequence[ToolFinding], names: ToolNames, *, gives_verdicts: bool) -> Table:
    """Return the success rate and the cost at each number of tools."""
    rows = []
    for series in all_series:
        for count in series.counts:
            verdict = [verdict_of_count(count, series)] if gives_verdicts else []
            tokens = ABSENT if count.tokens is None else f"{count.tokens:,.0f}"
            figures = [percent_interval(count.success_rate), points(count.change), tokens]
            rows.append([*names.row(series.key), str(count.n), *verdict, *figures])
    words = [*names.columns, "Tools offered", *(["Verdict"] if gives_verdicts else [])]
    columns = [*words, "Success rate [95%]", "Change from the fewest tools, points", "Tokens in one trial"]
    failures = "a wrong tool, no usable answer, and a request that was too long or ended in an error"
    note = f"The success rate counts these as failures: {failures}."
    if any(series.key.condition.absent for series in all_series):
        note += " Choosing a tool when the right one was taken out of the list is a failure too."
    elif all(count.success_rate.value == count.accuracy.value for series in all_series for count in series.counts):
        note += " In this run it equals the accuracy that other sections give."
    if any(series.items_set_aside for series in all_series):
        note += " It uses only the trials that are finished with every number of tools."
    note += " A negative change is a fall."
    if gives_verdicts and all_series:
        note += (
            f" The margin is the largest fall that this report allows: {margin_text(all_series[0].margin)} (--margin)."
        )
        if any(len(count.failures) > 1 for series in all_series for count in series.counts):
            note += " The verdict gives no credit for a kind of failure that becomes rarer with more tools."
        if any(count.is_within_margin for series in all_series for count in series.counts[1:]):
            note += (
                " A row can be within the margin although its interval reaches a little beyond it. The test asks only "
                "whether the rate falls (it is one-sided), so its 95% limit is nearer than the end of the interval."
            )
    return Table(
        name="tools",
        title="Success rate at each number of tools",
        columns=columns,
        rows=rows,
        text_columns=len(words),
        note=note,
        is_main=True,
        tones=COUNT_TONES,
    )


def by_tool_table(all_series: Sequence[ToolFinding], names: ToolNames) -> Table:
    """Return each tool's share right and what it is mistaken for, with the worst tools first."""
    rows = []
    for series in all_series:
        for result in series.by_tool[:_MOST_TOOLS_SHOWN]:
            counts = [f"{count:,}" for count in (result.wrong_tool, result.no_tool, result.queries)]
            figures = [percent_interval(result.share_right), f"{result.right:,} of {result.trials:,}", *counts]
            rows.append([*names.row(series.key), result.tool, describe_mix_ups(result) or ABSENT, *figures])
    note = (
        "Each row counts the trials, at every number of tools, in which that tool was the right one and was in the "
        "list. Another tool is named only if it was chosen too often to be chance. With few queries for a tool, a low "
        "share may be bad luck, and a real mix-up can be missed."
    )
    if not any(result.mistaken_for for series in all_series for result in series.by_tool):
        note += " No mix-up is confirmed in this run."
    if untested := max((series.tools_without_trials for series in all_series), default=0):
        note += f" There is no row for {counted(untested, 'tool')} that no trial asked for."
    if any(len(series.by_tool) > _MOST_TOOLS_SHOWN for series in all_series):
        note += f" Only the {_MOST_TOOLS_SHOWN} tools with the lowest shares are shown."
    words = [*names.columns, "Tool wanted", "Mistaken for"]
    return Table(
        name="by-tool",
        title="Result of each tool, worst first",
        columns=[*words, "Share right [95%]", "Right trials", "Other tool chosen", "No tool chosen", "Queries for it"],
        rows=rows,
        text_columns=len(words),
        note=f"{note} The file by_tool.csv has every row.",
    )


def unknown_names_table(unknown_tools: Sequence[UnknownTool], names: ToolNames) -> Table:
    """Return the names that were called although no tool of the list had them."""
    rows = []
    for key, of_series in itertools.groupby(unknown_tools, key=lambda tool: tool.key):
        for tool in itertools.islice(of_series, _MOST_UNKNOWN_NAMES_SHOWN):
            is_defined = "yes" if tool.is_defined else "no"
            query = shortened(one_line(tool.sample), _LONGEST_QUERY)
            rows.append([*names.row(key), one_line(tool.name), is_defined, query, tool.wanted, f"{tool.calls:,}"])
    words = [*names.columns, "Name called", "One of your tools", "Example query", "Tool wanted"]
    note = "A name that the model makes up again and again may be a better name for the tool that was wanted."
    if len(rows) < len(unknown_tools):
        note += f" Only the {_MOST_UNKNOWN_NAMES_SHOWN} commonest names are shown, and summary.json has the others."
    return Table(
        name="unknown-tools",
        title="Names that were called and were not in the list",
        columns=[*words, "Calls to that name"],
        rows=rows,
        text_columns=len(words),
        note=note,
    )


def confusions_table(all_series: Sequence[ToolFinding], names: ToolNames) -> Table:
    """Return the pairs of tools that were mixed up more often than random errors explain."""
    rows = []
    for series in all_series:
        for pair in series.confusions:
            if not pair.is_beyond_chance:
                continue
            query = shortened(one_line(pair.sample), _LONGEST_QUERY)
            figures = [f"{pair.queries:,} of {pair.queries_with_both:,}", p_value(pair.p_value)]
            rows.append([*names.row(series.key), pair.wanted, pair.called, query, *figures])
    words = [*names.columns, "Tool wanted", "Tool called", "Example query"]
    return Table(
        name="confusions",
        title="Tools that were mixed up",
        columns=[*words, "Queries affected", "Corrected p-value"],
        rows=rows,
        text_columns=len(words),
        note="The queries are those for the wanted tool on which the model chose from a list that held both tools. "
        "Random errors also repeat some pairs, so a pair is listed only if it is too frequent to be chance. With few "
        "queries for each tool, a real mix-up can be missed.",
    )


def magnets_table(all_series: Sequence[ToolFinding], names: ToolNames) -> Table:
    """Return the tools that draw the calls meant for several others."""
    rows = []
    for series in all_series:
        for tool in series.magnets:
            figures = [f"{tool.picked:,}", f"{tool.expected:.1f}", p_value(tool.p_value)]
            rows.append([*names.row(series.key), tool.text, *figures])
    return Table(
        name="magnets",
        title="Tools that draw the calls meant for several others",
        columns=[*names.columns, "Tool called", "Wrong calls to it", "Wrong calls by chance", "Corrected p-value"],
        rows=rows,
        text_columns=len(names.columns) + 1,
        note="Each query counts once. The description of such a tool may be too broad.",
    )


def unusual_replies_table(cells: Sequence[CellFinding], names: ToolNames, *, is_main: bool) -> Table:
    """Return how many replies were not one call to a listed tool. It has no rows if there were none."""
    rows = []
    has_any = False
    for cell in cells:
        if not cell.tool_calls:
            continue
        has_any = has_any or any(cell.tool_calls.values())
        counts = [f"{cell.tool_calls[rule]:,}" for rule in _UNUSUAL_REPLIES]
        rows.append([*names.row(cell.key), str(cell.key.condition.n), f"{cell.trials_with_absent:,}", *counts])
    columns = [*names.columns, "Tools offered", "Trials", *_UNUSUAL_REPLIES.values()]
    return Table(
        name="calls",
        title="Replies that were not one call to a listed tool",
        columns=columns,
        rows=rows if has_any else [],
        text_columns=len(names.columns),
        note="A missing call and an unknown name are failures. Of several calls, the first is taken as the choice. "
        "Rightly calling no tool when none fits is not counted here.",
        is_main=is_main,
    )
