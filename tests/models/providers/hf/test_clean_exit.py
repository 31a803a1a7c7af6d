"""A process that ends while a local model computes."""

import subprocess
import sys

import pytest

pytest.importorskip("torch", reason="needs the `local` extra")

ENDS_WHILE_COMPUTING = """
import threading
import torch
from mcq_robust.models.providers.hf.clean_exit import computing

has_begun = threading.Event()

def compute():
    layer = torch.nn.Linear(300, 300)
    with computing:
        while True:
            layer(torch.ones(300, 300))
            has_begun.set()

threading.Thread(target=compute, daemon=True).start()
has_begun.wait()
raise SystemExit(4)
"""


def test_a_process_that_ends_while_a_model_computes_keeps_its_exit_code():
    ended = subprocess.run([sys.executable, "-c", ENDS_WHILE_COMPUTING], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (4, "")
