"""Reads the final answer out of a reply to a question with no options."""

import re
from typing import NamedTuple

from mcq_robust.core.calls import Reply
from mcq_robust.core.types import Status
from mcq_robust.language.refusals import is_refusal
from mcq_robust.solvers.reply_text import without_reasoning

_MARKER = re.compile(
    r"(?:(?:final answer|respuesta final|최종 ?정?답변?|最终答案)|(?<![\w])(?:answer|respuesta|정답|답"
    r"|答案))[*_ ]*[:：]"
    r"|(?:final answer|the answer) is:?|la respuesta(?: final)? es:?|정답은|答案是|^####(?= *[-–−$\d][^a-z\n]*$)"
    r"|^[#*_ ]*(?:(?:final )?answer|respuesta(?: final)?|최종 ?정?답변?|정답|(?:最终)?答案)[*_ ]*$",
    re.IGNORECASE | re.MULTILINE,
)
_OPENING = re.compile(
    r"(?:^|[\n.!?,:;。])[\W_]*(?:(?:so|thus|then|therefore|hence|actually|and|but|the|my|our|así que|por tanto|따라서"
    r"|그래서|所以|因此)\W*)*$",
    re.IGNORECASE,
)
_LONGEST_BARE_ANSWER = 200


class ReadAnswer(NamedTuple):
    status: Status
    answer: str = ""


def read_text(reply: Reply) -> ReadAnswer:
    """The whole of what the reply says, as for a chatbot."""
    if reply.stop != "finished":
        return ReadAnswer(reply.stop, reply.text)
    visible = without_reasoning(reply.text)
    if visible is None:
        return ReadAnswer("truncated")
    return ReadAnswer("answered", visible.strip()) if visible.strip() else ReadAnswer("empty")


def read_answer(reply: Reply) -> ReadAnswer:
    """The last marked answer or box; or else a short reply as it stands. A long one with neither has no answer."""
    status, text = read_text(reply)
    if status != "answered":
        return ReadAnswer(status)
    markers = list(_MARKER.finditer(text))
    # "I hope the answer is clear" only mentions it.
    markers = [
        each for each in markers if each[0][-1] in ":：" or _OPENING.search(text[: each.start()][-200:])
    ] or markers
    after = text[markers[-1].end() :] if markers else text
    if answer := _boxed(after) or (_first_line(after) if markers else "") or _boxed(text):
        return ReadAnswer("answered", answer)
    if is_refusal(text):
        return ReadAnswer("refused")
    is_bare = not markers and len(text) <= _LONGEST_BARE_ANSWER and "\n" not in text
    return ReadAnswer("answered", _first_line(text)) if is_bare and _first_line(text) else ReadAnswer("unparsed")


def _first_line(text: str) -> str:
    lines = (line.strip("*_`# \t\r") for line in text[:4000].splitlines())
    return next((line for line in lines if re.search(r"\w", line)), "")


def _boxed(text: str) -> str:
    start = text.rfind("\\boxed{")
    if start < 0:
        return ""
    start += len("\\boxed{")
    depth = 1
    for brace in re.compile(r"(?<!\\)[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return text[start : brace.start()].strip()
    return ""
