"""Any model as a checker: what it is asked, and how its reply is read."""

import re
from pathlib import Path

from mcq_robust.builder.checking import Spans, spans_of

PROMPT = Path(__file__).with_name("proofread.txt")
_CLEAN = re.compile(r"\W*(?:ok|okay)\W*", re.IGNORECASE)
_WRONG = re.compile(r"^\W*wrong\W*[:：](.+)$", re.IGNORECASE | re.MULTILINE)


def flags_of(sentence: str, reply: str) -> Spans:
    """A reply in any other form is no vote."""
    words = [word.strip(" *`\"'“”.") for line in _WRONG.findall(reply) for word in line.split("|")]
    if words and all(word and word in sentence for word in words):
        return spans_of(sentence, words)
    return [] if _CLEAN.fullmatch(reply) else None
