"""The sentences with which a model's card says what its verdict means."""

from mcq_robust.diagnostics.padding import verdicts
from mcq_robust.diagnostics.padding.result_types import PaddingFinding
from mcq_robust.diagnostics.padding.verdicts import Case
from mcq_robust.diagnostics.padding.wording import describe_curve, name_margin
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.wording import listed

_MORE_MAY_LOOK_RIGHT = "More options can hurt even a model that reads them all, since more of them may look right."
_CANNOT_TELL = "the effect of a longer prompt cannot be separated from that of more options"


def summarize(case: Case) -> str:
    """Return the sentences that explain whether prompt length or option count cost a model accuracy."""
    finding = case.finding
    match case.verdict:
        case verdicts.NOT_ASKED:
            return (
                f"Up to {percent(case.long_prompts_not_asked)} of the prompts as long as those with {case.n} options "
                f"were too long for the model or ended in an error. So {_CANNOT_TELL}."
            )
        case verdicts.TOO_INACCURATE:
            return (
                f"Even with {finding.small_n} options and no padding, it is not shown to be better than guessing. So "
                "it has little accuracy that a longer prompt or more options could cost."
            )
        case verdicts.FILLER_CONTENT:
            return (
                f"Padding with {listed(case.harmful_fillers)} costs more accuracy than other text that is as long. "
                f"{_describe_causes(case)}"
            )
    if length_rests_on_extra_padding(finding):
        return f"{_describe_causes(case)} {describe_curve(finding)}"
    return _describe_causes(case)


def length_rests_on_extra_padding(finding: PaddingFinding) -> bool:
    """Return whether length is blamed only for prompts that are longer than the long list's own."""
    return finding.conclusion in ("length", "both") and finding.length_effect != "hurts"


def _describe_causes(case: Case) -> str:
    """Return sentences on what length and option count each cost, or on why the run cannot tell them apart."""
    finding = case.finding
    lists = f"From {finding.small_n} to {case.n} options"
    if case.short_list is None:
        return f"No shorter list was padded to the length of {case.n} options, so length and options are not compared."
    if finding.control is None and finding.length_effect == "none":
        return f"{lists}, with no padding, accuracy falls by less than {name_margin(finding)}."
    if finding.control is None:
        return f"The padded control uses a harmful filler, so {_CANNOT_TELL}."
    if finding.control_is_confounded:
        return (
            f"The padded control does far worse than the real list of {case.n} options, which is as long. So its "
            f"padding does harm by itself, and {_CANNOT_TELL}."
        )
    if not finding.control_is_fair and finding.length_effect != "hurts":
        return (
            "The control had its padding at one end, which a model that reads only the other end would not notice. "
            f"So {_CANNOT_TELL}."
        )
    return _describe_effects(finding, lists)


def _describe_effects(finding: PaddingFinding, lists: str) -> str:
    """Say of the prompt's length, and of the number of options, whether its harm is shown, ruled out or open.

    `lists` opens a sentence, as in "From 4 to 100 options".
    """
    margin = name_margin(finding)
    length_hurts = (
        f"With {finding.small_n} options, accuracy falls when the prompt is padded to the length of a "
        f"{finding.key.condition.n}-option prompt."
    )
    count_hurts = f"{lists}, its accuracy falls even when the prompts are about equally long. {_MORE_MAY_LOOK_RIGHT}"
    count_is_small = f"a loss of {margin} or more from the added options is ruled out"
    if only_guessing_explains_count(finding):
        count_is_small += ", after allowing for lucky guesses among few options"
    match finding.length_effect, finding.count_effect:
        case "hurts", "hurts":
            return f"{length_hurts} At that same length, the added options lower it further. {_MORE_MAY_LOOK_RIGHT}"
        case "hurts", "none" if _control_may_be_guessing(finding):
            return (
                f"{length_hurts} With that padding it may already be guessing, so the run cannot show what more "
                "options would cost."
            )
        case "hurts", "none":
            return f"{length_hurts} At that same length, {count_is_small}."
        case "hurts", "unclear":
            return f"{length_hurts} It is not decided whether the added options cost accuracy as well."
        case "none", "hurts":
            return f"{count_hurts} With the padding text that was tried, a fall of {margin} from length is ruled out."
        case "unclear", "hurts":
            return f"{count_hurts} It is not decided whether the longer prompt costs accuracy as well."
        case "none", "none":
            return f"{lists}, the longer prompt costs less than {margin}. At that same length, {count_is_small}."
        case "none", "unclear":
            return f"{lists}, the longer prompt costs less than {margin}. What the added options cost is not decided."
        case "unclear", "none":
            return f"{lists}, {count_is_small}. What the longer prompt costs is not decided."
    return f"{lists}, these trials can neither show nor rule out a cost of {margin}, from length or from the options."


def _control_may_be_guessing(finding: PaddingFinding) -> bool:
    """Return whether the padded short list is answered no better than by chance, as far as the trials show."""
    if finding.control is None or finding.small_n is None:
        return False
    return not finding.control.accuracy.is_above(1 / finding.small_n)


def only_guessing_explains_count(finding: PaddingFinding) -> bool:
    """Return whether the option count is cleared only after allowing for lucky guesses among few options."""
    return finding.count_effect == "none" and not finding.count_part.is_above(-finding.margin)
