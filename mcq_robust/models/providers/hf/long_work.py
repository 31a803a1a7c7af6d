"""What happens when a local model computes for long: a hint for the user, and a clean end of the process."""

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from mcq_robust.core.errors import log

_SECONDS_BEFORE_HINT = 60.0
_has_hinted = threading.Event()

computing = threading.Lock()
"""Hold this while a model computes, so that the process does not end in the middle of that."""


@atexit.register
def _pause_computing() -> None:
    """Pause for good a model that is still computing after Ctrl-C, at its next layer, and wait for that.

    PyTorch aborts the process if Python ends while another thread is inside one of its functions.
    """

    def pause(*_: object) -> None:
        """Let the process end, and keep this thread out of PyTorch until it has."""
        computing.release()
        threading.Event().wait()

    if computing.locked():
        with torch.nn.modules.module.register_module_forward_pre_hook(pause), computing:
            pass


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
