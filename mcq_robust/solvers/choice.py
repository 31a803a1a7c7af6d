"""Reads which option a reply chose, as a careful reader would. It never guesses.

The rules run in order, and the first that applies decides, even if it decides that there is no answer:

json        an object with an answer key
stated      "the answer is 7"; the last such statement, unless it is taken back
alone       a sentence or a line that is only a label
verdict     exactly one option is called faulty (or right, in a task that seeks the right one)
quoted      the text of exactly one option
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from mcq_robust.core.calls import Reply
from mcq_robust.core.labels import AnswerBy
from mcq_robust.core.types import Status
from mcq_robust.language.refusals import is_refusal
from mcq_robust.solvers import choice_phrases as phrases
from mcq_robust.solvers import reply_text
from mcq_robust.solvers.choice_rules import HEAD, REACH, Choice, ReplyReader

_TAIL = 8000
_SHORTEST_QUOTE = 12


class ReadChoice(NamedTuple):
    status: Status
    position: int = 0
    rule: str = ""
    is_plain: bool = False


def parse_choice(reply: str, n: int, options: Sequence[str] | None = None) -> int | None:
    """The number, from 1 to n, that the reply chose; None when it chose none, several, or one out of range.

    With `options` (their texts, in order), a copy of the list is told from an answer, and a reply that only quotes
    one option counts as that option. A remark such as "7 is wrong" is read as in a search for the faulty sentence.
    """
    visible = reply_text.without_reasoning(reply or "")
    return None if visible is None else _choose(visible, n, options or (), seeks_error=True).label


def read_choice(
    reply: Reply, options: Sequence[str], labels: Sequence[int], *, seeks_error: bool, answer_by: AnswerBy = "number"
) -> ReadChoice:
    """The status of a reply and the place it chose. `labels` is each line's number, or empty for 1 to N."""
    if reply.stop != "finished":
        return ReadChoice(reply.stop)
    visible = reply_text.without_reasoning(reply.text)
    if visible is None:
        return ReadChoice("truncated")
    if not visible.strip():
        return ReadChoice("empty")
    by_label = [text for _, text in sorted(zip(labels, options, strict=True))] if labels else options
    label, rule = _choose(visible, len(options), by_label, seeks_error=seeks_error)
    if label is None:
        return ReadChoice("refused" if is_refusal(visible) else "unparsed")
    return ReadChoice("answered", labels.index(label) + 1 if labels else label, rule)


def _choose(visible: str, n: int, options: Sequence[str], *, seeks_error: bool) -> Choice:
    text = visible.strip()
    if text.isascii() and text.isdecimal() and len(text) < 10:
        choice = Choice(int(text), "alone")
    else:
        choice = _from_json(text, n, options) or _from_prose(text, n, options, seeks_error)
    return choice if choice.label is not None and 1 <= choice.label <= n else Choice(None)


def _from_json(text: str, n: int, options: Sequence[str]) -> Choice | None:
    start, end = text.find("{"), text.rfind("}") + 1
    source = text[start:end] if '"' in text else text[start:end].replace("'", '"')
    try:
        fields = json.loads(source, strict=False, parse_float=str, parse_int=str) if 0 <= start < end else {}
    except (ValueError, RecursionError):
        return None
    if len(fields) == 1 and isinstance(inner := next(iter(fields.values())), dict):
        fields = inner
    keys = [key for key in fields if phrases.ANSWER_KEY.fullmatch(key.lower())]
    if not keys or phrases.ANSWER_WORD.search(text, end):
        return None
    keys = (
        [key for key in keys if "final" in key.lower()]
        or [key for key in keys if phrases.ANSWER_WORD.search(key)]
        or keys
    )
    values = [
        fields[key][0] if isinstance(fields[key], list) and len(fields[key]) == 1 else fields[key] for key in keys[:5]
    ]
    labels = {
        _from_prose(value.removesuffix(".0"), n, options, True).label if isinstance(value, str) else None
        for value in values
    }
    return Choice(labels.pop() if len(labels) == 1 else None, "json")


def _from_prose(text: str, n: int, options: Sequence[str], seeks_error: bool) -> Choice:
    text, is_whole = _excerpt(text)
    text = reply_text.plain(text)
    forms = [reply_text.plain(option).rstrip(".。") for option in options]
    if exact := _only_an_option(text, forms):
        return exact
    text, is_echo = _with_options_marked(text, forms)
    text = reply_text.with_digit_labels(reply_text.without_quotations(text), n)
    reading = ReplyReader(text, seeks_error, is_partial=is_echo or not is_whole)
    return reading.choice()


def _excerpt(text: str) -> tuple[str, bool]:
    """Of a very long reply: its start, its last statement of an answer, and its end. So time stays linear."""
    if len(text) > HEAD + _TAIL:
        text = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    if len(text) <= HEAD + _TAIL:
        return text, True
    marks = [match.start() for match in phrases.ANSWER_WORD.finditer(text, HEAD - REACH, len(text) - _TAIL + REACH)]
    middle = text[marks[-1] - REACH : marks[-1] + 3 * REACH] if marks else ""
    # A cut must not leave half a number that reads as a whole one.
    parts = (text[:HEAD].rstrip("0123456789"), middle.strip("0123456789"), text[-_TAIL:].lstrip("0123456789"))
    return " … ".join(parts), False


def _only_an_option(text: str, forms: Sequence[str]) -> Choice | None:
    """The whole reply is one option's text, however short. A bare number is always a label, though."""
    lead = next(
        (match.end() for end in range(min(len(text), 40), 0, -1) if (match := phrases.UNFINISHED.match(text[:end]))), 0
    )
    for said in (text, text[lead:]):
        said = said.strip("\"'“”«» ").rstrip(".。;").strip("\"'“”«» ")
        matching = [label for label, form in enumerate(forms, 1) if form and form.strip("\"'“”«» ") == said]
        if matching and not re.fullmatch(r"[(#\[]?\d+[)\]번]?", said):
            return Choice(matching[0] if len(matching) == 1 else None, "quoted")
    return None


def _with_options_marked(text: str, forms: Sequence[str]) -> tuple[str, bool]:
    """Drops a copy of the list, and turns each other option's text into a mark that carries its label."""
    lines = text.split("\n")
    numbered = {f"{label}. {form}" for label, form in enumerate(forms, 1)}
    copied = [index for index, line in enumerate(lines) if line.rstrip(".。") in numbered]
    is_echo = len({lines[index] for index in copied}) > 1
    if is_echo:
        text = "\n".join(line for line in lines if line.rstrip(".。") not in numbered)
        # A copy that is cut off can end in the next line's bare number.
        following = int(lines[copied[-1]].partition(".")[0]) + 1
        if copied[-1] == len(lines) - 2 and re.match(rf"{following}\b(?!번)", lines[-1]):
            text = text.rpartition("\n")[0]
    for label, form in sorted(enumerate(forms, 1), key=lambda entry: -len(entry[1])):
        if len(form) >= _SHORTEST_QUOTE and form in text:
            text = re.sub(rf"[\"'“«‘]?{re.escape(form)}[.。]?[\"'”»’]?", f"⟦{chr(0xE000 + label % 6400)}⟧", text)
    return text, is_echo
