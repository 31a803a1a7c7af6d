"""The part of the methods that says how the replies were analysed.

It knows an analysis only by its key in summary.json or in the experiment file, neither of which ever changes.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from mcq_robust.core.text import counted
from mcq_robust.core.types import RERUN, SEMANTIC, SURFACE
from mcq_robust.perturbations.similarity import LEXICAL
from mcq_robust.reports import references
from mcq_robust.reports.wording import FILLER_PLACES, listed
from mcq_robust.results.cells import FAMILY_LEVEL
from mcq_robust.results.findings import Findings
from mcq_robust.solvers.registry import solver_named
from mcq_robust.stats import verdict
from mcq_robust.stats.e_processes import ACCURACY_GAP
from mcq_robust.stats.effective_options import KEPT_SHARE, RESAMPLES
from mcq_robust.stats.sequential import WEAK_ACCURACY, WEAK_TRIALS

_HOLM = f"Holm's correction ({references.HOLM.citation})"


def join_all(words: Iterable[str]) -> str:
    """Return the distinct words as "a, b and c". None is left out, since a methods paragraph must be complete."""
    distinct = list(dict.fromkeys(filter(None, words)))
    return listed(distinct, len(distinct))


def describe_analyses(findings: Findings) -> Iterator[str]:
    """Yield the sentences on each analysis that the findings hold."""
    for describe in (
        _accuracy,
        _effective_options,
        _position_tests,
        _gate,
        _precision,
        _padding,
        _rematch,
        _cure,
        _tools,
        _ranking,
        _trend,
        _comparison,
        _perturbations,
        _stability,
        _gap,
    ):
        yield from describe(findings)


def _setting(findings: Findings, name: str) -> Any:
    """Return what stands under an analysis's key in the experiment file, or None if the run did not ask for it."""
    return findings.design.experiment.analyses.get(name) if findings.design else None


def _accuracy(findings: Findings) -> Iterator[str]:
    """Yield the definition of accuracy, and of the intervals."""
    if any(key.condition.n for key in findings.keys):
        yield (
            "Accuracy is the share of right answers among the trials that got a reply. A reply with no usable answer "
            "counts as wrong, and a request that the server turned down is left out."
        )
    if not findings.keys:
        return
    yield (
        "We give 95% intervals, and do not count trials of the same question as independent. For a share, such "
        f"as accuracy, we used Wilson's interval ({references.WILSON.citation}) with the effective sample size "
        f"({references.EFFECTIVE_SAMPLE_SIZE.citation})."
    )
    if any(read.groups for design in findings.designs for read in design.provenance):
        yield (
            "Where the sentences come in groups, the trials of one group share their options. So we also computed the "
            "interval of each share and each change with the groups as units, by leaving out one group at a time "
            "(the jackknife), and we give the wider of the two intervals."
        )
    if _has_paired_changes(findings):
        yield (
            "For the change between two results on the same questions, we used a t interval with a cluster-robust "
            "standard error. So that the interval never has zero width, we computed the standard error as if one "
            "more question had got better and one more had got worse. This does not alter the change itself."
        )


def _has_paired_changes(findings: Findings) -> bool:
    """Return whether the report compares two shares on the same questions. The agent gap has its own interval."""
    if findings.get_by_name("gap") and not any(key.condition.n for key in findings.keys):
        return False
    return len(findings.keys) > 1 or any(cell.rematch for cell in findings.cells)


def _effective_options(findings: Findings) -> Iterator[str]:
    """Yield the definition of effective options, of their interval, and of the ranks by them."""
    entries = findings.get_by_name("effective_options")
    if not entries:
        return
    yield (
        f"A model's effective options are the N at which its competence first falls below {KEPT_SHARE:.0%} of that at "
        "the smallest N. Competence is the success rate, rescaled so that guessing is 0 and always being right is 1. "
        "In the success rate, a request that the server turned down counts as a failure. We used only the questions "
        "that were asked at every N, and interpolated linearly in log N. We give no value unless the success rate at "
        "the smallest N is shown to be above chance."
    )
    yield (
        f"The interval is a percentile bootstrap with {RESAMPLES:,} resamples of the questions, the same at every N, "
        "widened to match Student's t for small samples. Its lower end was computed with one more question that is "
        "right only at the smallest N, and its upper end with one that is always right. To allow for a bend in "
        "the curve between two N, the upper end was interpolated linearly in N, and the lower end linearly in 1/N if "
        "it fell between the two smallest N."
    )
    on_tools = {entry.key.dataset for entry in findings.get_by_name("tools")}  # They have a search of their own.
    if any(entry.searched and entry.key.dataset not in on_tools for entry in entries):
        yield (
            "The N were chosen for each model by a search. It doubled N in small pilot samples, fitted a falling "
            "curve to the results, and added trials until an N on each side of the crossing had all its trials. Only "
            "such full cells entered the results."
        )
    if any(entry.rank for entry in entries) and not findings.get_by_name("trend"):
        yield "One model ranks above another in effective options only if their intervals do not overlap."


def _position_tests(findings: Findings) -> Iterator[str]:
    """Yield how position bias was tested with a fixed number of trials."""
    tested = [cell for cell in findings.cells if cell.holm_p is not None]
    if not tested or findings.has_stopped_early:
        return
    # Only `cure` sets `half`. Its report says nothing of position unless there is a bias.
    if any(cell.key.condition.half for cell in tested) and not any(cell.bias_holds for cell in tested):
        return
    yield (
        "We made two tests for position bias. The first is an exact one-sided test of whether wrong choices fall in "
        "the first tenth of the list more often than by chance. The second looks for three other biases: wrong choices "
        "that favour other positions, wrong choices that depend on the right answer's position, and accuracy that "
        "depends on that position, which includes a sag in the middle of the list, after its start or before its end. "
        "It combines them by a weighted Bonferroni correction."
    )
    yield "We took the smaller of the two tests' p-values, and doubled it."
    rule = f"We report a bias if this p-value is at most {2 * verdict.PREFIX_LEVEL:g}"
    if len(tested) > 1:
        rule += f" before, and at most {FAMILY_LEVEL:g} after, {_HOLM} for the {len(tested):,} cells that were tested"
    yield f"{rule}."
    if any(cell.label for cell in tested):
        yield (
            "Where the labels were shuffled, we tested them in the same way as the positions, and doubled the smaller "
            "of the two p-values."
        )
    if findings.design:
        solvers = [cell.key.solver for cell in tested]
        if reshuffling := join_all(solver for solver in solvers if solver_named(solver).reshuffles):
            yield f"For {reshuffling}, these tests are of the single calls, and not of the final choice."
    if findings.command == "diagnose":
        yield "These tests assume that the options were in random order."


def _gate(findings: Findings) -> Iterator[str]:
    """Yield how the sequential gate decided."""
    settings = _setting(findings, "gate")
    if settings is None:
        return
    yield (
        "Position bias and accuracy were tested sequentially, after every trial. The tests were e-processes: measures "
        "of evidence that can be checked at any time without more false alarms. The run stopped when one test failed, "
        "when all had passed, or at its maximum number of trials. The intervals are not corrected for this stopping."
    )
    yield (
        "The rule for failing on position had two parts. First, a lower accuracy in one part of the list failed as "
        "soon as it was statistically significant, whatever its size. Second, extra wrong choices in one part failed "
        f"if they were significant and many. Many means at least {verdict.COLLAPSE_PULL:.0%} of the wrong choices that "
        f"chance would put elsewhere, and also at least {verdict.COLLAPSE_EXCESS:.0%} of all answers."
    )
    yield (
        "To pass, four large biases had to be ruled out. The first is that one tenth or one half of the list attracts "
        f"that many extra wrong choices. The second is that accuracy differs by {100 * ACCURACY_GAP:.0f} points or "
        "more between two halves of the list, such as the first and the second, or the middle and the two ends. The "
        "third is that accuracy in one tenth of the list is at most 10% of the accuracy in the rest. For a model with "
        f"an accuracy under {WEAK_ACCURACY:.0%} after {WEAK_TRIALS} trials, that test was of halves. The fourth is "
        f"that accuracy is at least {100 * ACCURACY_GAP:.0f} points higher in the first fifth, in the last fifth, or "
        "in the two outer tenths together, than in the rest of the list."
    )
    minimum = settings.get("min_accuracy")
    baseline = "chance" if minimum is None else f"chance and above {100 * minimum:g}%"
    max_unanswered = settings.get("max_unanswered")
    if max_unanswered is None:
        max_unanswered = verdict.MAX_UNANSWERED_SHARE
    yield (
        f"The tests also had to show an accuracy above {baseline}, and at most {100 * max_unanswered:g}% of the trials "
        "could have no usable answer."
    )


def _precision(findings: Findings) -> Iterator[str]:
    """Yield the rule by which cells were stopped."""
    if precision := _setting(findings, "precision"):
        yield (
            "Trials were added to a cell in stages, until the interval of its accuracy had a half-width of at most "
            f"{100 * precision:g} points and its verdict was settled, or until it reached its limit of trials."
        )


def _padding(findings: Findings) -> Iterator[str]:
    """Yield how prompts were padded, and how the padded trials were compared."""
    padded = [cell.key.condition for cell in findings.cells if cell.key.condition.filler]
    if not padded or not findings.design:
        return
    if fixed := [condition for condition in padded if not condition.like_n]:
        fillers = join_all(condition.filler or "" for condition in fixed)
        lengths = join_all(f"{condition.length:,} {_name_unit(condition.unit)}" for condition in fixed)
        sides = " or ".join(dict.fromkeys(FILLER_PLACES[condition.side or "front"] for condition in fixed))
        yield f"To test the effect of length, we added {lengths} of filler text ({fillers}) {sides} the options."
    controls = []
    for condition in padded:
        if condition.like_n:
            padding = f"{condition.length:,} {_name_unit(condition.unit)} of {condition.filler}"
            controls.append(f"{condition.n} options to the length of a {condition.like_n}-option prompt ({padding})")
    if controls:
        yield f"To tell length from the number of options, a control padded the prompts of {join_all(controls)}."
        yield "The effect of the number of options includes that of having more wrong options that look right."
    yield (
        "Padded trials were paired with unpadded trials that had the same options in the same order. The smallest "
        f"loss of accuracy that counted as an effect was {100 * findings.design.experiment.margin:g} points."
    )


def _name_unit(unit: str | None) -> str:
    """Return "characters", or the tokens of a vocabulary, as in "o200k_base tokens"."""
    return "characters" if unit == "characters" else f"{unit} tokens"


def _rematch(findings: Findings) -> Iterator[str]:
    """Yield the methods sentence on asking each error again among four options, if the run did that."""
    if any(cell.rematch for cell in findings.cells):
        yield (
            "Each question that was missed in a list of more than four options was asked again with four: the right "
            "one, the one that the model chose (if it chose one), and others from the same list."
        )
    if any(cell.rematch and cell.rematch.includes_sampling_noise for cell in findings.cells):
        yield (
            "Where the replies were not known to be deterministic, the accuracy that this attributes to the long list "
            "includes sampling noise."
        )


def _cure(findings: Findings) -> Iterator[str]:
    """Yield how a way of asking was chosen and then confirmed."""
    if findings.design and _setting(findings, "cure") is not None:
        yield (
            "The ways of asking were compared by successive halving on one half of the items. Of those within "
            f"{100 * findings.design.experiment.margin:g} points of the best, the one with the fewest tokens was "
            "selected."
        )
    if findings.get_by_name("cure"):
        yield (
            "It was then compared with the plain prompt on items of the other half, which played no part in the "
            "choice. The rule was to recommend it only if the interval of its paired gain lay above zero. In that "
            "gain, a request that the server turned down counted as a failure."
        )


def _tools(findings: Findings) -> Iterator[str]:
    """Yield how the largest safe number of tools was found."""
    if findings.design and any(len(entry.counts) > 1 for entry in findings.get_by_name("tools")):
        yield (
            "The options were tools. Each number of tools was compared with the smallest on paired trials, by the "
            "success rate, which counts a request that the server turned down as a failure. The margin for a loss was "
            f"{100 * findings.design.experiment.margin:g} points. A number of tools was accepted if a one-sided 95% "
            "bound ruled out a loss that large. We give the largest number up to which every tested one was accepted."
        )
        if any(entry.searched for entry in findings.get_by_name("tools")):
            yield (
                "The numbers of tools were chosen for each model by bisection, which tried the largest number first. "
                "Each began with a small pilot sample, and got no more trials if that showed a loss beyond the margin."
            )
        pilots = [entry.rejected_pilot for entry in findings.get_by_name("tools") if entry.rejected_pilot]
        if counts := sorted({pilot.count.n for pilot in pilots}):
            yield f"A result with {listed(map(str, counts))} tools that is in no table rests on such a pilot alone."
        if any(cell.absent for cell in findings.cells):
            yield "The success rate includes the trials with no right tool, where calling a tool counts as a failure."
        if any(len(count.failures) > 1 for entry in findings.get_by_name("tools") for count in entry.counts):
            yield (
                "A kind of failure that became rarer with more tools got no credit, and a number of tools was not "
                "accepted if one kind rose significantly, and by more than the margin, on its own trials."
            )


def _ranking(findings: Findings) -> Iterator[str]:
    """Yield how the models were ranked."""
    rankings = findings.get_by_name("ranking")
    if findings.simulated and any(cell.key.model not in findings.simulated for cell in findings.cells):
        rankings = findings.get_by_name("ranking_of_real_models")
    if rankings and not findings.get_by_name("trend"):
        yield (
            f"Models were ranked by paired t tests on the trials that both replied to, with {_HOLM} at level "
            f"{FAMILY_LEVEL:g} over the pairs at each N."
        )
    if any(len(ranking.datasets) > 1 for ranking in rankings):
        yield "A mean over datasets gives each dataset the same weight, and takes their items as independent."


def _trend(findings: Findings) -> Iterator[str]:
    """Yield the methods sentences on how versions (builds) of a model were compared in order, if they were."""
    if findings.get_by_name("trend"):
        yield (
            "The builds were taken in the order given. A bias was said to appear at the first build in which it stayed "
            "significant after that correction. A build counted as less accurate than the first if a paired "
            f"t test found a fall, with {_HOLM} at level {FAMILY_LEVEL:g} over all these comparisons."
        )


def _comparison(findings: Findings) -> Iterator[str]:
    """Yield how two runs were compared."""
    if not findings.compared:
        return
    # Each cell is listed once for each run.
    correction = f", with {_HOLM} over the cells" if len(findings.compared) > 2 else ""
    yield (
        "The two runs were compared on the trials that they share. Changes in accuracy were tested by paired t "
        f"tests{correction}."
    )
    comparisons = findings.get_by_name("comparisons")
    limits = comparisons[0].limits if comparisons else None
    if limits is None:
        return
    margin = limits.fall_to_rule_out
    fall = "any fall"
    if limits.tolerance:
        fall = f"a fall of more than {100 * limits.tolerance:g} points (the tolerance)"
    yield (
        f"To pass the gate, a one-sided 95% confidence bound had to rule out a fall of {100 * margin:g} points (the "
        f"margin). The rule for failing was that {fall} fails if its one-sided p-value is at most {limits.level:g}, "
        "after a Bonferroni correction if there are several tests. This is stricter than the level of "
        f"{FAMILY_LEVEL:g} at which a change is reported, so that two equally good runs seldom fail."
    )
    if any(key.condition.n for key in findings.compared):
        yield "A pass also required that no new or larger position bias was found."


def _perturbations(findings: Findings) -> Iterator[str]:
    """Yield which perturbations were applied, and which models wrote and judged them."""
    operators = [cell.key.condition.perturbation or "" for cell in findings.cells]
    asked = [cell.key.condition.perturbation or "" for cell in findings.cells if cell.trials]
    if names := join_all(operator for operator in asked if operator != RERUN):
        yield f"Questions were also asked in perturbed forms ({names}), each paired with its original."
    unused = join_all(operator for operator in operators if operator not in (RERUN, *asked))
    if unused and not findings.work_left:
        yield f"We could not test {unused}, which gave no changed question to ask."
    if RERUN in asked:
        yield "The unchanged questions were asked a second time, to measure how much answers vary by themselves."
    generators = join_all(cell.key.condition.generator or "" for cell in findings.cells)
    if generators and findings.design:
        judges = join_all(judge.label for judge in findings.design.in_role("judge"))
        checked = f", and checked for meaning by {judges}" if judges else ""
        yield f"Rewrites were made by {generators}{checked}."


def _stability(findings: Findings) -> Iterator[str]:
    """Yield how a chatbot's answers were compared, and the targets that they had to meet."""
    entries = findings.get_by_name("stability")
    if not entries:
        return
    settings = entries[0].settings
    method = entries[0].similarity
    if method == LEXICAL.name:
        method = "the overlap of their character n-grams"
    yield (
        f"The metrics are adapted from a public set of tests for chatbots ({references.PERTURBATION_SUITE.citation}). "
        f"The similarity of two answers was measured by {method}. Two answers counted as the same if their similarity "
        f"was at least {settings.semantic_threshold:g}."
    )
    if settings.noise_margin is not None:
        yield f"The targets came from the model's own results on a rerun, with a margin of {settings.noise_margin:g}."
    else:
        yield (
            f"The targets were a mean similarity of {settings.consistency_target:g}, the same answer in "
            f"{100 * settings.stability_target:g}% of pairs, the same decision on whether to refuse in "
            f"{100 * settings.refusal_target:g}%, and, where right answers were given, a loss of accuracy of at most "
            f"{100 * settings.max_degradation:g} points."
        )


def _gap(findings: Findings) -> Iterator[str]:
    """Yield how the gap between semantic and surface perturbations was measured."""
    for gap in findings.get_by_name("gap"):
        used = [rate.operator for rate in gap.operators]
        semantic = join_all(operator for operator in used if operator in SEMANTIC) or "none"
        surface = join_all(operator for operator in used if operator in SURFACE) or "none"
        yield (
            f"We measured how much more often rewordings ({semantic}) change the answer than surface edits "
            f"({surface}), adapting a study of agents ({references.AGENT_GAP.citation}). We did so over all edits, and "
            "within ten groups of edits of similar size."
        )
        yield from _rewordings(gap, findings)
        yield f"Answers were compared {'as exact text' if gap.settings.answers == 'exact' else 'by their value'}."
        # The stored name can end in a remark on whom the interval describes.
        method, _, remark = gap.interval_method.partition(",")
        yield f"The gap's 95% interval comes from a {method} ({gap.settings.draws:,} draws)."
        if remark:
            yield "It describes only the models that were tested."
        if gap.settings.held_out:
            yield f"The pooled gap leaves out {join_all(gap.settings.held_out)}."
        if columns := join_all(split.column for split in gap.within_benchmarks):
            yield (
                f"Within each dataset, we compared the gap between kinds of question (by {columns}), with a bootstrap "
                "over questions and Holm's correction."
            )
        if gap.capability.difference.value is not None:
            yield (
                f"We compared agents with an accuracy of at least {100 * gap.settings.capable_from:g}% on the "
                f"tractable datasets ({join_all(gap.capability.tractable)}) with all the others."
            )


def _rewordings(gap: Any, findings: Findings) -> Iterator[str]:
    """Yield how many rewordings were tried for the gap, what became of them, and whether a judge checked them."""
    panel = gap.whole_panel
    if {cell.generator for cell in gap.cells} == {"rules"}:
        yield "Fixed word lists made the rewordings."
    if panel.unchanged:
        yield f"Of {panel.rewordings:,} attempts to reword, {panel.unchanged:,} changed no text and were dropped."
    yield f"Answers could be compared after rewording for {counted(panel.reworded_questions, 'different question')}."
    if findings.design and not findings.design.in_role("judge"):
        yield "No judge model checked the meaning of the rewordings."
    if panel.surface_judged:
        yield "A judge model also checked the meaning of the surface edits."
    if panel.rejected or panel.surface_rejected:
        fate = "counted as a changed answer" if gap.settings.count_rejected else "was left out"
        yield f"Any edit that was rejected for changing the meaning {fate}."
