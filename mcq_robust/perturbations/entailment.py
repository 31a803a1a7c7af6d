"""Whether one text follows from another, by a multilingual model from the `nli` extra."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from mcq_robust.core.errors import InputError, log, require_extra
from mcq_robust.core.text import counted, one_line, shortened

MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_BATCH = 16
_MOST_TOKENS = 512


class Inference(NamedTuple):
    entailment: float
    contradiction: float


@functools.cache
def classifier() -> tuple[Any, Any]:
    require_extra("nli", "Similarity by entailment", "torch", "transformers")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        network = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL)
        return transformers.AutoTokenizer.from_pretrained(MODEL), network.float().eval()
    except Exception as error:
        raise InputError(f"{MODEL} could not be loaded ({shortened(one_line(str(error)), 300)}).") from None


def inferences(premises: Sequence[str], hypotheses: Sequence[str]) -> list[Inference]:
    """A pair that is too long for the model has no entailment: what is cut off may be what differs."""
    import torch

    (tokenizer, network), pairs = classifier(), list(zip(premises, hypotheses, strict=True))
    found = {pair: Inference(float(pair[0] == pair[1]), 0.0) for pair in pairs}
    sizes = {pair: len(tokenizer(*pair).input_ids) for pair in found if pair[0] != pair[1] and all(pair)}
    asked = sorted((pair for pair, size in sizes.items() if size <= _MOST_TOKENS), key=sizes.__getitem__)
    if too_long := len(sizes) - len(asked):
        log.warning(
            f"{counted(too_long, 'pair')} of texts ran past {_MOST_TOKENS} tokens, and count as different. Use "
            "--similarity judge."
        )
    columns = [network.config.label2id[name] for name in Inference._fields]
    for batch in (asked[at : at + _BATCH] for at in range(0, len(asked), _BATCH)):
        with torch.inference_mode():
            logits = network(
                **tokenizer(*map(list, zip(*batch, strict=True)), padding=True, return_tensors="pt")
            ).logits
        found |= {
            pair: Inference(*row) for pair, row in zip(batch, logits.softmax(-1)[:, columns].tolist(), strict=True)
        }
    return [found[pair] for pair in pairs]


def agreements(firsts: Sequence[str], seconds: Sequence[str]) -> list[float]:
    """Both ways: the larger entailment, times one less the larger contradiction."""
    both = inferences([*firsts, *seconds], [*seconds, *firsts])
    return [
        max(there.entailment, back.entailment) * (1 - max(there.contradiction, back.contradiction))
        for there, back in zip(both, both[len(firsts) :], strict=False)
    ]


def entailments(answers: Sequence[str], golds: Sequence[str]) -> list[float]:
    return [each.entailment for each in inferences(answers, golds)]
