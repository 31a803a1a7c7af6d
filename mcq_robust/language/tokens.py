"""Token counts, for padding and for estimates of cost."""

import functools
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

from mcq_robust.core.errors import log

ENCODING = "o200k_base"
ESTIMATE = "utf8-bytes/4"
_PATIENCE = 5.0


@dataclass(frozen=True)
class TokenCounter:
    unit: str
    count: Callable[[str], int]


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode()) / 4)


@functools.cache
def token_counter(unit: str | None = None) -> TokenCounter:
    """tiktoken's count if its vocabulary is to be had, else the estimate.

    A run that began with the estimate keeps it.
    """
    if unit == ESTIMATE:
        return TokenCounter(ESTIMATE, estimate_tokens)
    import tiktoken

    loaded: list[tiktoken.Encoding] = []
    problems: list[str] = []

    def load() -> None:
        try:
            loaded.append(tiktoken.get_encoding(ENCODING))
        except Exception as error:
            problems.append(type(error).__name__)

    # tiktoken downloads with no time-out, so it runs in a thread that can be left behind.
    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    thread.join(_PATIENCE)
    if loaded:
        return TokenCounter(ENCODING, lambda text: len(loaded[0].encode_ordinary(text)))
    log.warning(
        f"tiktoken's {ENCODING} vocabulary is neither cached nor reachable "
        f"({problems[0] if problems else 'timed out'}), "
        "so a token is taken as 4 bytes of UTF-8. Set TIKTOKEN_CACHE_DIR to a folder that holds it."
    )
    return token_counter(ESTIMATE)
