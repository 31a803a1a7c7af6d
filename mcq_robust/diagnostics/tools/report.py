"""The report's section on how many tools to offer. For other items, it says what a model does when no option fits."""

from collections.abc import Sequence

from mcq_robust.diagnostics.common_advice import try_system_prompt
from mcq_robust.diagnostics.tools import tables
from mcq_robust.diagnostics.tools.arguments import arguments_table, describe_arguments
from mcq_robust.diagnostics.tools.cards import make_card
from mcq_robust.diagnostics.tools.figures import make_figures
from mcq_robust.diagnostics.tools.findings import TOOLS, ToolFinding
from mcq_robust.diagnostics.tools.no_fit import describe_no_fit, no_fit_table
from mcq_robust.diagnostics.tools.unknown_names import UNKNOWN_TOOLS
from mcq_robust.diagnostics.tools.wording import ToolNames
from mcq_robust.reports.document import Section, Table
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.wording import Names
from mcq_robust.results.cells import CellFinding
from mcq_robust.results.findings import Findings

_INTRODUCTION = (
    "Each user query was sent with a list of tools, and the model had to choose the one that fits. The same queries "
    "were asked with short and long lists. No tool was run, and only the choice of the tool counts as success."
)
_NO_UNUSUAL_REPLIES = "When the right tool was in the list, every reply called exactly one listed tool."
_ONLY_IF_RIGHT = "Choose an option only if it is right. It is common that none of them is."


def section(findings: Findings, names: Names) -> Section:
    """Return how many tools each model can take, which it mixes up, and what it does when none fits."""
    all_series = findings.get(TOOLS)
    absent_cells = [cell for cell in findings.cells if cell.absent]
    calling_cells = [cell for cell in findings.cells if cell.tool_calls]
    cells_with_arguments = [cell for cell in findings.cells if cell.arguments]
    keys = [series.key for series in all_series] + [cell.key for cell in absent_cells + calling_cells]
    unknown_tools = findings.get(UNKNOWN_TOOLS)
    tool_names = ToolNames(keys + [tool.key for tool in unknown_tools], names)
    unknown_names = tables.unknown_names_table(unknown_tools, tool_names)
    if not all_series and calling_cells:
        return _tool_calls_section(calling_cells, unknown_names, tool_names)
    # In a search for a cure, each model's card gives the false picks of the two ways of asking that matter.
    if not all_series and absent_cells and not any(cell.key.condition.half for cell in absent_cells):
        return _no_fit_section(absent_cells, findings, tool_names)
    if not all_series:
        return Section()

    # Where a sequential test chose when to stop, a verdict that assumes a fixed number of trials is not valid.
    gives_verdicts = not findings.has_stopped_early
    series_by_model: dict[str, list[ToolFinding]] = {}
    if gives_verdicts:
        for series in all_series:
            series_by_model.setdefault(series.key.model, []).append(series)
    sentences = describe_no_fit(absent_cells, tool_names)
    unusual_replies = tables.unusual_replies_table(calling_cells, tool_names, is_main=False)
    if calling_cells and not unusual_replies.rows:
        sentences.append(_NO_UNUSUAL_REPLIES)
    sentences += describe_arguments(cells_with_arguments, tool_names)
    all_tables = [
        tables.counts_table(all_series, tool_names, gives_verdicts=gives_verdicts),
        no_fit_table(absent_cells, tool_names, is_main=False),
        tables.by_tool_table(all_series, tool_names),
        tables.confusions_table(all_series, tool_names),
        tables.magnets_table(all_series, tool_names),
        unusual_replies,
        unknown_names,
        arguments_table(cells_with_arguments, tool_names),
    ]
    return Section(
        name="tools",
        title="How many tools can the model be offered?",
        introduction=" ".join([_INTRODUCTION, *_describe_absent_trials(absent_cells)]),
        cards=[make_card(model_series, findings, tool_names) for model_series in series_by_model.values()],
        sentences=sentences,
        figures=make_figures(all_series, tool_names),
        tables=[table for table in all_tables if table.rows],
    )


def _tool_calls_section(cells: Sequence[CellFinding], unknown_names: Table, names: ToolNames) -> Section:
    """Return the section of a run that calls tools and does not ask how many to offer, such as `cure`."""
    unusual_replies = tables.unusual_replies_table(cells, names, is_main=True)
    sentences = [] if unusual_replies.rows or unknown_names.rows else [_NO_UNUSUAL_REPLIES]
    return Section(
        name="tool-calls",
        title="Did the model make proper tool calls?",
        introduction="Each reply should be one call to a tool of the list.",
        sentences=[*sentences, *describe_arguments(cells, names)],
        tables=[table for table in (unusual_replies, unknown_names, arguments_table(cells, names)) if table.rows],
    )


def _describe_absent_trials(absent_cells: Sequence[CellFinding]) -> list[str]:
    """Return a sentence on the trials that lacked their right option, if there were any."""
    if not absent_cells:
        return []
    shares = {cell.key.condition.absent for cell in absent_cells}
    share = f"about {percent(shares.pop())}" if len(shares) == 1 else "some"
    return [f"In {share} of the trials the right choice was taken out of the list. There it is right to choose none."]


def _no_fit_section(cells: Sequence[CellFinding], findings: Findings, names: ToolNames) -> Section:
    """Return the section of a run with `--absent` on items that are not tools. Position stays the headline."""
    margin = findings.experiment.margin if findings.experiment else 0.0
    picks_falsely = any(cell.absent and cell.absent.false_picks.is_above(margin) for cell in cells)
    purpose = "See whether a system prompt stops it from picking an option when none fits."
    return Section(
        name="absent",
        title="What does the model do when no option fits?",
        introduction=" ".join(
            ["Every prompt said that the list might hold no right option.", *_describe_absent_trials(cells)]
        ),
        sentences=describe_no_fit(cells, names),
        tables=[no_fit_table(cells, names, is_main=True)],
        tone="warning" if picks_falsely else None,
        problem="An option is often picked when none fits",
        next_steps=[try_system_prompt(purpose, _ONLY_IF_RIGHT, findings)] if picks_falsely else [],
    )
