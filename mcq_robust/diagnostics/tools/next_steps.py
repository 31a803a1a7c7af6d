"""What to do about the verdict on a model's card."""

from collections.abc import Iterator

from mcq_robust.config.experiment import AUTO
from mcq_robust.core.text import counted
from mcq_robust.diagnostics.common_advice import try_system_prompt
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.tools import verdicts
from mcq_robust.diagnostics.tools.findings import ToolCount, ToolFinding
from mcq_robust.diagnostics.tools.no_fit import false_picks_by_n
from mcq_robust.diagnostics.tools.verdicts import first_shown_fall, hidden_failure, verdict_of
from mcq_robust.diagnostics.tools.wording import margin_text
from mcq_robust.reports.document import NextStep
from mcq_robust.reports.wording import listed
from mcq_robust.results.findings import Findings

_CALL_NO_TOOL = "Call a tool only if it does what the user asks. Otherwise call no tool."
_SHORT_LIST = 4
_WIDE_GAP = 2


def next_steps(finding: ToolFinding, findings: Findings) -> list[NextStep]:
    """Return the steps for one model, the most useful first."""
    commands = NextCommands(findings)
    verdict = verdict_of(finding)
    if verdict == verdicts.GUESSES:
        return list(_check_the_setup(finding, commands))

    steps: list[NextStep] = []
    if verdict == verdicts.UNDECIDED:
        steps += _decide(finding, commands)
    if verdict == verdicts.ONE_COUNT:
        n = finding.largest_n
        other = 2 if 2 < n <= _SHORT_LIST else _SHORT_LIST
        purpose = f"Test {other} tools as well, to have something to compare with."
        steps.append(NextStep(purpose, commands.again(n=sorted([other, n]))))
    picks_falsely = any(rate.is_above(finding.margin) for rate in false_picks_by_n(finding.key, findings).values())
    models = findings.design.models if findings.design else findings.source_models
    baselines = {model.label for model in models if model.provider == "baseline"}
    if picks_falsely and finding.key.model in baselines:
        steps.append(NextStep("A baseline follows no instructions, so test a language model too (--model)."))
    elif picks_falsely:
        purpose = "With the right tool taken out, it may still call one. See whether a system prompt stops that."
        steps.append(try_system_prompt(purpose, _CALL_NO_TOOL, findings))
    # The longest list of a search has all the user's tools, or as many as the provider takes.
    fall = finding.rejected_pilot.count if finding.rejected_pilot else first_shown_fall(finding)
    failure = hidden_failure(fall, finding) if fall else None
    if fall and failure and failure.kind == "bad_arguments":  # `cure` goes by the success rate, and would see no loss.
        purpose = (
            f"If you need {fall.n} tools, check each call's arguments before you run it, as a Chooser's "
            "`arguments_fit` does. If they are cut off, raise --max-tokens."
        )
        steps.insert(0, NextStep(purpose))
    elif fall:
        purpose = (
            f"If you need {fall.n} tools, run the command `cure`. It tries other ways of asking, such as showing a few "
            "tools at a time."
        )
        command = commands.measure("cure", finding.key.but(n=fall.n), absent=finding.key.condition.absent)
        cure = NextStep(purpose, command)
        if _mostly_misses_the_right_tool(fall, finding):
            steps.insert(0, cure)
        else:
            steps.append(cure)
    steps += _rewrite_descriptions(finding, commands)
    steps += _narrow_down(finding, findings, commands)
    if fall:
        steps += _decide(finding, commands)
    if verdict == verdicts.HOLDS and not finding.key.condition.absent:
        purpose = "Test whether it also calls no tool when none fits."
        steps.append(NextStep(purpose, commands.again(absent=0.2, out=f"{commands.folder}-absent")))
    return steps


def _narrow_down(finding: ToolFinding, findings: Findings, commands: NextCommands) -> Iterator[NextStep]:
    """Yield the search for a limit that lies in a wide gap, or a second test of the limit that a search found."""
    beyond = finding.first_beyond
    if beyond is None or findings.design is None:
        return
    fewest = finding.counts[0].n
    if finding.searched and finding.largest_n > fewest:
        purpose = f"Confirm {finding.largest_n} tools on newly drawn lists."
        seed = findings.design.experiment.seed + 1
        out = f"{commands.folder}-confirmed"
        yield NextStep(purpose, commands.again(n=[fewest, finding.largest_n], seed=seed, out=out))
    elif not finding.searched and beyond is first_shown_fall(finding) and beyond.n >= _WIDE_GAP * finding.largest_n:
        purpose = f"The limit lies between {finding.largest_n} and {beyond.n} tools. Let the run search for it."
        absent = finding.key.condition.absent
        yield NextStep(purpose, commands.measure("scale", finding.key, n=[AUTO], absent=absent, margin=finding.margin))


def _mostly_misses_the_right_tool(count: ToolCount, finding: ToolFinding) -> bool:
    """Return whether most failures with this many tools are in trials whose list held the right tool."""
    share_with_right_tool = 1 - (finding.key.condition.absent or 0)
    misses = share_with_right_tool * (1 - (count.accuracy.value or 0))
    failures = 1 - (count.success_rate.value or 0)
    return misses > failures / 2


def _check_the_setup(finding: ToolFinding, commands: NextCommands) -> Iterator[NextStep]:
    """Yield the steps for a model that may be guessing."""
    key = finding.key.but(n=finding.counts[0].n)
    purpose = "Check that it understood the task: read one request, and some of its replies."
    yield NextStep(purpose, commands.measure("scale", key, dry_run=True))
    if key.condition.answer_by == "tool":
        purpose = "If it cannot call tools, list them in the prompt and have it answer with a number."
        yield NextStep(purpose, commands.measure("scale", key, answer_by=["number"]))


def _decide(finding: ToolFinding, commands: NextCommands) -> Iterator[NextStep]:
    """Yield advice on how to settle whether the next larger number of tools is safe, if that is undecided."""
    trials = finding.trials_to_decide
    beyond = finding.first_beyond
    if beyond is None or beyond is first_shown_fall(finding):
        return
    if trials is None:
        yield NextStep(f"Finish the run, so that {beyond.n} tools can be compared with fewer.", commands.again())
        return
    question = f"whether {beyond.n} tools cost more than {margin_text(finding.margin)}"
    purpose = f"About {trials:,} trials should show {question}."
    if trials > finding.queries:
        queries = counted(finding.queries, "query", "queries")
        purpose = (
            f"About {trials:,} trials on different queries should show {question}. You have {queries}, so add more "
            "first: repeating them may not be enough."
        )
    yield NextStep(purpose, commands.again(trials=trials))


def _rewrite_descriptions(finding: ToolFinding, commands: NextCommands) -> Iterator[NextStep]:
    """Yield advice to rewrite the descriptions of tools that are mixed up, and to measure the effect."""
    pairs = [pair for pair in finding.confusions if pair.is_beyond_chance]
    if finding.magnets:
        tools = listed((f"`{tool.text}`" for tool in finding.magnets), 3)
        advice = f"Calls that are meant for other tools go to {tools}. Make each such description more specific."
    elif pairs:
        advice = f"Say in the descriptions of `{pairs[0].called}` and `{pairs[0].wanted}` what sets them apart."
    else:
        return
    new_folder = f"{commands.folder}-rewritten"
    yield NextStep(f"{advice} Then measure again in a new folder.", commands.again(out=new_folder))
    if commands.folder:
        purpose = "After that, see whether the new descriptions helped."
        yield NextStep(purpose, commands.stored("compare", commands.folder, new_folder))
