"""Puts together one card for each model: the headline of `pad`."""

from collections.abc import Iterator, Sequence

from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.padding import verdicts
from mcq_robust.diagnostics.padding.next_steps import next_steps
from mcq_robust.diagnostics.padding.summaries import (
    length_rests_on_extra_padding,
    only_guessing_explains_count,
    summarize,
)
from mcq_robust.diagnostics.padding.verdicts import TONES, Case, severity
from mcq_robust.diagnostics.padding.wording import CaseNames, describe_control, describe_curve, name_length
from mcq_robust.reports.document import Card, Fact
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.same_items import name_set_aside
from mcq_robust.reports.wording import change_and_interval, in_points, listed
from mcq_robust.stats.verdict import MAX_UNANSWERED_SHARE


def make_card(cases: Sequence[Case], names: CaseNames, commands: NextCommands) -> Card:
    """Return the report's card on whether prompt length or option count hurts a model.

    `cases` has its result for each long list. The card quotes the worst, at the largest N that has it.
    """
    compared = [case for case in cases if case.short_list] or cases
    quoted = max(compared, key=lambda case: (severity(case.verdict), case.n))
    key = quoted.finding.key
    setting = names.setting(key)
    return Card(
        model=key.model,
        tone=TONES[quoted.verdict],
        verdict=quoted.verdict,
        summary=summarize(quoted) + (f" This is for {setting}." if setting else ""),
        facts=[*_control_facts(quoted), *_extra_padding_facts(quoted)],
        doubts=[*_other_verdicts(quoted, compared, names), *_limits_of_verdict(quoted), *_lost_trials(quoted)],
        next_steps=next_steps(quoted, commands),
    )


def _control_facts(case: Case) -> Iterator[Fact]:
    """Yield the change in accuracy from a longer prompt alone, and then from more options at that length.

    Both need the control: the short list, padded to the long one's length. Without it, only accuracies are given.
    """
    finding = case.finding
    short, padded, long = case.accuracies
    if finding.control is None:
        accuracies = {finding.small_n: short, case.n: long} if finding.small_n else {case.n: long}
        values = ", ".join(f"{percent(accuracy.value)} at N={n}" for n, accuracy in accuracies.items())
        chances = " and ".join(percent(1 / n) for n in accuracies)
        yield Fact("Accuracy with no padding", values, f"chance is {chances}")
        return
    label = f"Step 1: {finding.small_n} options, padded to the length of a {case.n}-option prompt"
    remark = f"the padding is {describe_control(finding.control)}"
    yield _step_fact(label, short, padded, finding.length_part, [remark])
    remarks = []
    if only_guessing_explains_count(finding):
        remarks.append(f"after allowing for lucky guesses, {_describe_change(finding.count_beyond_guessing)}")
    yield _step_fact(f"Step 2: from that padded prompt to {case.n} options", padded, long, finding.count_part, remarks)


def _step_fact(label: str, before: Estimate, after: Estimate, change: Estimate, remarks: Sequence[str] = ()) -> Fact:
    """Return two accuracies, beside the paired change between them and any remarks."""
    if change.value is None:
        return Fact(label, "not known, for lack of replies", "; ".join(remarks))
    reference = "; ".join([_describe_change(change), *remarks])
    return Fact(label, f"accuracy {percent(before.value)} → {percent(after.value)}", reference)


def _describe_change(change: Estimate) -> str:
    """Return a change in accuracy with its interval, as in "-2.8 points, 95% interval -10.0 to +4.4"."""
    return ", ".join(change_and_interval(change))


def _extra_padding_facts(case: Case) -> Iterator[Fact]:
    """Yield what the longest extra padding does, and what the most harmful filler does."""
    finding = case.finding
    if finding.curve:
        longest = finding.curve[-1]
        label = f"Separate check: {case.n} options plus {name_length(longest.length, longest.unit)} of padding"
        remarks = []
        if case.harmful_fillers:
            remarks.append(f"padding with {listed(case.harmful_fillers)} is not counted here")
        if not case.long_list.accuracy.is_above(1 / case.n):
            remarks.append("it may already be guessing without the padding, so this cannot show harm")
        if longest.too_long:
            remarks.append(f"{percent(longest.too_long)} of the prompts could not be asked")
        yield _step_fact(label, case.long_list.accuracy, longest.accuracy, longest.accuracy_change, remarks)
    harmful = [effect for effect in finding.fillers if effect.filler in case.harmful_fillers]
    if harmful:
        worst = min(harmful, key=lambda effect: effect.accuracy_change.value or 0)
        reference = f"the other fillers: {in_points(finding.pooled)}"
        yield Fact(f"Extra padding with {worst.filler}", in_points(worst.accuracy_change), reference)


def _other_verdicts(quoted: Case, cases: Sequence[Case], names: CaseNames) -> Iterator[str]:
    """Name the model's other lists and conditions in which the verdict differs."""
    others = [f'"{case.verdict}" ({names.cell(case.finding.key)})' for case in cases if case.verdict != quoted.verdict]
    if others:
        yield f"In its other tests, the verdict is {listed(others)}."


def _limits_of_verdict(case: Case) -> Iterator[str]:
    """Yield caveats on the verdict about length and option count, such as other causes that would fit too."""
    finding = case.finding
    if finding.count_effect == "hurts":
        yield (
            "A longer list is more likely to hold a wrong option that looks right, so this fall alone does not show "
            "that the model loses track of the list. --rematch tests that."
        )
    control = finding.control
    if control and finding.length_effect == "hurts" and len(control.fillers) == 1:
        yield "The padded control used one kind of text. Another kind may give a different result."
    if case.long_list.bias_holds:
        yield f"A separate test shows that with {case.n} options its choices depend on their position."
    if length_rests_on_extra_padding(finding):
        yield f"Harm from length is shown only for prompts that are longer than the plain one with {case.n} options."
        if len(finding.fillers) == 1:
            yield "Only one filler was tried, so the cause may be its content rather than its length."
    elif finding.conclusion not in ("length", "both") and any(point.hurts for point in finding.curve):
        yield f"{describe_curve(finding)} The cause may be the padding's length or its content."
    if case.verdict == verdicts.FILLER_CONTENT and not any(arm.reported_length for arm in finding.arms):
        yield (
            f"The model reports no token counts. In its own tokens, {listed(case.harmful_fillers)} may be longer than "
            "the other fillers, so length may still be the cause."
        )
    if case.harmful_fillers and case.verdict != verdicts.FILLER_CONTENT:
        yield f"Padding with {listed(case.harmful_fillers)} also costs more accuracy than other text that is as long."


def _lost_trials(case: Case) -> Iterator[str]:
    """Say where many trials were not asked, or got no usable answer."""
    shares = {f"at N={case.n}": case.long_list.share_not_asked}
    if case.finding.control:
        shares["in the padded control"] = case.finding.control.too_long
    lost = [f"{percent(share)} {where}" for where, share in shares.items() if share]
    if lost:
        yield f"Prompts that were too long or ended in an error are left out of these figures: {listed(lost)}."
    if case.items_set_aside:
        set_aside = name_set_aside(case.items_set_aside)
        yield f"A question counts only if it was asked, and got a reply, with both lists. So {set_aside}."
    long_list = case.long_list
    if long_list.unanswered > MAX_UNANSWERED_SHARE * long_list.trials:
        yield f"At N={case.n}, {long_list.unanswered:,} of {long_list.trials:,} trials gave no usable answer."
