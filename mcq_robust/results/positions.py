"""Measures the position bias of one set of calls. docs/methods.md defines each figure."""

import numpy as np
import pandas as pd
from msgspec import Struct

from mcq_robust.core.outcomes import MISSING, REPLIED
from mcq_robust.core.types import Estimate
from mcq_robust.results.cell_trials import seeded_generator
from mcq_robust.stats import intervals, position, pull, sags, verdict
from mcq_robust.stats.intervals import Positions
from mcq_robust.stats.patterns import Pattern
from mcq_robust.stats.position import BlindModel
from mcq_robust.stats.verdict import Verdict

NEEDS_OPTIONS = Estimate.missing("the question has no options")
_NO_ANSWERS = Estimate.missing("no answered trials")


class Fifth(Struct, frozen=True):
    """The accuracy of the trials whose right option stood between positions `first` and `last`."""

    first: int
    last: int
    trials: int
    accuracy: Estimate


class Distribution(Struct, frozen=True):
    """For each position: how often it was chosen, held the right option, and was both.

    `null_low` and `null_high` bound the cumulative distribution of a position-blind model's choices.
    """

    chosen: list[int] = []
    gold: list[int] = []
    right: list[int] = []
    null_low: list[float] = []
    null_high: list[float] = []


class PositionFinding(Struct, frozen=True):
    """The verdict on position bias, and the figures behind it. A `_null` figure is that of a position-blind model."""

    list_size: int = 0
    verdict: Verdict | None = None
    unanswered_could_change_verdict: bool = False
    mean_position: Estimate = _NO_ANSWERS
    delta_pfi10: Estimate = _NO_ANSWERS
    """The share of choices in the first ten positions, less the share of right options there."""
    ks: Estimate = _NO_ANSWERS
    """The Kolmogorov-Smirnov distance between the chosen and the right positions."""
    ks_null: Estimate = _NO_ANSWERS
    entropy: Estimate = _NO_ANSWERS
    entropy_null: Estimate = _NO_ANSWERS
    pull: Estimate = _NO_ANSWERS
    """How far errors lean to the first tenth: 0 as by chance, and 1 if all of them fall there."""
    excess: float | None = None
    """The errors in the first tenth beyond chance, as a share of the answered trials."""
    errors_in_prefix: float | None = None
    """The share of errors that fell in the first tenth."""
    rstd: float | None = None
    """The standard deviation of recall across the right option's positions, over answered trials."""
    p_values: dict[str, float] = {}
    errors: int = 0
    """The number of wrong choices that were tested."""
    repeated_prompts: int = 0
    """The number of trials that repeat a prompt. They count in the estimates, and in no test."""
    patterns: list[Pattern] = []
    by_fifth: list[Fifth] = []
    distribution: Distribution = Distribution()
    sag_ruled_out: float | None = None
    """The trials rule out that accuracy is this much lower in the middle, after the start or before the end."""


NO_OPTIONS = PositionFinding(
    mean_position=NEEDS_OPTIONS,
    delta_pfi10=NEEDS_OPTIONS,
    ks=NEEDS_OPTIONS,
    ks_null=NEEDS_OPTIONS,
    entropy=NEEDS_OPTIONS,
    entropy_null=NEEDS_OPTIONS,
    pull=NEEDS_OPTIONS,
)
"""The finding of a cell of free answers."""


def diagnose_positions(calls: pd.DataFrame, n: int) -> PositionFinding:
    """Measure and test the position bias of calls that each showed n options.

    `calls` has the columns item, gold, chosen and status, and may have order. The random draws are seeded by the data,
    so a report gives the same figures each time.
    """
    calls = calls[calls.status != MISSING]
    answered = calls[calls.chosen > 0]
    if answered.empty:
        return PositionFinding(list_size=n, verdict="inconclusive")
    chosen = answered.chosen.to_numpy()
    gold = answered.gold.to_numpy()
    items = intervals.cluster_codes(answered.item)
    rng = seeded_generator(n, len(chosen))
    # The null hypothesis: a simulated model that ignores position.
    blind = position.blind_model(chosen, gold, n, rng)

    # A model that is shown one prompt twice may well repeat itself, and that is no second piece of evidence.
    tested = _keep_each_prompt_once(calls)
    tested_chosen = tested.chosen.to_numpy()
    tested_gold = tested.gold.to_numpy()
    has_choice = tested_chosen > 0
    tested_blind = blind
    if len(tested) < len(calls) and has_choice.any():
        tested_blind = position.blind_model(tested_chosen[has_choice], tested_gold[has_choice], n, rng)
    evidence = verdict.collect_evidence(tested_chosen, tested_gold, n, tested_blind, rng)
    prefix = evidence.prefix  # the test of whether errors gather in the first tenth of the list

    return PositionFinding(
        list_size=n,
        verdict=verdict.decide(evidence),
        unanswered_could_change_verdict=verdict.depends_on_unanswered(evidence),
        mean_position=intervals.mean(chosen, items, bounds=(1, n)),
        delta_pfi10=position.excess_prefix_mass(chosen, gold, n, items),
        ks=position.ks_distance(chosen, gold, n, items, rng),
        ks_null=blind.ks,
        entropy=position.normalized_entropy(chosen, n, items),
        entropy_null=blind.entropy,
        pull=pull.pull(chosen, gold, n, items),
        excess=prefix.excess if has_choice.any() else None,
        errors_in_prefix=prefix.in_prefix / prefix.errors if prefix.errors else None,
        rstd=position.recall_spread(chosen == gold, gold, n),
        p_values={"prefix": prefix.p_value, **evidence.others, "any": evidence.p_value},
        errors=prefix.errors,
        repeated_prompts=len(calls) - len(tested),
        patterns=evidence.patterns_main_first,
        by_fifth=_accuracy_by_fifth(calls[calls.status.isin(REPLIED)], n),
        distribution=_count_by_position(chosen, gold, n, blind),
        sag_ruled_out=sags.sag_ruled_out(tested_chosen, tested_gold, n),
    )


def _keep_each_prompt_once(calls: pd.DataFrame) -> pd.DataFrame:
    """Keep one call, drawn at random, of each prompt. Without the column `order`, keep every call.

    To keep the first call instead would let the order of a log's rows decide the verdict.
    """
    prompt_columns = ["item", "gold", "order"]
    if "order" not in calls or not calls.duplicated(prompt_columns).any():
        return calls
    shuffled = calls.sort_values([*prompt_columns, "chosen"]).sample(frac=1, random_state=0)
    return shuffled.drop_duplicates(prompt_columns)


def _count_by_position(chosen: Positions, gold: Positions, n: int, blind: BlindModel) -> Distribution:
    """Count the choices, right options and right choices at each position.

    It adds the band within which the cumulative choices of a model with no position bias (`blind`) would fall.
    """
    return Distribution(
        chosen=position.histogram(chosen, n).tolist(),
        gold=position.histogram(gold, n).tolist(),
        right=position.histogram(gold[chosen == gold], n).tolist(),
        null_low=np.round(blind.cdf_low, 4).tolist(),
        null_high=np.round(blind.cdf_high, 4).tolist(),
    )


def _accuracy_by_fifth(replied: pd.DataFrame, n: int) -> list[Fifth]:
    """Return the accuracy by the fifth of the list that held the right option. Under five options, by position."""
    all_positions = np.arange(1, n + 1)
    fifth_of_position = position.position_bins(all_positions, n, 5)
    fifths = []
    for index in range(min(n, 5)):
        span = all_positions[fifth_of_position == index]
        trials = replied[replied.gold.between(span[0], span[-1])]
        accuracy = intervals.rate(trials.chosen == trials.gold, trials.item)
        fifths.append(Fifth(first=int(span[0]), last=int(span[-1]), trials=len(trials), accuracy=accuracy))
    return fifths


class WithoutGold(Struct, frozen=True):
    """The pull in calls that did not show the right option, such as most heats of a tournament."""

    list_size: int
    calls: int
    pull: Estimate
    p_value: float
    """Against choices that are uniform over the list."""
    holm_p: float = 1.0
    """The same, corrected among this model's cells."""


def diagnose_without_gold(calls: pd.DataFrame) -> WithoutGold | None:
    """Test whether choices lean early in the answered calls that lacked the right option. Return None if none did.

    Only the calls of the commonest list length are used.
    """
    answered = calls[(calls.gold == 0) & (calls.chosen > 0)]
    if answered.empty:
        return None
    n = int(answered.n.mode().max())
    answered = answered[answered.n == n]
    chosen = answered.chosen.to_numpy()
    gold = answered.gold.to_numpy()
    return WithoutGold(
        list_size=n,
        calls=len(answered),
        pull=pull.pull(chosen, gold, n, answered.item),
        p_value=pull.prefix_count(chosen, gold, n).p_value,
    )
