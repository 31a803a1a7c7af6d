"""The success rate, on which all advice rests: the share of a cell's finished trials that ended well.

Every kind of failure counts alike: a wrong choice, a reply with no usable answer, a call that could not be asked and,
under `--absent`, anything but "none fits" where the right option is not in the list.
"""

import pandas as pd

from mcq_robust.core.outcomes import COULD_NOT_BE_ASKED, FINISHED
from mcq_robust.core.types import Estimate
from mcq_robust.results.cell_trials import CellTrials, pair_trials
from mcq_robust.stats import intervals

HIGH_SUCCESS_RATE = 0.9
"""A card points out a success rate that is shown to be below this, even if its verdict is good."""


def trials_for_success(cell: CellTrials) -> pd.DataFrame:
    """Return the trials that count in the cell's success rate. `right` is 1 for a success and 0 for a failure."""
    trials = cell.finished
    if not cell.key.condition.n:
        # A question without options may have no answer key. It then counts for nothing, even if its call failed.
        trials = trials[cell.trials.right.notna().loc[trials.index]]
    if cell.absent is not None:
        trials = pd.concat([trials, cell.absent[cell.absent.status.isin(FINISHED)]])
    return trials


def success_rate(cell: CellTrials) -> Estimate:
    """Return the share of the cell's finished trials that are right, with its 95% interval.

    Unlike accuracy, it counts a call that the server rejected as a failure.
    """
    trials = trials_for_success(cell)
    return intervals.rate(trials.right, trials.item)


def pair_successes(before: CellTrials, after: CellTrials) -> pd.DataFrame:
    """Pair the trials that are finished in both cells. `change` is the success (1 or 0) after, minus that before."""
    return pair_trials(trials_for_success(before), trials_for_success(after))


def share_not_asked(cell: CellTrials) -> float:
    """Return the share of the cell's finished trials whose call was rejected or too long, or 0 if none is finished."""
    trials = trials_for_success(cell)
    if trials.empty:
        return 0.0
    return float(trials.status.isin(COULD_NOT_BE_ASKED).mean())
