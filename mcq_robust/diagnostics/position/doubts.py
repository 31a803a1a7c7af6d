"""What puts the verdict on a model's card in doubt."""

from collections.abc import Iterator, Sequence

from mcq_robust.core.text import counted
from mcq_robust.diagnostics.position import verdicts
from mcq_robust.diagnostics.position.series import Series, is_above_chance
from mcq_robust.diagnostics.position.verdicts import FEW_ERRORS, SHOWN_BIASES, severity, verdict_of
from mcq_robust.diagnostics.position.wording import SettingNames, describe_pattern, list_sizes
from mcq_robust.diagnostics.probabilities.prior import NOTABLE_PRIOR, prior_ratio
from mcq_robust.reports.wording import listed
from mcq_robust.results.cells import CellFinding
from mcq_robust.solvers.registry import reshuffles
from mcq_robust.stats.verdict import PREFIX_LEVEL

_MOST_SETTINGS_NAMED = 3
_RESULT_ON_PLAIN_REPLIES = {
    "collapse": "show a prefix collapse",
    "lean": "show a mild bias to early options",
    "biased": "show a bias outside the first options",
    "tracking": "show no bias",
}


def find_doubts(quoted: Series, all_series: Sequence[Series], names: SettingNames) -> list[str]:
    """Return the caveats on a model's position verdict. A series is its results over N in one condition."""
    doubts = [
        *_other_verdicts(quoted, all_series, names),
        *_unanswered_trials(quoted),
        *_plain_replies(cells_that_may_be_misread(all_series), names),
        *_not_above_chance(quoted),
    ]
    if quoted.verdict not in SHOWN_BIASES:
        doubts += _signs_of_bias(quoted)
        doubts += _few_errors(quoted.deciding_cell)
    elif reshuffles(quoted.setting.solver):
        doubts.append("The bias is in its single calls. The solver combines them, so its final answers may be better.")
    return doubts


def _other_verdicts(quoted: Series, all_series: Sequence[Series], names: SettingNames) -> Iterator[str]:
    """Name the model's other datasets and conditions in which the verdict differs, the worst first."""
    settings_by_verdict: dict[str, list[str]] = {}
    for series in sorted(all_series, key=lambda series: -severity(series.verdict)):
        # A condition with only one N cannot show a fall, so it does not disagree with one.
        cannot_show_fall = series.verdict == verdicts.NO_BIAS and len(series.ends) < 2
        if quoted.verdict == verdicts.ACCURACY_FALLS and cannot_show_fall:
            continue
        if series.verdict != quoted.verdict:
            settings_by_verdict.setdefault(series.verdict, []).append(names.setting(series.setting) or "as given")
    parts = []
    for verdict, settings in settings_by_verdict.items():
        if len(settings) > _MOST_SETTINGS_NAMED:
            named = settings[: _MOST_SETTINGS_NAMED - 1]
            settings = [*named, f"{len(settings) - len(named)} more"]
        parts.append(f'"{verdict}" ({"; ".join(settings)})')
    if parts:
        yield f"In other conditions its verdict is {listed(parts, len(parts))}."


def _unanswered_trials(series: Series) -> Iterator[str]:
    """Say where the trials with no usable answer prevent a verdict, or could change one."""
    unjudged = [cell for cell in series.cells_with(verdicts.TOO_FEW_ANSWERS) if cell is not series.deciding_cell]
    if unjudged:
        unanswered = sum(cell.unanswered for cell in unjudged)
        trials = counted(sum(cell.finished_trials for cell in unjudged), "trial")
        yield f"At {list_sizes(unjudged)}, there is no verdict: {unanswered:,} of {trials} gave no usable answer."
    for cell in reversed(series.cells):
        if cell.place.unanswered_could_change_verdict and cell.place.verdict != "inconclusive":
            if cell.unanswered:
                subject = f"{cell.unanswered:,} of {counted(cell.finished_trials, 'trial')}"
            else:
                subject = "some single calls"
            yield (
                f"At N={cell.key.condition.n}, {subject} gave no usable answer. With those answers, the verdict at "
                "this N might differ."
            )
            return


def cells_that_may_be_misread(all_series: Sequence[Series]) -> list[CellFinding]:
    """Return a model's cells whose verdict changes if only the plainest replies are counted."""
    cells = []
    for series in all_series:
        cells += [cell for cell in series.cells if cell.plain_replies and cell.plain_replies.differs]
    return cells


def _plain_replies(changed_cells: Sequence[CellFinding], names: SettingNames) -> Iterator[str]:
    """Yield a caveat if a verdict on position changes when only replies that cannot be misparsed are counted."""
    changes = [(cell, cell.plain_replies) for cell in changed_cells if cell.plain_replies]
    if not changes:
        return
    cell, plain = max(changes, key=lambda change: (change[1].verdict != "inconclusive", change[0].key.condition.n))
    where = names.cell(cell.key)
    if len(changes) > 1:
        where += f", as in {counted(len(changes) - 1, 'other cell')}"
    replies = counted(plain.replies, "plainest reply", "plainest replies")
    if plain.verdict in _RESULT_ON_PLAIN_REPLIES:
        result = _RESULT_ON_PLAIN_REPLIES[plain.verdict]
        yield f"At {where}, the verdict changes on the {replies}: they {result}. The others may have been misread."
    else:
        yield f"At {where}, the {replies} cannot confirm the verdict, so it rests on replies that are harder to read."


def _not_above_chance(series: Series) -> Iterator[str]:
    """Say at which end the accuracy is below guessing or cannot be told from it, unless the verdict already says so."""
    if series.verdict in (verdicts.AT_CHANCE, verdicts.TOO_FEW_ANSWERS):
        return
    below_chance = [cell for cell in series.ends if cell.competence.is_below(0)]
    if below_chance:
        yield f"At {list_sizes(below_chance)}, it does worse than guessing."
    undecided = [cell for cell in series.main_cells if not is_above_chance(cell) and not cell.competence.is_below(0)]
    undecided = [cell for cell in undecided if cell.accuracy.value is not None]
    if any(cell in undecided for cell in series.ends):
        yield f"At {list_sizes(undecided)}, these trials cannot tell whether it does better than guessing."


def _few_errors(cell: CellFinding) -> Iterator[str]:
    """Yield a caveat if no bias was found, but there were too few errors to judge where they fall."""
    if verdict_of(cell) == verdicts.NO_BIAS and cell.place.errors < FEW_ERRORS:
        yield "It made too few wrong choices to tell which positions they favour, so a small bias could be hidden."


def _signs_of_bias(series: Series) -> Iterator[str]:
    """Yield caveats on weak signs of a position bias, for a model whose verdict shows none."""
    deciding = series.deciding_cell
    hinted = [cell for cell in series.cells_with(verdicts.POSSIBLE_BIAS) if cell is not deciding]
    if hinted:
        yield f"At {list_sizes(hinted)}, one test suggests a bias, which may be chance among so many tests."
    if series.verdict == verdicts.TOO_FEW_ANSWERS and deciding.place.patterns:
        yield f"Even so, {describe_pattern(deciding.place.patterns[0])}."
    if early := [cell for cell in series.cells if favours_start_without_gold(cell)]:
        yield f"At {list_sizes(early)}, it favours the start of lists that lack the right answer."
    for cell in reversed(series.cells):
        ratio = prior_ratio(cell.probabilities) if cell.probabilities else 0.0
        if ratio >= NOTABLE_PRIOR:
            yield (
                f"At N={cell.key.condition.n}, its probabilities give one label {ratio:.1f} times the average, which "
                "is a bias too if it holds. The verdict tests only its choices."
            )
            return


def favours_start_without_gold(cell: CellFinding) -> bool:
    """Return whether the cell's calls that lack the right answer are shown to favour the first tenth."""
    return cell.without_gold is not None and cell.without_gold.holm_p <= PREFIX_LEVEL
