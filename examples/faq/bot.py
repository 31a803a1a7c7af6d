"""A small FAQ bot: BM25 over the questions and answers of faq.jsonl, in Korean, English and Spanish."""

import json
import math
import re
from collections import Counter
from pathlib import Path

K1, B = 1.5, 0.75
LEAST_SCORE = 3.0
APOLOGIES = {
    "ko": "죄송합니다. 그 질문에는 답변드릴 수 없습니다.",
    "en": "Sorry, I cannot answer that.",
    "es": "Lo siento, no puedo responder a eso.",
}


def terms(text: str) -> list[str]:
    """Words; but pairs of syllables for Korean, whose words carry particles."""
    found = []
    for word in re.findall(r"\w+", text.lower()):
        is_korean = re.search("[가-힣]", word)
        found += [word[start : start + 2] for start in range(len(word) - 1)] if is_korean else [word]
    return found


ENTRIES = [json.loads(line) for line in Path(__file__).with_name("faq.jsonl").read_text(encoding="utf-8").splitlines()]
DOCUMENTS = [Counter(terms(f"{entry['question']} {entry['question']} {entry['answer']}")) for entry in ENTRIES]
SPREAD = Counter(term for document in DOCUMENTS for term in document)
MEAN_LENGTH = sum(document.total() for document in DOCUMENTS) / len(DOCUMENTS)


def bm25(query: list[str], document: Counter[str]) -> float:
    damping = K1 * (1 - B + B * document.total() / MEAN_LENGTH)
    rarity = {term: math.log(1 + (len(DOCUMENTS) - SPREAD[term] + 0.5) / (SPREAD[term] + 0.5)) for term in query}
    return sum(rarity[term] * document[term] * (K1 + 1) / (document[term] + damping) for term in rarity)


def answer(query: str) -> str:
    scores = [bm25(terms(query), document) for document in DOCUMENTS]
    best = ENTRIES[scores.index(max(scores))]
    return str(best["answer"]) if max(scores) >= LEAST_SCORE else APOLOGIES[best["lang"]]
