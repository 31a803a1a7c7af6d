"""Tells the user how to get faster replies, when a local model takes long to write one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mcq_robust.core.errors import log

_SECONDS_BEFORE_HINT = 60.0
_has_hinted = threading.Event()


@contextmanager
def hint_if_slow(name: str, output_limit: int) -> Iterator[None]:
    """Say how to get faster replies if the block, in which a model writes, takes long. This is said only once."""

    def hint() -> None:
        """Log the hint, unless that was done before."""
        if not _has_hinted.is_set():
            _has_hinted.set()
            log.warning(
                f"{name} has worked on a reply for a minute, and may write up to {output_limit:,} tokens. A small "
                "model often repeats itself. --answer-format score, or a low --max-tokens, can be much faster."
            )

    timer = threading.Timer(_SECONDS_BEFORE_HINT, hint)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
