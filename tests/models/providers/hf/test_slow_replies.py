"""The hint for a local model that takes long to write."""

import threading

import pytest

pytest.importorskip("torch", reason="needs the `local` extra")

from mcq_robust.models.providers.hf import slow_replies


def test_a_slow_reply_gets_one_hint_and_a_quick_one_gets_none(monkeypatch):
    hints = []
    has_hinted = threading.Event()
    monkeypatch.setattr(slow_replies, "_has_hinted", threading.Event())
    monkeypatch.setattr(slow_replies.log, "warning", lambda text: (hints.append(text), has_hinted.set()))
    with slow_replies.hint_if_slow("tiny", 16_000):
        pass
    assert hints == []

    monkeypatch.setattr(slow_replies, "_SECONDS_BEFORE_HINT", 0.0)
    for _ in range(2):
        with slow_replies.hint_if_slow("tiny", 16_000):
            assert has_hinted.wait(60)
    (hint,) = hints
    assert "16,000 tokens" in hint and "--answer-format score" in hint
