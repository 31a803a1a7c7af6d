"""What to do about the verdict on a model's card."""

from collections.abc import Iterator

from mcq_robust.config.experiment import NONE
from mcq_robust.diagnostics.common_advice import CHECK_THE_TASK, RETRY_ERRORS
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.padding import verdicts
from mcq_robust.diagnostics.padding.options import CONTROL_N
from mcq_robust.diagnostics.padding.summaries import length_rests_on_extra_padding
from mcq_robust.diagnostics.padding.verdicts import Case
from mcq_robust.diagnostics.padding.wording import name_length, name_margin
from mcq_robust.reports.document import NextStep

_FILLER_DRAWS = 5
"""With this many texts, a result speaks of a kind of filler."""
_LONGER_LIST = 20
"""The list that is advised to a user who tried only lists as short as the control's."""
_FRACTIONS_OF_LENGTH = (8, 4, 2, 1)
_WHAT_REMATCH_DOES = (
    "The option --rematch asks each failed question again with four options, which include the right one and the one "
    "that the model chose. Its report replaces this one, of which the folder keeps a copy."
)


def next_steps(case: Case, commands: NextCommands) -> list[NextStep]:
    """Return the steps for one case, the most useful first."""
    finding = case.finding
    if case.verdict == verdicts.NOT_ASKED:
        return [_get_replies(case, commands)]
    if case.verdict == verdicts.TOO_INACCURATE:
        command = commands.measure("scale", finding.key, n=finding.small_n, dry_run=True)
        return [NextStep(CHECK_THE_TASK, command)]

    steps = [*_act_on_causes(case, commands), *_decide_open_causes(case, commands)]
    if length_rests_on_extra_padding(finding):
        steps.append(_find_the_limit(case, commands))
    if any(effect.draws == 1 and effect.filler in case.harmful_fillers for effect in finding.fillers):
        purpose = "Only one text of each filler was tried. Try several, to see whether that kind of text does harm."
        steps.append(NextStep(purpose, commands.again(filler_draws=_FILLER_DRAWS)))
    return steps


def _act_on_causes(case: Case, commands: NextCommands) -> Iterator[NextStep]:
    """Yield the steps for a fall from the short list to the long one whose cause is shown."""
    finding = case.finding
    if (
        finding.count_effect == "hurts"
        and case.long_list.rematch is None
        and commands.can_ask_sublists(finding.key.dataset)
    ):
        purpose = f"See whether the long list or a tempting wrong option causes the errors. {_WHAT_REMATCH_DOES}"
        yield NextStep(purpose, commands.rematch(finding.key))
    cure = commands.measure("cure", finding.key, n=case.n)
    if finding.length_effect == "hurts":
        yield NextStep(
            "Shorten the prompt, or run the command `cure`, which tries showing fewer options at once.", cure
        )
    elif finding.count_effect == "hurts":
        yield NextStep("To look for a fix, run the command `cure`. It tries other ways of asking.", cure)


def _decide_open_causes(case: Case, commands: NextCommands) -> Iterator[NextStep]:
    """Yield the step that would decide a cause which is neither shown nor ruled out."""
    finding = case.finding
    if "unclear" not in (finding.length_effect, finding.count_effect):
        return
    if finding.trials_to_decide:
        purpose = (
            f"About {finding.trials_to_decide:,} trials should decide what is still open, unless the true fall is "
            f"very near {name_margin(finding)}. They need no extra padding."
        )
        command = commands.again(trials=finding.trials_to_decide, filler=[NONE], precision=None)
        yield NextStep(purpose, command)
    elif case.short_list is None or (finding.control and not finding.control_is_fair):
        n = case.n if case.n > CONTROL_N else _LONGER_LIST
        purpose = f"To find the cause, run `pad`. It pads {CONTROL_N} options to the length of a {n}-option prompt."
        yield NextStep(purpose, commands.measure("pad", finding.key, n=n))
    elif finding.control is None or finding.control_is_confounded:
        if commands.can_ask_sublists(finding.key.dataset):
            purpose = f"Look for the cause in a way that needs no padding. {_WHAT_REMATCH_DOES}"
            yield NextStep(purpose, commands.rematch(finding.key))
    else:
        yield NextStep("Finish the run. It has no pair of replies to compare yet.", commands.again())


def _find_the_limit(case: Case, commands: NextCommands) -> NextStep:
    """Return the step for extra padding that does harm: to stay under a known limit, or to look for one."""
    curve = case.finding.curve
    harmful = next(point for point in curve if point.length == (case.finding.breaks_at or curve[-1].length))
    if harmful is not curve[0]:
        length = name_length(harmful.length, harmful.unit)
        return NextStep(f"Keep any other text in the prompt well under {length}.")
    lengths = sorted({max(1, harmful.length // fraction) for fraction in _FRACTIONS_OF_LENGTH})
    option = "pad_chars" if harmful.unit == "characters" else "pad_tokens"
    return NextStep(
        "Find the length at which the harm starts, with shorter padding.", commands.again(**{option: lengths})
    )


def _get_replies(case: Case, commands: NextCommands) -> NextStep:
    """Return the remedy for long prompts that the server turned down."""
    statuses = case.long_list.statuses
    if statuses["error"] > statuses["too_long"]:
        return NextStep(RETRY_ERRORS, commands.again(retry_errors=True))
    purpose = "Try a shorter list, or serve the model with a longer context."
    return NextStep(purpose, commands.measure("pad", case.finding.key, n=max(CONTROL_N + 1, case.n // 2)))
