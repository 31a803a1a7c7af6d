"""Accuracy and position: what they mean, and their tables."""

from collections.abc import Iterator, Sequence

from mcq_robust.core.text import counted
from mcq_robust.core.types import STATUSES
from mcq_robust.diagnostics.cells import BIASED, CellFinding
from mcq_robust.diagnostics.findings import Findings
from mcq_robust.reports.document import ABSENT, Section, Table
from mcq_robust.reports.sections import position_figures
from mcq_robust.reports.wording import Names, band, interval, number, p_value, points
from mcq_robust.solvers.registry import reshuffles
from mcq_robust.stats.pull import prefix_size
from mcq_robust.stats.verdict import MOST_UNANSWERED, OTHER_LEVEL, PREFIX_LEVEL


def section(findings: Findings, names: Names) -> Section:
    cells = [cell for cell in findings.cells if cell.key.condition.n]
    tables = [_statuses(findings.cells, names)] if findings.cells else []
    if not cells:
        return Section(tables=tables)
    models = dict.fromkeys(cell.key.model for cell in cells)
    sentences = [" ".join(_meaning([cell for cell in cells if cell.key.model == model], names)) for model in models]
    if (tested := sum(cell.holm_p is not None for cell in cells)) > 1:
        holding = sum(cell.bias_holds for cell in cells)
        sentences.append(
            f"{tested} cells were tested. "
            f"After Holm's correction, {holding or 'none'} of them show{'s' * (holding < 2)} a position bias."
        )
    if findings.gates:
        sentences = []  # the gate's own words stand: a fixed-sample verdict is not valid where a gate chose to stop
    return Section(
        sentences, position_figures.figures(cells, names), [*_tables(cells, names, bool(findings.gates)), *tables]
    )


def _strength(cell: CellFinding) -> tuple[int, float]:
    return -BIASED.index(cell.place.verdict or ""), cell.place.excess or 0.0


def _meaning(cells: Sequence[CellFinding], names: Names) -> Iterator[str]:
    yield f"{names.model(cells[0].key.model)}:"
    drops = [cell for cell in cells if cell.drop.value is not None and not cell.key.condition.filler]
    if drops:
        last = max(drops, key=lambda cell: (cell.key.condition.n, cell.drop.value))
        first = min(
            (cell for cell in cells if cell.key.but(n=last.key.condition.n) == last.key),
            key=lambda cell: cell.key.condition.n,
        )
        where = f" ({condition})" if (condition := names.condition(last.key)) else ""
        has_fallen = last.drop.is_above(0) and (first.accuracy.value or 0) > (last.accuracy.value or 0)
        start, end = (f"{number(cell.accuracy.value)} at N={cell.key.condition.n}" for cell in (first, last))
        yield f"Accuracy {'falls' if has_fallen else 'goes'} from {start} to {end}{where}."
    yield from _position_meaning(cells, names)
    holding = sorted((cell for cell in cells if cell.bias_holds), key=lambda cell: -cell.key.condition.n)
    for cell in [cell for cell in holding if cell.label][:1]:
        yield f"With shuffled labels ({names.cell(cell.key, 'labels')}) it likes {_liking(cell)}."
    if heats := [cell for cell in cells if cell.without_gold and cell.without_gold.holm_p <= PREFIX_LEVEL]:
        yield f"In lists without the right answer it favours the start ({names.cell(heats[0].key)})."
    # Of one cell, chosen without a look at this figure, so that it needs no correction.
    if holding and holding[0].pull_shift.is_above(0):
        shift = interval(holding[0].pull_shift, "+.2f")
        yield f"Its pull is stronger on harder items ({names.cell(holding[0].key)}: {shift})."
    if open_cells := [
        cell for cell in cells if cell.place.unanswered_could_change_verdict and cell.place.verdict != "inconclusive"
    ]:
        yield (
            f"Its unanswered replies could change the verdict in {counted(len(open_cells), 'cell')} (first: "
            f"{names.cell(open_cells[0].key)})."
        )
    yield from _parser_check(cells, names)


def _parser_check(cells: Sequence[CellFinding], names: Names) -> Iterator[str]:
    changed = [(cell, cell.plain_replies) for cell in cells if cell.plain_replies and cell.plain_replies.differs]
    if not changed:
        return
    cell, plain = min(changed, key=lambda entry: (entry[1].verdict == "inconclusive", -entry[0].key.condition.n))
    others = f", and in {counted(len(changed) - 1, 'other cell')}" if len(changed) > 1 else ""
    cause = "They are too few to confirm it" if plain.verdict == "inconclusive" else "The others may have been misread"
    yield (
        f"The verdict changes if only the {counted(plain.replies, 'plainest reply', 'plainest replies')} are counted: "
        f"from {cell.place.verdict} to {plain.verdict} ({names.cell(cell.key)}){others}. {cause}: read some in the "
        "report, or use --answer-format json."
    )


def _liking(cell: CellFinding) -> str:
    place, label = cell.place.verdict, cell.label and cell.label.verdict
    if place in BIASED and label in BIASED:
        return "both certain places and certain labels"
    if place in BIASED:
        return "certain places" + ", and no liking for a label is seen" * (label == "tracking")
    return "certain labels" + ", and no liking for a place is seen" * (place == "tracking")


def _position_meaning(cells: Sequence[CellFinding], names: Names) -> Iterator[str]:
    flagged = [cell for cell in cells if cell.place.verdict in BIASED]
    if holding := [cell for cell in flagged if cell.bias_holds]:
        worst = max(holding, key=_strength)
        place, where = worst.place, names.cell(worst.key)
        if place.verdict == "biased":
            is_reading = place.p_values["fifths"] <= OTHER_LEVEL
            how = (
                "its accuracy depends on where the right answer stands"
                if is_reading
                else "its errors favour some other part of the list"
            )
            yield f"No prefix collapse is shown, but {how} ({where})."
            return
        k = prefix_size(place.list_size)
        opening = (
            "It shows prefix collapse"
            if place.verdict == "collapse"
            else "It leans to early options, short of a collapse"
        )
        start = "the first option" if k == 1 else f"the first {k} options"
        calls = " in its single calls" if reshuffles(worst.key.solver) else ""
        yield (
            f"{opening}: {place.errors_in_prefix:.0%} of its errors{calls} go to {start} of {place.list_size} "
            f"({where})."
        )
        return
    unread = [cell for cell in cells if cell.unanswered > MOST_UNANSWERED * (cell.trials - cell.statuses["failed"])]
    unclear = [cell for cell in cells if cell.place.verdict == "inconclusive" and cell not in unread]
    tracking = [cell for cell in cells if cell.place.verdict == "tracking"]
    if len(tracking) == len(cells):
        yield "No prefix collapse: it does not fall back on early options."
    elif tracking:
        yield f"A prefix collapse is ruled out in {len(tracking)} of {len(cells)} cells."
    if flagged:
        yield (
            f"{counted(len(flagged), 'cell')} hint{'s' * (len(flagged) == 1)} at a bias, which may be chance among so "
            "many cells."
        )
    if unread:
        yield f"In {len(unread)} of {counted(len(cells), 'cell')}, too many replies gave no answer for a verdict."
    if unclear:
        yield f"In {len(unclear)} of {counted(len(cells), 'cell')}, there are too few trials for a verdict."


def _start(cell: CellFinding, names: Names) -> list[str]:
    return [names.model(cell.key.model), names.condition(cell.key) or ABSENT, str(cell.key.condition.n or ABSENT)]


def _tables(cells: Sequence[CellFinding], names: Names, is_gated: bool) -> Iterator[Table]:
    start = ["Model", "Condition", "N"]
    yield Table(
        "results",
        "Accuracy and verdict",
        [
            *start,
            "Accuracy [95%]",
            "Chance",
            "Competence",
            "Drop from smallest N",
            "ΔPFI10",
            "KS",
            "Entropy",
            "Pull",
            "Verdict",
            "Holm p",
        ],
        [
            [
                *(
                    *_start(cell, names),
                    interval(cell.accuracy),
                    number(cell.chance, ".2g"),
                    number(cell.competence.value),
                    points(cell.drop),
                ),
                *(
                    number(cell.place.delta_pfi10.value, "+.2f"),
                    number(cell.place.ks.value),
                    number(cell.place.entropy.value),
                ),
                *(number(cell.place.pull.value, "+.2f"), cell.place.verdict or ABSENT, p_value(cell.holm_p)),
            ]
            for cell in cells
        ],
        text_columns=2,
        terminal=(1, 2, 3, 7, 8, 9, 10, *([] if is_gated else [11])),
        note="Accuracy is over all trials that got a reply. The drop is paired, in points. "
        "Pull is 0 for a model that is blind to "
        "position, and 1 when every error goes to the first tenth of the list."
        + " A gate stopped this run, so its own decision stands, and the verdicts here only describe."
        * is_gated,
    )
    views = [(cell, "place", cell.place) for cell in cells] + [
        (cell, "label", cell.label) for cell in cells if cell.label
    ]
    yield Table(
        "positions",
        "Position diagnostics",
        [
            *start,
            "By",
            "Mean position",
            "ΔPFI10",
            "KS",
            "KS if blind",
            "Entropy",
            "Entropy if blind",
            "Pull",
            "RStd",
            "Verdict",
        ],
        [
            [
                *(*_start(cell, names), by if view.list_size == cell.key.condition.n else f"{by} of {view.list_size}"),
                *(
                    number(view.mean_position.value, ".1f"),
                    interval(view.delta_pfi10, "+.2f"),
                    number(view.ks.value, ".3f"),
                    band(view.ks_null),
                ),
                *(
                    number(view.entropy.value, ".3f"),
                    band(view.entropy_null),
                    interval(view.pull, "+.2f"),
                    number(view.rstd, ".3f"),
                    view.verdict or ABSENT,
                ),
            ]
            for cell, by, view in views
        ],
        text_columns=2,
        note='"If blind" is the 95% band of a position-blind model with the same errors. '
        "For solvers that reshuffle, these are "
        "of the single calls that showed the right answer.",
    )
    if heats := [(cell, cell.without_gold) for cell in cells if cell.without_gold]:
        rows = [
            [
                *_start(cell, names),
                str(each.list_size),
                f"{each.calls:,}",
                interval(each.pull, "+.2f"),
                p_value(each.p_value),
            ]
            for cell, each in heats
        ]
        yield Table(
            "heats",
            "Calls without the right answer, against uniform",
            [*start, "Options", "Calls", "Pull", "p"],
            rows,
            2,
        )
    if levels := sorted({level.level for cell in cells for level in cell.by_level}):
        rows = []
        for cell in cells:
            own = {
                level.level: f"{number(level.accuracy.value)} / {number(level.pull.value, '+.2f')}"
                for level in cell.by_level
            }
            rows.append(
                [*_start(cell, names), *(own.get(level, ABSENT) for level in levels), interval(cell.pull_shift, "+.2f")]
            )
        columns = [*start, *(f"Level {level}" for level in levels), "Pull, harder less easier"]
        yield Table("levels", "Accuracy / pull by difficulty level", columns, rows, 2)


def _statuses(cells: Sequence[CellFinding], names: Names) -> Table:
    shown = [status for status in STATUSES if status == "answered" or any(cell.statuses[status] for cell in cells)]
    rows = [
        [
            *_start(cell, names),
            f"{cell.trials:,}",
            *(f"{cell.statuses[status]:,}" for status in shown),
            interval(cell.accuracy),
            interval(cell.accuracy_answered),
        ]
        for cell in cells
    ]
    is_worth_showing = len(shown) > 1 and len(cells) <= 40
    return Table(
        "statuses",
        "What came of each trial",
        ["Model", "Condition", "N", "Trials", *shown, "Accuracy", "Among the answered"],
        rows,
        text_columns=2,
        terminal=tuple(range(1, 4 + len(shown))) if is_worth_showing else (),
        note="The answered trials are a selected subset, so their accuracy can flatter a model.",
    )
