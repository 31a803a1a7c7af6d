"""Whether `hard` is a real test on MMLU.

python benchmarks/distractors.py DATA [TRIALS]
"""

import sys
from pathlib import Path
from statistics import fmean

from mcq_robust.composer.datasets import load_dataset
from mcq_robust.composer.trials import Composer
from mcq_robust.config.experiment import Source
from mcq_robust.core.condition import Condition
from mcq_robust.perturbations.embeddings import cosine_similarities


def tops_among_own(composer: Composer, env: str, trials: int) -> float:
    """How often the option nearest to the question, by sentence embeddings, is one of the item's own."""
    dataset, hits = composer.dataset, []
    for trial in (composer.trial(number, Condition(100, env)) for number in range(trials)):
        item, options = dataset.items[trial.item], [dataset.texts[option] for option in trial.options]
        _, top = max(zip(cosine_similarities([item.question] * len(options), options), options, strict=True))
        hits.append(top in (item.answer, *item.wrong))
    return fmean(hits)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    trials = int(sys.argv[2]) if sys.argv[2:] else 200
    mmlu = Composer(load_dataset(Source(str(data / "benchmarks/mmlu/test")), 0, lambda _: None), 0)
    for name in ("hard", "full"):
        share = tops_among_own(mmlu, name, trials)
        print(f"MMLU, {name}: the top option is the item's own in {share:.0%}", flush=True)
