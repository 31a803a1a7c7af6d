"""What a reader must know before quoting a model's effective options, and what to do about it."""

import math
from collections.abc import Iterator

from mcq_robust.diagnostics.effective.findings import EFFECTIVE_OPTIONS, EffectiveOptions
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.ranking.origins import find_source
from mcq_robust.reports.document import NextStep
from mcq_robust.reports.percentages import percent
from mcq_robust.results.findings import Findings

_NOTABLE_SHARE_NOT_ASKED = 0.02
_STEP_OF_THE_SEARCH = 1.25
"""`--n auto` does not try N that are closer together than about this ratio."""


def find_doubts(entry: EffectiveOptions) -> list[str]:
    """Return the caveats on one value of effective options."""
    doubts = list(_prompts_not_asked(entry))
    if entry.value is None:
        return doubts
    if entry.steep_between:
        doubts.append(_describe_steep_fall(entry))
    if entry.recovers_at:
        rates = [f"{percent(point.success_rate.value)} at N={point.n}" for point in entry.curve]
        doubts.append(
            f"Its effective options mark only its first fall, and it recovers at N={entry.recovers_at}. Its success "
            f"rate is {', '.join(rates)}."
        )
    if entry.key.condition.absent and (after := entry.first_point_below):
        first = entry.curve[0]
        doubts.append(
            "Its effective options also count the lists that lack the right answer (--absent), where any pick is a "
            f"failure. With those, it succeeds in {percent(first.success_rate.value)} at N={first.n} and "
            f"{percent(after.success_rate.value)} at N={after.n}."
        )
    return doubts


def _prompts_not_asked(entry: EffectiveOptions) -> Iterator[str]:
    """Yield a sentence if prompts that could not be asked raise the effective options, and one if they lower them."""
    first = entry.curve[0]
    if first.not_asked >= _NOTABLE_SHARE_NOT_ASKED:
        effect = "may be too high" if entry.has_value else "have no value"
        yield (
            f"At N={first.n}, {percent(first.not_asked)} of its prompts were too long or were turned down. That lowers "
            f"the level from which a fall is measured, so its effective options {effect}."
        )
    after = entry.first_point_below
    if after and after.not_asked >= _NOTABLE_SHARE_NOT_ASKED:
        yield (
            f"Its effective options count as failures the {percent(after.not_asked)} of prompts at N={after.n} that "
            "were too long or were turned down."
        )


def _describe_steep_fall(entry: EffectiveOptions) -> str:
    """Return the sentence that says between which two N a steep fall lies."""
    assert entry.steep_between
    before, after = entry.steep_between
    remedy = (
        "`--n auto` searches for the place." if _is_for_the_search(entry) else "Add an N between them to find where."
    )
    return (
        f"It falls steeply between N={before} and N={after}, and no N between them was "
        f"{'given all the trials' if entry.searched else 'asked'}. Its effective options may lie anywhere between the "
        f"two, even outside their interval. {remedy}"
    )


def _is_for_the_search(entry: EffectiveOptions) -> bool:
    """Return whether `--n auto` would place a steep fall better. It can step over one from which a model recovers."""
    assert entry.steep_between
    before, after = entry.steep_between
    return not entry.searched and not entry.recovers_at and after > _STEP_OF_THE_SEARCH * before


def next_steps(entry: EffectiveOptions, findings: Findings) -> list[NextStep]:
    """Return the step that finds where a steep fall lies, or that sends failed calls again, if either is needed."""
    run, key = find_source(findings, entry.key.but(n=entry.smallest_n))
    commands = NextCommands(run)
    if entry.status == "failed_at_smallest_n":
        purpose = f"Remove the cause of the errors at N={entry.smallest_n}, and then send those calls again."
        return [NextStep(purpose, commands.again(retry_errors=True))]
    if not entry.steep_between:
        return []
    if entry not in findings.get(EFFECTIVE_OPTIONS):
        return [NextStep("To find where it falls on each task, run `scale` on those tasks with `--n auto`.")]

    before, after = entry.steep_between
    counts: list[int] | list[str] = ["auto"]
    purpose = "Find where it falls: `--n auto` searches for that N."
    if not _is_for_the_search(entry):
        counts = sorted({entry.smallest_n, before, round(math.sqrt(before * after)), after})
        purpose = "To place the fall more exactly, add an N between the two."
    condition = key.condition
    command = commands.measure("scale", key, n=counts, absent=condition.absent, labels=[condition.labels])
    return [NextStep(purpose, command)]


def search_doubts(entry: EffectiveOptions | None) -> list[str]:
    """Return a sentence if `--n auto` stopped at a fall, and so left out the lists where a bias is likeliest."""
    if entry is None or not entry.searched or entry.status == "more_than_largest_n":
        return []
    return [f"--n auto stopped at N={entry.largest_n}, so this verdict says nothing of longer lists."]
