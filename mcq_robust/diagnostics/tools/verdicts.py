"""The verdict on each number of tools, and on a model over all of them."""

from mcq_robust.diagnostics.tools.findings import ToolCount, ToolFinding
from mcq_robust.diagnostics.tools.margin import is_shown_beyond
from mcq_robust.reports.document import Tone
from mcq_robust.results.failure_kinds import FailureChange

GUESSES = "May be guessing the tool"
FALLS = "Success falls with more tools"
ONE_KIND_RISES = "One kind of failure rises with more tools"
UNDECIDED = "More tools may lower success"
ONE_COUNT = "Only one number of tools tested"
HOLDS = "Success holds with more tools"
TONES: dict[str, Tone] = {
    GUESSES: "bad",
    FALLS: "bad",
    ONE_KIND_RISES: "bad",
    UNDECIDED: "unknown",
    ONE_COUNT: "unknown",
    HOLDS: "good",
}
"""The tone of each verdict on a model, the worst first."""

FEWEST = "Fewest tools tested"
WITHIN = "Within the margin"
BEYOND = "Falls beyond the margin"
KIND_BEYOND = "One kind of failure rises beyond the margin"
OPEN = "May fall beyond the margin"
COUNT_TONES: dict[str, Tone] = {GUESSES: "bad", BEYOND: "bad", KIND_BEYOND: "bad", OPEN: "unknown", WITHIN: "good"}


def verdict_of(finding: ToolFinding) -> str:
    """Return the verdict on whether a model's success rate holds up as it is offered more tools."""
    if not finding.beats_chance:
        return GUESSES
    if len(finding.counts) == 1:
        return ONE_COUNT
    if fall := first_shown_fall(finding):
        return FALLS if verdict_of_count(fall, finding) == BEYOND else ONE_KIND_RISES
    return UNDECIDED if finding.first_beyond else HOLDS


def verdict_of_count(count: ToolCount, finding: ToolFinding) -> str:
    """Return whether the success rate with this many tools is within the margin of that with the fewest.

    A model that may be guessing is never said to be within it.
    """
    if count is finding.counts[0]:
        return FEWEST if finding.beats_chance else GUESSES
    if count.is_within_margin:
        return WITHIN if finding.beats_chance else GUESSES
    if count.change.is_below(-finding.margin):
        return BEYOND
    return KIND_BEYOND if is_shown_beyond(count.change, count.failures, finding.margin) else OPEN


def first_shown_fall(finding: ToolFinding) -> ToolCount | None:
    """Return the smallest N that is shown to cost more than the margin, in all or in one kind of failure."""
    for count in finding.counts:
        if verdict_of_count(count, finding) in (BEYOND, KIND_BEYOND):
            return count
    return finding.rejected_pilot.count if finding.rejected_pilot else None


def hidden_failure(count: ToolCount, finding: ToolFinding) -> FailureChange | None:
    """Return the kind of failure that rules out this many tools, where the success rate alone would not show why."""
    verdict = verdict_of_count(count, finding)
    if verdict == KIND_BEYOND:
        return max(count.failures, key=lambda failure: failure.rise.low or 0.0)
    if verdict != OPEN:
        return None
    counted_kinds = [failure for failure in count.failures if failure.kind != "bad_arguments"]
    rising = [failure for failure in count.failures if failure.seems_beyond(finding.margin)]
    if len(counted_kinds) == 1:  # The success rate shows all of this one kind.
        rising = [failure for failure in rising if failure not in counted_kinds]
    if count.change_without_gains != count.change:
        rising = rising or [failure for failure in counted_kinds if failure.after > failure.before]
    return max(rising, key=lambda failure: failure.after - failure.before, default=None)
