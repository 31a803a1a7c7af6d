"""What padding did, and the conclusion on length against option count."""

from collections.abc import Sequence
from functools import partial

from matplotlib.figure import Figure as Canvas

from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.findings import Findings
from mcq_robust.diagnostics.padding import Arm, PaddingFinding
from mcq_robust.reports import drawing
from mcq_robust.reports.document import Figure, Section, Table
from mcq_robust.reports.wording import Names, in_points, interval, p_value, points

_CONCLUSIONS = {
    "length": "The prompt's length costs accuracy.",
    "option count": "The number of options costs accuracy.",
    "both": "Both the prompt's length and the number of options cost accuracy.",
    "neither": "Between these two N, neither the prompt's length nor the number of options costs {}.",
    "not enough data": "More trials are needed to tell length from option count.",
}


def section(findings: Findings, names: Names) -> Section:
    found = findings.padding
    if not found:
        return Section()
    start = ["Model", "Condition"]
    arms = [
        [
            f"{names.model(each.key.model)}, {names.cell(each.key)}",
            _arm_name(arm, each),
            points(arm.accuracy_change),
            interval(arm.pull_change, "+.2f"),
        ]
        for each in found
        for arm in each.arms
    ]
    fillers = [
        [
            names.model(each.key.model),
            names.cell(each.key),
            effect.filler,
            points(effect.accuracy_change),
            points(effect.against_others),
            p_value(effect.holm_p),
        ]
        for each in found
        for effect in each.fillers
    ]
    splits = [
        [
            names.model(each.key.model),
            names.cell(each.key),
            each.conclusion,
            *map(points, (each.length_part, each.count_part, each.pooled, each.front_minus_back)),
        ]
        for each in found
    ]
    tables = [
        Table(
            "padding",
            "Each padded arm against the unpadded one",
            ["Cell", "Padding", "Accuracy, points", "Pull"],
            arms,
            2,
            terminal=(1, 2, 3),
        ),
        Table(
            "fillers",
            "Each filler, in points",
            [*start, "Filler", "Against none", "Against the others", "Holm p"],
            fillers,
            3,
        ),
        Table(
            "length-or-count",
            "Length or option count, in points",
            [*start, "Conclusion", "From length", "From count", "Arms pooled", "Front less back"],
            splits,
            3,
        ),
    ]
    caption = (
        "The paired change in accuracy from each padding, with 95% intervals, and the two parts of the drop from the "
        "small N."
    )
    height = sum(0.9 + len(rows) * (0.2 + 0.08 * len(series)) for rows, series in _panels(found, names).values())
    figure = Figure("padding", caption, (drawing.WIDTH, height + 0.7), partial(_forests, found, names))
    return Section([_meaning(each, names) for each in found], [figure], [table for table in tables if table.rows])


def _arm_name(arm: Arm, finding: PaddingFinding) -> str:
    length = f" {arm.length}" if len({each.length for each in finding.arms}) > 1 else ""
    return f"{arm.filler} {arm.side}{length}"


def _meaning(finding: PaddingFinding, names: Names) -> str:
    parts = [f"{names.model(finding.key.model)} ({names.cell(finding.key)}):"]
    if finding.pooled.value is not None:
        verb = "hurts: it changes" if finding.pooled.is_below(0) else "changes"
        parts.append(f"Padding at this N {verb} accuracy by {in_points(finding.pooled)}.")
    if finding.front_minus_back.value is not None:
        parts.append(f"Front less back is {in_points(finding.front_minus_back)}.")
    for odd in (effect for effect in finding.fillers if effect.stands_out):
        parts.append(f"{odd.filler} stands out from the other fillers, at {in_points(odd.accuracy_change)}.")
    if not finding.small_n:
        return " ".join(parts)
    length = in_points(finding.length_part) + ", over all ordinary arms," * finding.length_is_pooled
    parts.append(
        f"From N={finding.small_n}, length accounts for {length} and option count for {in_points(finding.count_part)}."
    )
    margin = f"{100 * finding.margin:g} points"
    for name, effect in (("length", finding.length_effect), ("option count", finding.count_effect)):
        if effect != "hurts" and finding.conclusion in ("length", "option count"):
            parts.append(f"A cost of {margin} from {name} is {'ruled out' if effect == 'none' else 'not ruled out'}.")
    return " ".join([*parts, f"Conclusion: {finding.conclusion}. {_CONCLUSIONS[finding.conclusion].format(margin)}"])


def _panels(
    found: Sequence[PaddingFinding], names: Names
) -> dict[str, tuple[list[str], dict[str, Sequence[Estimate]]]]:
    panels: dict[str, tuple[list[str], dict[str, Sequence[Estimate]]]] = {}
    for each in found:
        rows = {_arm_name(arm, each): arm.accuracy_change for arm in each.arms}
        if each.small_n:
            rows |= {"part from length": each.length_part, "part from option count": each.count_part}
        panels.setdefault(names.cell(each.key), (list(rows), {}))[1][names.model(each.key.model)] = list(rows.values())
    return panels


def _forests(found: Sequence[PaddingFinding], names: Names, canvas: Canvas) -> None:
    panels = _panels(found, names)
    for axes, (name, (rows, series)) in zip(
        drawing.panels(canvas, len(panels), 1, share_y=False, share_x=True), panels.items(), strict=True
    ):
        axes.axvspan(
            -100 * found[0].margin, 100 * found[0].margin, color="#eeeeee", zorder=0, label="margin of no effect"
        )
        drawing.forest(axes, rows, series)
        drawing.title(axes, name, width=80)
    canvas.supxlabel("Change in accuracy, points")
    drawing.legend(canvas)
