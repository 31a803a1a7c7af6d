"""A local model that computes for long."""

import subprocess
import sys
import threading

import pytest

pytest.importorskip("torch", reason="needs the `local` extra")

from mcq_robust.models.providers.hf import long_work

ENDS_WHILE_COMPUTING = """
import threading
import torch
from mcq_robust.models.providers.hf.long_work import computing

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


def test_a_slow_reply_gets_one_hint_and_a_quick_one_gets_none(monkeypatch):
    hints = []
    has_hinted = threading.Event()
    monkeypatch.setattr(long_work, "_has_hinted", threading.Event())
    monkeypatch.setattr(long_work.log, "warning", lambda text: (hints.append(text), has_hinted.set()))
    with long_work.hint_if_slow("tiny", 16_000):
        pass
    assert hints == []

    monkeypatch.setattr(long_work, "_SECONDS_BEFORE_HINT", 0.0)
    for _ in range(2):
        with long_work.hint_if_slow("tiny", 16_000):
            assert has_hinted.wait(60)
    (hint,) = hints
    assert "16,000 tokens" in hint and "--answer-format score" in hint
