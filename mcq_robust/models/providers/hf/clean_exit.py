"""Lets the process end cleanly while a local model is still computing, as after Ctrl-C."""

import atexit
import threading

import torch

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
