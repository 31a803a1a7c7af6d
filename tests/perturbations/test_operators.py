import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcq_robust.perturbations.registry import built_in_operators, operator_named
from mcq_robust.perturbations.similarity import similarity_named

GUARDED = {
    "en": (
        "I did not receive my 2 orders. Why can't I pay $4,500.00 with the card? The bank blocked the card. I want "
        "to know.",
        ["not", "can't"],
    ),
    "es": ("No recibí mis 2 pedidos. ¿Por qué nunca puedo pagar 7,5 euros con la tarjeta?", ["no", "nunca"]),
    "ko": ("주문한 상품 2개가 아직 안 왔어요. 30,000원을 환불받을 수 없나요?", ["안", "없"]),
}


def apply(name, text, lang, seed=0):
    return operator_named(name).apply(text, lang, seed).text


@pytest.mark.parametrize("name", sorted(set(built_in_operators()) - {"truncate"}))
@given(lang=st.sampled_from(list(GUARDED)), seed=st.integers(0, 999))
def test_numbers_and_negations_survive_and_a_seed_repeats(name, lang, seed):
    text, negations = GUARDED[lang]
    variant = apply(name, text, lang, seed) or text
    assert variant == (apply(name, text, lang, seed) or text)
    assert sorted(re.findall(r"\d[\d.,]*\d|\d", variant)) == sorted(re.findall(r"\d[\d.,]*\d|\d", text))
    assert all(word in variant.lower() for word in negations)


@pytest.mark.parametrize("name", built_in_operators())
def test_every_operator_applies_to_some_guarded_text(name):
    """Or the test above would pass it for doing nothing."""
    assert any(apply(name, text, lang) for lang, (text, _) in GUARDED.items())


@given(
    st.sampled_from(built_in_operators()),
    st.sampled_from(["ko", "en", "es", "fr"]),
    st.text("aé한글 .?$\n1,-", min_size=1).filter(str.strip),
)
def test_any_text_is_either_changed_or_said_to_be_unchanged(name, lang, text):
    variant = operator_named(name).apply(text, lang, 0)
    assert (variant.status == "ready") == (variant.text not in ("", text))


@pytest.mark.parametrize(
    ("name", "lang", "text", "expected"),
    [
        ("passive_voice", "en", "The cat chased the mouse.", "The mouse was chased by the cat."),
        ("passive_voice", "en", "I want to cancel my order.", "I want my order to be canceled."),
        ("passive_voice", "es", "Los niños rompieron la ventana.", "La ventana fue rota por los niños."),
        ("passive_voice", "ko", "경찰이 도둑을 체포했다.", "도둑이 경찰에 의해 체포되었다."),
        ("passive_voice", "en", "She sleeps at home.", ""),
        ("passive_voice", "en", "He found the test easy.", ""),
        ("remove_diacritics", "es", "¿Cuándo llegó el pingüino?", "¿Cuando llego el pinguino?"),
        ("remove_diacritics", "ko", "한글은 그대로 café", "한글은 그대로 cafe"),
        ("uppercase", "ko", "한글에는 대문자가 없다", ""),
        ("morph_number_swap", "en", "Can I borrow your pen?", "Can I borrow your pens?"),
        ("morph_number_swap", "ko", "학생이 온다.", "학생들이 온다."),
        ("reorder", "en", "If it rains, the match is off.", "The match is off if it rains."),
        ("truncate", "en", "one two three four", "one two three"),
        ("lang_switch_token", "ko", "음식을 데웠다", "food를 데웠다"),
    ],
)
def test_an_operator_does_what_its_name_says_or_does_not_apply(name, lang, text, expected):
    assert apply(name, text, lang) == expected


@given(st.integers(0, 999))
def test_a_korean_typo_is_one_jamo(seed):
    text = "배송 조회를 부탁합니다"
    before, after = (unicodedata.normalize("NFD", each) for each in (text, apply("inject_typos", text, "ko", seed)))
    assert sum(a != b for a, b in zip(before, after, strict=True)) == 1


@pytest.mark.parametrize("name", ["lexical", pytest.param("embed", marks=pytest.mark.huggingface)])
def test_similarity_sees_past_punctuation_and_not_past_a_negation_or_a_number(name):
    if name == "embed":
        pytest.importorskip("sentence_transformers", reason="needs the `embed` extra")
    alike = [("A", "A."), ("환불은 3일 안에 처리됩니다.", "환불은 3일 안에 처리됩니다!")]
    unlike = [
        ("You can return it within 30 days.", "You cannot return it within 30 days."),
        ("You can return it within 30 days.", "You can return it within 60 days."),
        ("반품할 수 있습니다.", "반품할 수 없습니다."),
        ("Se puede devolver el pedido.", "No se puede devolver el pedido."),
    ]
    scores = similarity_named(name).scores(*zip(*alike, *unlike, strict=True))
    assert [score >= 0.75 for score in scores] == [True] * 2 + [False] * 4
