"""Multilingual sentence embeddings, from the `embed` extra."""

import functools
from collections.abc import Sequence
from typing import Any

from mcq_robust.core.errors import InputError, require_extra
from mcq_robust.core.text import one_line, shortened

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@functools.cache
def encoder() -> Any:
    require_extra("embed", "Similarity by embeddings", "sentence_transformers")
    import sentence_transformers
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return sentence_transformers.SentenceTransformer(MODEL)
    except Exception as error:
        raise InputError(f"{MODEL} could not be loaded ({shortened(one_line(str(error)), 300)}).") from None


def cosines(firsts: Sequence[str], seconds: Sequence[str]) -> list[float]:
    texts = sorted({*firsts, *seconds})
    vectors = dict(zip(texts, encoder().encode(texts, normalize_embeddings=True, show_progress_bar=False), strict=True))
    return [float(vectors[first] @ vectors[second]) for first, second in zip(firsts, seconds, strict=True)]
