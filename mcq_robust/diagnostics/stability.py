"""Does a chatbot's answer survive a perturbed query?"""

import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct

from mcq_robust.core.experiment import Stability
from mcq_robust.core.hashing import shuffled
from mcq_robust.core.text import counted
from mcq_robust.core.types import REPLIED, RERUN, Estimate
from mcq_robust.diagnostics.gate import Check
from mcq_robust.language import replies
from mcq_robust.perturbations.similarity import LEXICAL, Similarity
from mcq_robust.stats import intervals

SEGMENTS = ("operator", "category", "lang")
NEARLY_ALL = 0.9
WORST_SHOWN = 10
_QUERIES_COMPARED = 40


@dataclass(frozen=True)
class Judging:
    similarity: Similarity = LEXICAL
    is_refusal: Callable[[str], bool] = replies.is_refusal


class Metrics(Struct, frozen=True):
    pairs: int
    consistency_score: Estimate
    semantic_stability: Estimate
    refusal_stability: Estimate
    accuracy_degradation: Estimate


class Segment(Struct, frozen=True):
    by: str
    name: str
    metrics: Metrics
    not_applied: int
    misses: list[str]
    """The metrics that miss their target."""


class StabilityFinding(Struct, frozen=True):
    model: str
    similarity: str
    metrics: Metrics
    noise_floor: Metrics
    segments: list[Segment]
    errors: int
    same_answer_share: float | None
    """Of pairs of different queries, the share that got the same answer."""
    refused_share: float
    worst: list[dict[str, Any]]
    checks: list[Check]
    settings: Stability


def holds_gold(answer: str, gold: str) -> bool:
    """Whether the gold answer stands in the reply as whole words. A single capital is not the article."""
    answer, gold = (" ".join(unicodedata.normalize("NFKC", text).split()) for text in (answer, gold.rstrip(". ")))
    pattern = rf"(?<![A-Za-zÀ-ɏ\d])(?<!\d[.,]){re.escape(gold)}(?![A-Za-zÀ-ɏ\d]|[.,]\d)"
    return bool(re.search(pattern, answer, re.IGNORECASE if len(gold) > 1 else re.NOFLAG))


def grade(answers: Sequence[str], golds: Sequence[str], similarity: Similarity, threshold: float) -> list[bool]:
    scores = similarity.scores(answers, golds)
    return [
        holds_gold(answer, gold) or score >= threshold
        for answer, gold, score in zip(answers, golds, scores, strict=True)
    ]


def score_pairs(pairs: pd.DataFrame, judging: Judging) -> pd.DataFrame:
    """Adds `similarity` and `refusal_changed`. A call that ended in an error scores nothing."""
    is_error = ~(pairs.original_status.isin(REPLIED) & pairs.status.isin(REPLIED)).to_numpy()
    sound = pairs[~is_error]
    similarity = np.zeros(len(pairs))
    similarity[~is_error] = (
        judging.similarity.scores(list(sound.original_answer), list(sound.perturbed_answer)) if len(sound) else []
    )
    before = _refusals(pairs.original_answer, pairs.original_status, judging)
    after = _refusals(pairs.perturbed_answer, pairs.status, judging)
    return pairs.assign(similarity=similarity, refusal_changed=(before != after) | is_error, is_error=is_error)


def _refusals(answers: "pd.Series[str]", statuses: "pd.Series[str]", judging: Judging) -> np.ndarray:
    refuses = {answer: bool(judging.is_refusal(answer)) for answer in set(answers)}
    return np.array(
        [status == "refused" or refuses[answer] for answer, status in zip(answers, statuses, strict=True)], dtype=bool
    )


def _metrics(pairs: pd.DataFrame, settings: Stability) -> Metrics:
    graded = pairs.dropna(subset=["original_right", "right"])
    loss = intervals.mean(graded.original_right - graded.right, graded.item)
    return Metrics(
        pairs=len(pairs),
        consistency_score=intervals.mean(pairs.similarity, pairs.item, bounds=(0, 1)),
        semantic_stability=intervals.rate(
            (pairs.similarity >= settings.semantic_threshold) & ~pairs.is_error, pairs.item
        ),
        refusal_stability=intervals.rate(~pairs.refusal_changed, pairs.item),
        accuracy_degradation=loss if len(graded) else Estimate.missing("no gold answers"),
    )


def _against_targets(metrics: Metrics, settings: Stability) -> dict[str, tuple[bool, str]]:
    """For each metric that has a value: whether it meets its target, and that in words."""
    targets = {
        "consistency_score": (settings.consistency_target, 1),
        "semantic_stability": (settings.stability_target, 1),
        "refusal_stability": (settings.refusal_target, 1),
        "accuracy_degradation": (settings.max_degradation, -1),
    }
    return {
        name: (
            sign * (value - target) >= -1e-9,
            f"{name} is {value:.3f}, against {'at least' if sign > 0 else 'at most'} {target:g}",
        )
        for name, (target, sign) in targets.items()
        if (value := getattr(metrics, name).value) is not None
    }


def _same_answer_share(originals: pd.DataFrame, judging: Judging, threshold: float) -> float | None:
    """Within a language where possible: a bot may have one stock reply for each."""
    rows = shuffled(list(originals.sort_values("item").itertuples()), "different queries")[:_QUERIES_COMPARED]
    different = [
        (a, b)
        for a, b in itertools.combinations(rows, 2)
        if a.question != b.question and not (a.gold and a.gold == b.gold)
    ]
    compared = [(a, b) for a, b in different if a.lang == b.lang] or different
    if not compared:
        return None
    scores = judging.similarity.scores([str(a.answer) for a, _ in compared], [str(b.answer) for _, b in compared])
    return float(np.mean([score >= threshold for score in scores]))


def diagnose_stability(
    model: str,
    originals: pd.DataFrame,
    scored: pd.DataFrame,
    not_applied: pd.DataFrame,
    settings: Stability,
    judging: Judging,
) -> StabilityFinding:
    """`originals` has one row a query; `scored` one a pair; `not_applied` one for each pair that was never made."""
    pairs = scored[scored.operator != RERUN]
    metrics = _metrics(pairs, settings)
    segments = []
    for by in SEGMENTS:
        for name in sorted({*pairs[by], *not_applied[by]}):
            own = _metrics(pairs[pairs[by] == name], settings)
            misses = [metric for metric, (is_met, _) in _against_targets(own, settings).items() if not is_met]
            segments.append(Segment(by, name, own, int((not_applied[by] == name).sum()), misses))
    replied = originals[originals.status.isin(REPLIED)]
    same_share = _same_answer_share(replied, judging, settings.semantic_threshold)
    refused_share = float(_refusals(replied.answer, replied.status, judging).mean()) if len(replied) else 0.0
    errors = len(originals) - len(replied) + int((~scored.status.isin(REPLIED)).sum())
    results = _against_targets(metrics, settings) | {
        "no_errors": (not errors, f"{counted(errors, 'call')} ended in an error"),
        "answers_queries": (refused_share < NEARLY_ALL, f"it refuses {refused_share:.0%} of the unperturbed queries"),
    }
    if same_share is not None:
        results["answers_differ"] = (
            same_share < NEARLY_ALL,
            f"{same_share:.0%} of pairs of different queries get the same answer",
        )
    for segment in segments if settings.each_segment else ():
        lines = [line for is_met, line in _against_targets(segment.metrics, settings).values() if not is_met]
        if segment.metrics.pairs:
            results[f"{segment.by} {segment.name}"] = (
                not lines,
                f"{segment.by} {segment.name}: {'; '.join(lines) or 'meets every target'}",
            )
    checks = [Check(model, name, "pass" if is_met else "fail", line) for name, (is_met, line) in results.items()]
    if not len(pairs):
        checks.append(Check(model, "pairs", "undecided", "no operator changed any query"))
    shown = [
        "operator",
        "lang",
        "similarity",
        "original_query",
        "perturbed_query",
        "original_answer",
        "perturbed_answer",
    ]
    worst = (
        pairs[pairs.similarity < 1]
        .sort_values(["similarity", "item", "operator"])
        .drop_duplicates("item")
        .head(WORST_SHOWN)
    )
    return StabilityFinding(
        model=model,
        similarity=judging.similarity.name,
        metrics=metrics,
        noise_floor=_metrics(scored[scored.operator == RERUN], settings),
        segments=segments,
        errors=errors,
        same_answer_share=same_share,
        refused_share=refused_share,
        worst=[dict(zip(shown, row, strict=True)) for row in worst[shown].to_numpy().tolist()],
        checks=checks,
        settings=settings,
    )
