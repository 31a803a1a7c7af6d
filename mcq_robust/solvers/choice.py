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
from dataclasses import dataclass
from typing import NamedTuple

from mcq_robust.core.types import Reply, Status
from mcq_robust.language.refusals import is_refusal
from mcq_robust.solvers import choice_phrases as phrases
from mcq_robust.solvers import reply_text

_HEAD, _TAIL, _REACH = 2000, 8000, 120
_SHORTEST_QUOTE = 12
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。\n;]")
_CLAUSE_END = re.compile(r"[,，]|\b(?:but|while|pero)\b")
_QUOTED_OPTION = re.compile("⟦([\ue000-\uf8ff])⟧")


class Choice(NamedTuple):
    label: int | None
    rule: str = ""


class ReadChoice(NamedTuple):
    status: Status
    position: int = 0
    rule: str = ""


def parse_choice(reply: str, n: int, options: Sequence[str] | None = None) -> int | None:
    """The number, from 1 to n, that the reply chose; None when it chose none, several, or one out of range.

    With `options` (their texts, in order), a copy of the list is told from an answer, and a reply that only quotes
    one option counts as that option. A remark such as "7 is wrong" is read as in a search for the faulty sentence.
    """
    visible = reply_text.without_reasoning(reply or "")
    return None if visible is None else _choose(visible, n, options or (), seeks_error=True).label


def read_choice(reply: Reply, options: Sequence[str], labels: Sequence[int], *, seeks_error: bool) -> ReadChoice:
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
    reading = _Reading(text, seeks_error, is_partial=is_echo or not is_whole)
    return reading.choice()


def _excerpt(text: str) -> tuple[str, bool]:
    """Of a very long reply: its start, its last statement of an answer, and its end. So time stays linear."""
    if len(text) > _HEAD + _TAIL:
        text = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    if len(text) <= _HEAD + _TAIL:
        return text, True
    marks = [match.start() for match in phrases.ANSWER_WORD.finditer(text, _HEAD - _REACH, len(text) - _TAIL + _REACH)]
    middle = text[marks[-1] - _REACH : marks[-1] + 3 * _REACH] if marks else ""
    # A cut must not leave half a number that reads as a whole one.
    parts = (text[:_HEAD].rstrip("0123456789"), middle.strip("0123456789"), text[-_TAIL:].lstrip("0123456789"))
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
        text = "\n".join(line for index, line in enumerate(lines) if index not in set(copied))
        # A copy that is cut off can end in the next line's bare number.
        following = int(lines[copied[-1]].partition(".")[0]) + 1
        if copied[-1] == len(lines) - 2 and re.match(rf"{following}\b(?!번)", lines[-1]):
            text = text.rpartition("\n")[0]
    for label, form in sorted(enumerate(forms, 1), key=lambda entry: -len(entry[1])):
        if len(form) >= _SHORTEST_QUOTE and form in text:
            text = re.sub(rf"[\"'“«‘]?{re.escape(form)}[.。]?[\"'”»’]?", f"⟦{chr(0xE000 + label % 6400)}⟧", text)
    return text, is_echo


@dataclass(frozen=True)
class _Mention:
    label: int
    start: int
    end: int
    before: str
    """Back to the previous label, within reach."""
    after: str
    """On to the next label, within reach."""


class _Reading:
    def __init__(self, text: str, seeks_error: bool, *, is_partial: bool = False) -> None:
        self.text, self.seeks_error, self.is_partial = text, seeks_error, is_partial
        spans = [match.span() for match in phrases.NUMBER.finditer(text)]
        starts = [*(start for start, _ in spans), len(text)]
        self.mentions = [
            _Mention(
                int(text[start:end]),
                start,
                end,
                text[max(0, start - _REACH) : start],
                text[end : min(following, end + 3 * _REACH)],
            )
            for (start, end), following in zip(spans, starts[1:], strict=True)
        ]

    def choice(self) -> Choice:
        for rule, find in (("stated", self._stated), ("alone", self._alone)):
            if found := find():
                return self._unless_taken_back(*found, rule)
        if self.is_partial or phrases.GIVES_UP.search(self.text) or phrases.UNFINISHED.search(self.text[-_REACH:]):
            return Choice(None)
        return self._verdict() or self._quoted()

    def _is_one_of_several(self, index: int) -> bool:
        mention = self.mentions[index]
        if index + 1 == len(self.mentions) or not phrases.ALSO.match(mention.after):
            return False
        other = self.mentions[index + 1]
        is_remark = mention.after.strip() in ("", ",") and not phrases.CLOSING.fullmatch(
            other.after.partition("\n")[0].rstrip(", ")
        )
        is_remark = is_remark and (mention.after == "\n" or self._judgement(other) is False)
        return other.label != mention.label and not is_remark

    def _stated(self) -> tuple[int | None, int] | None:
        """The label of the last statement (None if it names no single one), and where that statement ends."""
        result: tuple[int | None, int] | None = None
        weaker: list[tuple[int | None, int]] = []
        for index, mention in enumerate(self.mentions):
            lead = phrases.BEFORE_ANSWER.search(mention.before)
            fault = None if lead or not self.seeks_error else phrases.BEFORE_FAULT.search(mention.before)
            if not (lead or fault or phrases.AFTER_ANSWER.match(mention.after)) or phrases.ASKED.match(mention.after):
                continue
            marker = lead or fault
            if re.search(
                r"\b(?:if|whether|si)\b[^.,;\n]*$|如果[^,。]*$", mention.before[: marker.start() if marker else None]
            ):
                continue
            if self._opens_a_list(index):
                continue
            label: int | None = mention.label
            if (marker and marker["no"]) or phrases.DENIED_AFTER.match(mention.after):
                if index + 1 < len(self.mentions) and phrases.INSTEAD.match(mention.after):
                    index += 1
                    label = self.mentions[index].label
                elif result and result[0] == mention.label:
                    label = None
                else:
                    continue
            is_joined = not marker and index and self._is_one_of_several(index - 1)
            if is_joined or self._is_one_of_several(index) or self._quotes_another(self.mentions[index]):
                label = None
            if fault:
                weaker.append((label, self.mentions[index].end))
            else:
                result = (label, self.mentions[index].end)
        return result or (weaker[-1] if weaker else None)

    def _opens_a_list(self, index: int) -> bool:
        """As in "Answer:" above numbered steps."""
        mention = self.mentions[index]
        later = (other for other in self.mentions[index + 1 :] if other.before.endswith("\n"))
        return self._is_list_line(mention) and any(map(self._is_list_line, later))

    def _is_list_line(self, mention: _Mention) -> bool:
        lead, mark = mention.before.rpartition("\n")[2], phrases.LIST_MARK.match(mention.after)
        return bool(
            phrases.LEAD_IN.fullmatch(lead) and mark and mention.after[mark.end() :].partition("\n")[0].strip(" .;")
        )

    @staticmethod
    def _quotes_another(mention: _Mention) -> bool:
        mark = phrases.LIST_MARK.match(mention.after)
        quoted = _QUOTED_OPTION.match(mention.after, mark.end()) if mark else None
        return bool(quoted and ord(quoted[1]) - 0xE000 != mention.label)

    def _alone(self) -> tuple[int | None, int] | None:
        list_lines = [mention for mention in self.mentions if self._is_list_line(mention)]
        alone = []
        for index, mention in enumerate(self.mentions):
            *earlier, lead = _SENTENCE_END.split(mention.before)
            rest = _SENTENCE_END.split(self.text[mention.end : mention.end + _REACH])[0]
            is_a_figure = earlier and re.search(
                r"(confidence|score|probability|confianza|확신도|置信度):?$", earlier[-1]
            )
            if mention in list_lines:
                is_answer = len(list_lines) == 1 and mention is self.mentions[0] and "\n" not in mention.before
                is_answer = is_answer and not self.is_partial and self._judgement(mention) is not False
            else:
                is_answer = bool(phrases.LEAD_IN.fullmatch(lead) and phrases.CLOSING.fullmatch(rest))
                is_answer = is_answer and not self.text.startswith("?", mention.end + len(rest))
            if is_answer and not is_a_figure and not self._is_one_of_several(index):
                alone.append(mention)
        if not alone or (self.is_partial and alone[0].start > _HEAD and alone[-1].after.strip(" .")):
            return None
        first, last = alone[0], alone[-1]
        is_corrected = phrases.SECOND_THOUGHTS.search(self.text, first.end, last.start)
        if (len({mention.label for mention in alone}) > 1 and not is_corrected) or self._quotes_another(last):
            return None, last.end
        if len(list_lines) > 1 and last.label == list_lines[-1].label + 1 and last.after.strip() in ("", "."):
            return None, last.end  # a list that was cut off after its next number
        return last.label, last.end

    def _unless_taken_back(self, label: int | None, end: int, rule: str) -> Choice:
        turn = phrases.SECOND_THOUGHTS.search(self.text, end)
        if not turn or phrases.STANDS_BY.search(self.text, turn.end()):
            return Choice(label, rule)
        rest = _Reading(self.text[turn.end() :].lstrip(" ,.:"), self.seeks_error)
        if (corrected := rest.choice()).label is not None:
            return corrected
        is_unshaken = not (rest.mentions or phrases.SOUND.search(rest.text) or phrases.GIVES_UP.search(rest.text))
        return Choice(label if is_unshaken and len(rest.text) > 20 else None, rule)

    def _judgement(self, mention: _Mention) -> bool | None:
        """Whether the words about this option make it the one sought; None when they say neither."""
        lead = _CLAUSE_END.split(_SENTENCE_END.split(mention.before)[-1])[-1]
        lead = re.split(r"\d", lead)[-1]
        mark = phrases.LIST_MARK.match(mention.after)
        rest = mention.after[mark.end() if mark else 0 :]
        rest = _SENTENCE_END.split(rest)[0] + ("?" if re.match(r"[^.\n;。]*\?", rest) else "")
        if phrases.DENIAL.search(lead) or phrases.DENIED_AFTER.match(mention.after):
            return False
        # What follows the last comma before another label is about that label.
        if (
            len(clauses := _CLAUSE_END.split(rest)) > 1
            and mention.end + len(mention.after) < len(self.text)
            and mention.after.endswith(rest)
        ):
            rest = " ".join(clauses[:-1])
        for words in (rest, lead):
            is_denied = phrases.NOT_SOUND.search(words)
            is_sound = phrases.SOUND.search(words) and not is_denied
            if is_sound or is_denied or phrases.FAULTY.search(words):
                return None if phrases.DOUBT.search(lead + rest) else bool(is_sound) != self.seeks_error
        return None

    def _verdict(self) -> Choice | None:
        labelled = [
            (index, mention)
            for index, mention in enumerate(self.mentions)
            if phrases.LABEL_WORD_BEFORE.search(mention.before) or phrases.LABEL_WORD_AFTER.match(mention.after)
        ]
        judged = [(index, mention, self._judgement(mention)) for index, mention in labelled]
        # A later word on an option replaces an earlier one.
        latest = {mention.label: (index, judgement) for index, mention, judgement in judged if judgement is not None}
        sought = [index for index, judgement in latest.values() if judgement]
        if not sought:
            return None
        index = sought[0]
        is_joined = self._is_one_of_several(index) or (
            index > 0 and self._is_one_of_several(index - 1) and self.mentions[index - 1].after != "\n"
        )
        # In a copy of the list, a sentence may hold a word such as "wrong" of its own.
        unjudged = [mention for _, mention, judgement in judged if judgement is None and self._is_list_line(mention)]
        if len(sought) > 1 or is_joined or unjudged or self._quotes_another(self.mentions[index]):
            return Choice(None)
        return self._unless_taken_back(self.mentions[index].label, self.mentions[index].end, "verdict")

    def _quoted(self) -> Choice:
        labels = {ord(mark) - 0xE000 for mark in _QUOTED_OPTION.findall(self.text)}
        if len(labels) != 1 or any(mention.label not in labels for mention in self.mentions):
            return Choice(None)
        around = _QUOTED_OPTION.sub(" ", self.text, count=1)
        is_rejected = (phrases.SOUND if self.seeks_error else phrases.FAULTY).search(around)
        is_bare = not re.search(r"\w", _QUOTED_OPTION.sub("", around))
        lead = self.text[: self.text.index("⟦")]
        is_named = phrases.BEFORE_ANSWER.search(lead) or (self.seeks_error and phrases.FAULTY.search(around))
        is_denied = phrases.DENIAL.search(lead) or phrases.DOUBT.search(around)
        return Choice(labels.pop() if is_bare or (is_named and not is_rejected and not is_denied) else None, "quoted")
