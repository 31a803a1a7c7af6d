"""The one or two sentences with which a model's card says what its verdict means, and from which N."""

from mcq_robust.core.text import counted
from mcq_robust.diagnostics.position import verdicts
from mcq_robust.diagnostics.position.series import Series
from mcq_robust.diagnostics.position.verdicts import SHOWN_BIASES, patterns_beyond_prefix, verdict_of
from mcq_robust.diagnostics.position.wording import SettingNames, describe_sag, describe_strongest_test, list_sizes
from mcq_robust.results.cells import BIASED, CellFinding
from mcq_robust.stats.verdict import COLLAPSE_EXCESS, COLLAPSE_PULL, PREFIX_LEVEL

_WHAT_EACH_PATTERN_SHOWS = {
    "unread": "it is less accurate when the right answer is in {part}",
    "region": "its wrong choices crowd into {part}",
    "offset": "its wrong choices follow the position of the right answer",
}


def summarize(series: Series, names: SettingNames) -> str:
    """Return the sentences that explain a model's verdict on position bias, from its results over N."""
    cell = series.deciding_cell
    where = names.cell(cell.key)
    match series.verdict:
        case verdicts.NO_BIAS:
            cleared = series.cells_with(verdicts.NO_BIAS)
            return (
                f"At {list_sizes(cleared)}{names.aside(cell.key)}, no test finds that its choices depend on position. "
                f"{_describe_ruled_out(cleared)}"
            )
        case verdicts.ACCURACY_FALLS:
            return (
                f"It is less accurate at {where} than at N={series.ends[0].key.condition.n}, but no test finds a "
                f"position bias there. {_describe_ruled_out([cell])}"
            )
        case verdicts.AT_CHANCE if cell.competence.is_below(0):
            return f"At {where}, it does worse than guessing, although no position bias was found."
        case verdicts.AT_CHANCE:
            return (
                f"At {where}, it may be no better than guessing. No position bias was found, but that says little: "
                "a model that guesses has none."
            )
        case verdicts.POSSIBLE_BIAS:
            return f"At {where}, one test suggests a bias. This report makes many tests, so that may be chance."
        case verdicts.TOO_FEW_ANSWERS:
            return f"At {where}, too many trials gave no usable answer, so a position bias cannot be judged."
        case verdicts.TOO_FEW_TRIALS:
            return f"At {where}, {counted(cell.trials, 'trial')} can neither show a position bias nor rule one out."
        case verdicts.NOT_TESTED:
            return (
                f"At {where}, only its final choices are known. Its solver reshuffles the options between calls, "
                "which hides any bias of those calls."
            )
    return _summarize_bias(series, names)


def _describe_ruled_out(cleared: list[CellFinding]) -> str:
    """Return a sentence on the biases that are ruled out in all of these cells, in which none was found."""
    fallback = "that it often falls back on the first options"
    sags = [cell.place.sag_ruled_out for cell in cleared if cell.place.sag_ruled_out]
    if len(sags) < len(cleared):
        return f"The trials rule out {fallback}, but are too few to rule out a sag in its accuracy."
    return f"The trials rule out two faults: {fallback}, and that {describe_sag(max(sags))}."


def _summarize_bias(series: Series, names: SettingNames) -> str:
    """Say at which N the bias is shown and what it is, and then what is known of the next smaller N."""
    affected = series.cells_with(series.verdict)
    first = affected[0]
    first_n = first.key.condition.n
    from_there_on = [cell for cell in series.main_cells if cell.key.condition.n >= first_n]
    if len(affected) > 1 and len(affected) == len(from_there_on):
        extent = f"From N={first_n} on"
    else:
        extent = f"At {list_sizes(affected)}"
    bias = _describe_bias(series)
    sentences = [
        f"{extent}{names.aside(first.key)}, {bias}.",
        _name_the_part(series),
        _mention_smaller_lean(series),
        _describe_shorter_lists(series, first_n),
        _describe_other_biases(series, first_n),
    ]
    return " ".join(filter(None, sentences))


def _describe_bias(series: Series) -> str:
    """Return a clause that describes, in plain words, the position or label bias that the verdict names."""
    verdict = series.verdict
    cell = series.deciding_cell
    affected = series.cells_with(verdict)
    if verdict == verdicts.COLLAPSE:
        return "it often falls back on an option at the start of the list instead of the right one"
    if verdict == verdicts.EARLY_BIAS:
        return f"its wrong choices favour the start of the list, but {_explain_mildness(affected)}"
    if verdict == verdicts.LABEL_BIAS:
        return "its choices depend on the number or letter that an option carries, wherever the option stands"
    patterns = patterns_beyond_prefix(cell.place)
    if patterns:
        part = patterns[0].name if len(affected) == 1 else "one part of the list"
        return _WHAT_EACH_PATTERN_SHOWS[patterns[0].kind].format(part=part)
    return describe_strongest_test(cell.place)


def _explain_mildness(cells: list[CellFinding]) -> str:
    """Return a clause that names the limit of a collapse which these cells with a mild bias do not reach."""
    weak = f"only weakly (a pull under {COLLAPSE_PULL:g})"
    seldom = f"this affects under {COLLAPSE_EXCESS:.0%} of all its answers"
    are_weak = [(cell.place.pull.value or 0) < COLLAPSE_PULL for cell in cells]
    if all(are_weak):
        return weak
    if not any(are_weak):
        return seldom
    return f"{weak}, or {seldom}"


def _name_the_part(series: Series) -> str:
    """Name the part of the list that a bias by position concerns, if the bias shows at several N."""
    cell = series.deciding_cell
    patterns = patterns_beyond_prefix(cell.place)
    if series.verdict != verdicts.POSITION_BIAS or not patterns or patterns[0].kind == "offset":
        return ""
    if len(series.cells_with(series.verdict)) == 1:
        return ""
    return f"At N={cell.key.condition.n}, that part is {patterns[0].name}."


def _mention_smaller_lean(series: Series) -> str:
    """Say that wrong choices also favour the start of the list, if they do and the main bias is in another place."""
    place = series.deciding_cell.place
    if place.verdict != "biased" or place.p_values["prefix"] > PREFIX_LEVEL:
        return ""
    main = place.patterns[0]
    if main.kind == "region" and 1 in main.members:
        return ""
    return "Its wrong choices also favour the start of the list, but that bias is smaller."


def _name_other_bias(cells: list[CellFinding]) -> str:
    """Return the subject of a sentence on the bias in these cells, which is not the one that the verdict names."""
    is_milder = all(verdict_of(cell) == verdicts.EARLY_BIAS for cell in cells)
    return "A milder bias" if is_milder else "Another kind of position bias"


def _describe_shorter_lists(series: Series, first_n: int) -> str:
    """Say what is known below the first N of a bias, so that its start is not placed more exactly than was tested."""
    shorter = [cell for cell in series.cells if cell.key.condition.n < first_n]
    if not shorter:
        return "No shorter list was tested."
    if any(verdict_of(cell) in SHOWN_BIASES for cell in shorter):
        return ""  # The next sentence names those biases.
    previous = shorter[-1]
    if verdict_of(previous) == verdicts.NO_BIAS:
        return f"At N={previous.key.condition.n}, no bias was found."
    if verdict_of(previous) == verdicts.POSSIBLE_BIAS:
        return f"At N={previous.key.condition.n}, a bias is possible."
    return f"At N={previous.key.condition.n}, there are too few answers to tell."


def _describe_other_biases(series: Series, first_n: int) -> str:
    """Name the smaller and larger N at which another bias is shown, so that the card does not seem to clear them."""
    shorter = [cell for cell in series.cells if cell.key.condition.n < first_n and verdict_of(cell) in SHOWN_BIASES]
    longer = []
    for cell in series.cells:
        if cell.key.condition.n > first_n and cell.bias_holds and verdict_of(cell) != series.verdict:
            longer.append(cell)
    others = [*shorter, *longer]
    if not others:
        return ""
    return f"{_name_other_bias(others)} {'also shows' if shorter else 'shows'} at {list_sizes(others)}."


def describe_labels(cell: CellFinding) -> str:
    """Return a clause on whether a biased cell with shuffled labels follows positions, labels or both."""
    by_place = cell.place.verdict
    by_label = cell.label.verdict if cell.label else None
    if by_place in BIASED and by_label in BIASED:
        return "it favours both certain positions and certain labels"
    if by_place in BIASED:
        other = "no bias for a label was found" if by_label == "tracking" else "a bias for labels is undecided"
        return f"it favours certain positions, and {other}"
    other = "no bias for a position was found" if by_place == "tracking" else "a bias for positions is undecided"
    return f"it favours certain labels, and {other}"
