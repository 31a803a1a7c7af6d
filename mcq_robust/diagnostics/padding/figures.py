"""The figures on padding: the control between the two lists, accuracy by length, and the change from each padding."""

from collections.abc import Sequence
from functools import partial

from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.padding.verdicts import Case
from mcq_robust.diagnostics.padding.wording import (
    OPTION_COUNT_NOTE,
    PLACEMENTS,
    CaseNames,
    name_length,
    name_margin,
    name_unit,
)
from mcq_robust.reports import drawing
from mcq_robust.reports.document import Figure
from mcq_robust.reports.wording import listed

Panels = dict[str, list[Case]]
"""The cases of each panel, one for each model, under the panel's title."""
_MOST_PANEL_COLUMNS = 2
_MODEL_SPACING = 0.03
"""How far apart the points of two models stand, so that their intervals do not hide each other."""


def make_figures(cases: Sequence[Case], names: CaseNames) -> list[Figure]:
    """Return the figures for which there is data. The first is the main one."""
    models = list(dict.fromkeys(names.model(case.finding.key) for case in cases))
    legend_height = 0.3 + 0.2 * ((len(models) + 1) // 2)
    figures = []
    if panels := _group_into_panels([case for case in cases if case.finding.control], names):
        caption = (
            "From left to middle the prompt gets longer, with the same options: a fall there points to length. From "
            "middle to right it gets more options, at the same length: a fall there points to the number of options. "
            f"{OPTION_COUNT_NOTE} Bars are 95% intervals, and the three points of a line have the same questions."
        )
        left_out = [names.model(case.finding.key) for case in cases if case.short_list and not case.finding.control]
        if left_out:
            caption += f" A line is missing for {listed(dict.fromkeys(left_out))}, whose control has a harmful filler."
        size = drawing.grid_size(len(panels), _MOST_PANEL_COLUMNS, 3.3, legend_height)
        draw = partial(_draw_controls, panels, models, names)
        figures.append(Figure("length-or-count", caption, size, draw, is_main=True))
    if panels := _group_into_panels([case for case in cases if len(case.finding.curve) > 1], names):
        caption = (
            "Accuracy as more padding is added to the long list, with 95% intervals. Prompts that could not be asked "
            "are left out, and so is any filler that is worse than the others."
        )
        size = drawing.grid_size(len(panels), _MOST_PANEL_COLUMNS, 3.3, legend_height)
        figures.append(
            Figure("length", caption, size, partial(_draw_curves, panels, models, names), is_main=not figures)
        )
    if panels := _group_into_panels([case for case in cases if case.finding.arms], names):
        caption = (
            "The change in accuracy when extra padding is added to the long list, with 95% intervals. Left of the "
            f"dashed line is a fall. The grey band is a change of under {name_margin(cases[0].finding)}."
        )
        height = legend_height + 0.3
        for members in panels.values():
            height += 0.7 + len(members[0].finding.arms) * (0.2 + 0.08 * len(models))
        draw = partial(_draw_arms, panels, models, names)
        figures.append(Figure("padding", caption, (drawing.WIDTH, height), draw, is_main=not figures))
    return figures


def _group_into_panels(cases: Sequence[Case], names: CaseNames) -> Panels:
    """Group the cases that differ only in their model."""
    panels: Panels = {}
    for case in cases:
        panels.setdefault(names.cell(case.finding.key), []).append(case)
    return panels


def _draw_controls(panels: Panels, models: list[str], names: CaseNames, canvas: Canvas) -> None:
    """Draw each model's accuracy with the short list, in the padded control, and with the long list."""
    all_axes = drawing.panels(canvas, len(panels), _MOST_PANEL_COLUMNS)
    for axes, cases in zip(all_axes, panels.values(), strict=True):
        for case in cases:
            model = names.model(case.finding.key)
            index = models.index(model)
            shift = _MODEL_SPACING * (index - (len(models) - 1) / 2)
            places = [shift, 1 + shift, 2 + shift]
            drawing.with_intervals(axes, places, case.accuracies, label=drawing.label(model), **drawing.style(index))
        finding = cases[0].finding
        assert finding.control
        padding = name_length(finding.control.length, finding.control.unit)
        short_list = f"{finding.small_n} options"
        control = f"{short_list} and {padding}\nof padding (the control)"
        axes.set_xticks([0, 1, 2], [short_list, control, f"{cases[0].n} options"])
        axes.text(0.5, 1.05, "longer prompt →", ha="center", color=drawing.GREY)
        axes.text(1.5, 1.05, "more options →", ha="center", color=drawing.GREY)
        axes.set(xlim=(-0.3, 2.3), ylim=(0, 1.12))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        drawing.title(axes, names.setting(finding.key))
    canvas.supylabel("Accuracy")
    drawing.legend(canvas, 2)


def _draw_curves(panels: Panels, models: list[str], names: CaseNames, canvas: Canvas) -> None:
    """Draw each model's accuracy against the length of the extra padding, from none."""
    all_axes = drawing.panels(canvas, len(panels), _MOST_PANEL_COLUMNS)
    for axes, (title, cases) in zip(all_axes, panels.items(), strict=True):
        for case in cases:
            model = names.model(case.finding.key)
            lengths = [0, *(point.length for point in case.finding.curve)]
            accuracies = [case.long_list.accuracy, *(point.accuracy for point in case.finding.curve)]
            style = drawing.style(models.index(model))
            drawing.with_intervals(axes, lengths, accuracies, label=drawing.label(model), **style)
        axes.set(ylim=(0, 1.02), xlabel=f"Extra padding, in {name_unit(cases[0].finding.curve[0].unit)}")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        drawing.title(axes, title)
    canvas.supylabel("Accuracy")
    drawing.legend(canvas, 2)


def _draw_arms(panels: Panels, models: list[str], names: CaseNames, canvas: Canvas) -> None:
    """Draw a row for each filler, placement and length, with each model's change in accuracy."""
    all_axes = drawing.panels(canvas, len(panels), 1, share_y=False, share_x=True)
    for axes, (title, cases) in zip(all_axes, panels.items(), strict=True):
        changes = {names.model(case.finding.key): _changes_by_arm(case) for case in cases}
        rows = list(_changes_by_arm(cases[0]))
        series: dict[str, Sequence[Estimate]] = {}
        for model in models:  # Every panel has every model, so that a model keeps its colour.
            series[model] = [changes.get(model, {}).get(row, Estimate(None)) for row in rows]
        margin = 100 * cases[0].finding.margin
        axes.axvspan(-margin, margin, color="#eeeeee", zorder=0)
        drawing.forest(axes, rows, series)
        drawing.title(axes, title, width=80)
    canvas.supxlabel("Change in accuracy, points")
    drawing.legend(canvas)


def _changes_by_arm(case: Case) -> dict[str, Estimate]:
    """Return the change in accuracy from each extra padding, under a name that says what it was."""
    changes = {}
    for arm in case.finding.arms:
        changes[f"{arm.filler} {PLACEMENTS[arm.side]}, {name_length(arm.length, arm.unit)}"] = arm.accuracy_change
    return changes
