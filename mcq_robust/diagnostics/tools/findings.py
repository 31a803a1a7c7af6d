"""How many tools a model can be offered, at what cost, and which of them it mixes up."""

from collections.abc import Mapping, Sequence

import pandas as pd
from msgspec import Struct

from mcq_robust.core.types import Dataset, Estimate
from mcq_robust.diagnostics.tools.by_tool import ToolResult, export_row, measure_tools
from mcq_robust.diagnostics.tools.confusions import MOST_LISTED, Confusion, collect_calls, find_confusions, find_magnets
from mcq_robust.diagnostics.tools.margin import MarginTest, beats_chance, compare_with_fewest, is_shown_beyond
from mcq_robust.diagnostics.tools.unknown_names import UNKNOWN_TOOLS, find_unknown_tools
from mcq_robust.results.accuracy import estimate_accuracy
from mcq_robust.results.cell_trials import CellKey, CellTrials
from mcq_robust.results.costs import EffortByCell
from mcq_robust.results.curves import differ_in_items, restrict_to_curve
from mcq_robust.results.failure_kinds import FailureChange
from mcq_robust.results.findings import FindingKey, Findings
from mcq_robust.results.run import RunResults, grade_choices
from mcq_robust.results.same_items import count_items_set_aside
from mcq_robust.results.success import share_not_asked, trials_for_success
from mcq_robust.stats import intervals
from mcq_robust.stats.attraction import Suspect
from mcq_robust.stats.needed_trials import trials_to_resolve


class ToolCount(Struct, frozen=True):
    """How a model does when it is offered `n` tools."""

    n: int
    accuracy: Estimate
    change: Estimate
    """The success rate here less that at the smallest N, on the same trials."""
    is_within_margin: bool
    """Whether a loss as large as the margin is ruled out, by the test in `margin.py`."""
    tokens: float | None
    """The input and output tokens of an average trial."""
    rejected: float
    """The share of trials that could not be asked. They are failures in the success rate."""
    success_rate: Estimate
    """On the trials that are finished at every N, or on all of its own if `is_on_curve` is false."""
    change_without_gains: Estimate
    """The change, with no credit for a kind of failure that became rarer."""
    failures: list[FailureChange]
    """How each kind of failure changed. It is empty for the smallest N."""
    is_on_curve: bool = True
    """Whether it has enough trials in common with the other N for their success rates to be compared."""


class RejectedPilot(Struct, frozen=True):
    """A number of tools that `--n auto` gave up after a few trials, since they showed a loss beyond the margin."""

    trials: int
    count: ToolCount


class ToolFinding(Struct, frozen=True):
    """What a series of cells shows, which differ only in their number of tools. `key` has no N."""

    key: CellKey
    margin: float
    largest_n: int
    """The N up to which every N is within the margin. It is the smallest N if no other is."""
    counts: list[ToolCount]
    confusions: list[Confusion]
    magnets: list[Suspect]
    """The tools that draw calls meant for several others, far more often than by chance."""
    beats_chance: bool
    """Whether the model is shown to beat guessing at the smallest N. If not, no larger N is recommended."""
    queries: int
    """The number of different queries in the dataset."""
    trials_to_decide: int | None
    """About how many trials would show whether the N after `largest_n` is within the margin, if that is open."""
    by_tool: list[ToolResult]
    tools_without_trials: int
    """How many tools were never the right one in a finished trial, and so are not in `by_tool`."""
    searched: bool
    """Whether `--n auto` chose the numbers of tools."""
    items_set_aside: int = 0
    """How many queries are in no success rate, because they are not finished at every N."""
    rejected_pilot: RejectedPilot | None = None
    """The first try of `--n auto`, which is with the most tools, if the search rejected it early."""

    @property
    def first_beyond(self) -> ToolCount | None:
        """The smallest N that is not recommended, if there is one."""
        return next((count for count in self.counts if count.n > self.largest_n), None)


TOOLS = FindingKey[ToolFinding]("tools")


def analyse_run(run: RunResults, findings: Findings) -> None:
    """Add what the cells whose options are tools show."""
    findings.add(UNKNOWN_TOOLS, find_unknown_tools(run))
    if run.rules.selects_cells:
        return
    pilots = grade_choices(run.table.pilots) if run.table.pilots else []
    all_series = analyse_tool_cells(run.cells, run.table.materials.datasets, run.effort, run.experiment.margin, pilots)
    findings.add(TOOLS, all_series)
    rows = [export_row(series.key, result) for series in all_series for result in series.by_tool]
    if rows:
        findings.frames["by_tool"] = pd.DataFrame(rows)


def analyse_tool_cells(
    cells: Sequence[CellTrials],
    datasets: Mapping[str, Dataset],
    effort: EffortByCell,
    margin: float,
    pilots: Sequence[CellTrials] = (),
) -> list[ToolFinding]:
    """Return a finding for each series of cells that differ only in their number of tools.

    Padded and perturbed cells are left out, and so are those with no finished trial.
    """
    series_by_key: dict[CellKey, list[CellTrials]] = {}
    for cell in sorted(cells, key=lambda cell: cell.key.condition.n):
        is_plain = not cell.key.condition.filler and not cell.key.condition.perturbation
        if datasets[cell.key.dataset].tools and is_plain and len(trials_for_success(cell)):
            series_by_key.setdefault(cell.key.but(n=0), []).append(cell)
    return [
        _analyse_series(series, pilots, datasets[key.dataset], effort, margin) for key, series in series_by_key.items()
    ]


def _analyse_series(
    series: Sequence[CellTrials], pilots: Sequence[CellTrials], dataset: Dataset, effort: EffortByCell, margin: float
) -> ToolFinding:
    """Return the largest safe number of tools, and the mix-ups, of cells that are sorted by their number of tools."""
    smallest = series[0]
    finished = [trials_for_success(cell) for cell in series]
    shared = restrict_to_curve(finished) if differ_in_items(finished) else finished
    counts = []
    on_curve = []
    for cell, all_trials, shared_trials in zip(series, finished, shared, strict=True):
        counts.append(_compare_with_smallest(cell, smallest, shared_trials, effort, margin))
        if len(shared_trials):
            on_curve.append(all_trials)
    is_above_chance = beats_chance(smallest)
    calls = collect_calls(series)
    confusions = find_confusions(calls, dataset)
    by_tool = measure_tools(series, confusions)
    return ToolFinding(
        key=smallest.key.but(n=0),
        margin=margin,
        largest_n=_largest_safe_n(counts) if is_above_chance else counts[0].n,
        counts=counts,
        confusions=confusions[:MOST_LISTED],
        magnets=find_magnets(calls, dataset),
        beats_chance=is_above_chance,
        queries=len(dataset.items),
        trials_to_decide=_trials_to_decide(series, counts, margin) if is_above_chance else None,
        by_tool=by_tool,
        tools_without_trials=len(dataset.texts) - len(by_tool),
        searched=smallest.is_searched,
        items_set_aside=count_items_set_aside(on_curve, shared),
        rejected_pilot=_find_rejected_pilot(series, pilots, margin),
    )


def _find_rejected_pilot(
    series: Sequence[CellTrials], pilots: Sequence[CellTrials], margin: float
) -> RejectedPilot | None:
    """Return the pilot with the most tools, if it has more than any full cell and shows a loss beyond the margin.

    The search always tries that number first. The other pilots were chosen from the results, and are not evidence.
    """
    own_pilots = [pilot for pilot in pilots if pilot.key.but(n=0) == series[0].key.but(n=0)]
    longest = max(own_pilots, key=lambda pilot: pilot.key.condition.n, default=None)
    if longest is None or longest.key.condition.n < series[-1].key.condition.n:
        return None
    trials = trials_for_success(longest)
    count = _compare_with_smallest(longest, series[0], trials[:0], {}, margin)
    return RejectedPilot(len(trials), count) if is_shown_beyond(count.change, count.failures, margin) else None


def _trials_to_decide(series: Sequence[CellTrials], counts: Sequence[ToolCount], margin: float) -> int | None:
    """Estimate the trials needed to tell whether the first unsafe number of tools costs more than the margin.

    Return None if every number is safe, or that one is already shown to cost more.

    No number of trials settles a fall that equals the margin, so it is taken to differ by at least half the margin.
    """
    for cell, count in zip(series, counts, strict=True):
        if count.is_within_margin:
            continue
        if count.change.value is None or is_shown_beyond(count.change, count.failures, margin):
            return None
        rises = [failure.rise for failure in count.failures if failure.seems_beyond(margin)]
        losses = [change.mapped(lambda share: -share) for change in (count.change, count.change_without_gains)]
        loss = max(rises or losses, key=lambda loss: loss.high or 0.0)
        distance = max(abs((loss.value or 0.0) - margin), margin / 2)
        return trials_to_resolve(loss, len(trials_for_success(cell)), distance)
    return None


def _largest_safe_n(counts: Sequence[ToolCount]) -> int:
    """Return the most tools up to which every number that was tested is within the margin."""
    largest_n = counts[0].n
    for count in counts:
        if not count.is_within_margin:
            break
        largest_n = count.n
    return largest_n


def _compare_with_smallest(
    cell: CellTrials, smallest: CellTrials, shared_trials: pd.DataFrame, effort: EffortByCell, margin: float
) -> ToolCount:
    """Return the cell's figures, and whether its success rate is shown to be within the margin of the smallest N's.

    `shared_trials` are those of its trials that the other N have too.
    """
    if cell is smallest:
        no_change = Estimate.missing("this is the smallest N")
        result = MarginTest(no_change, no_change, [], is_within_margin=True)
    else:
        result = compare_with_fewest(smallest, cell, margin)
    _, tokens = effort.get(cell.key, (None, None))
    trials = shared_trials if len(shared_trials) else trials_for_success(cell)
    return ToolCount(
        n=cell.key.condition.n,
        accuracy=estimate_accuracy(cell.replied),
        change=result.change,
        change_without_gains=result.change_without_gains,
        failures=result.failures,
        is_within_margin=result.is_within_margin,
        tokens=tokens,
        rejected=share_not_asked(cell),
        success_rate=intervals.rate(trials.right, trials.item),
        is_on_curve=len(shared_trials) > 0,
    )
