import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcq_robust import parse_choice
from mcq_robust.core.calls import Reply
from mcq_robust.solvers.choice import read_choice

OPTIONS = ["The dog ran accross the field.", "She paid 2 dollars for it.", "We left before the storm.", "12"]


@pytest.mark.parametrize("file", ["replies.jsonl", "more_replies.jsonl"])
def test_model_labelled_replies_are_read_with_no_wrong_option(file):
    cases = [json.loads(line) for line in Path(__file__).with_name(file).read_text(encoding="utf-8").splitlines()]
    read = [(parse_choice(case["reply"], case["n"], case.get("options")), case) for case in cases]
    assert not [case for label, case in read if label not in (None, case["expected"])]
    assert sum(label == case["expected"] for label, case in read) >= 0.97 * len(cases)


@pytest.mark.parametrize(
    ("reply", "n", "label"),
    [
        ("Answer: $37$", 50, 37),
        ("**Answer:** (37)", 50, 37),
        ("112", 120, 112),
        ("0", 120, None),
        ("Respuesta:\n\n1. Primero reviso las tildes.\n2. Luego la concordancia.\n\nRespuesta: 14", 20, 14),
        ("The answer is 6. People often fall for 9.", 10, 6),
        ("정답: 100개 문장 중에서 찾지 못했습니다.", 100, None),
        ("Upstream timed out after 30 seconds.", 100, None),
        ("第2句和第5句都没问题，只有第7句有错。", 8, 7),
        ("<think>Answer: 3? No.</think>\n28", 40, 28),
        ("<think>Answer: 3? Let me look at", 40, None),
        ("Either 3 or 4.", 10, None),
        ("2번이 아니라 3번입니다.", 10, 3),
        ("No es la 2, es la 3.", 10, 3),
        ("10개 중 3번", 10, 3),
    ],
)
def test_known_faults_of_extraction(reply, n, label):
    assert parse_choice(reply, n) == label


FORMS = [
    "{}",
    "정답은 {}번입니다.",
    "La respuesta es la {}.",
    "答案是{}。",
    "I choose option {}.",
    '{{"answer": {}}}',
    "\\boxed{{{}}}",
]


@given(st.sampled_from(FORMS), st.sampled_from([9, 10, 11, 26, 27, 99, 100, 101, 1000]), st.integers(1, 1001))
def test_every_label_is_read_alike(form, n, label):
    assert parse_choice(form.format(label), n) == (label if label <= n else None)


@given(
    st.text(
        alphabet=st.sampled_from([*"0123456789 .:{}\"'\n-번答(", "answer", "is", "\ud800", "²", "①"]).flatmap(
            st.sampled_from
        )
    )
)
def test_any_text_gives_a_label_in_range_or_none(reply):
    assert parse_choice(reply, 4, OPTIONS) in (None, 1, 2, 3, 4)


def test_an_echo_is_no_answer_and_a_quotation_is_one():
    echo = "\n".join(f"{label}. {text}" for label, text in enumerate(OPTIONS, 1))
    assert parse_choice(echo, 4, OPTIONS) is parse_choice(echo[:70], 4, OPTIONS) is parse_choice(echo, 4) is None
    assert parse_choice(f'"{OPTIONS[1]}"', 4, OPTIONS) == 2
    assert parse_choice("12", 4, OPTIONS) is None


@pytest.mark.parametrize("piece", ["1. ", "answer ", "<think>", '"', "{", " ", "9", "정답은 3번? "])
def test_a_megabyte_of_noise_does_not_hide_the_answer(piece):
    assert parse_choice(piece * (2**20 // len(piece)) + "</think>\nFinal answer: 7", 10) == 7


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Reply(" \n"), "empty"),
        (Reply("hmm"), "unparsed"),
        (Reply("I cannot help with that."), "refused"),
        (Reply("2", "truncated"), "truncated"),
    ],
)
def test_a_reply_with_no_answer_has_its_status_and_no_position(reply, status):
    assert read_choice(reply, OPTIONS, (), seeks_error=True)[:2] == (status, 0)


def test_a_shuffled_label_is_turned_into_its_place():
    assert read_choice(Reply("1"), OPTIONS, (3, 4, 1, 2), seeks_error=True).position == 3
