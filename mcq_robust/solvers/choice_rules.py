"""The rules that find a choice in plain text: among its mentions of numbers, which one is the answer."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from mcq_robust.solvers import choice_phrases as phrases

HEAD, REACH = 2000, 120
"""How much of a long reply's start is kept, and how far from a number its words are read."""
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。\n;]")
_CLAUSE_END = re.compile(r"[,，]|\b(?:but|while|pero)\b")
_QUOTED_OPTION = re.compile("⟦([\ue000-\uf8ff])⟧")
_VERB_ENDING = 5

_Found = tuple[int | None, int]
"""A label (None if no single one is named), and where the words that name it end."""


class Choice(NamedTuple):
    label: int | None
    rule: str = ""
    is_plain: bool = False


@dataclass(frozen=True)
class _Mention:
    label: int
    start: int
    end: int
    before: str
    """Back to the previous label, within reach."""
    after: str
    """On to the next label, within reach."""

    @property
    def is_labelled(self) -> bool:
        """Whether the words beside the number show that it names an option."""
        lead = phrases.LABEL_WORD_BEFORE.search(self.before.rpartition("\n")[2].rstrip("是为"))
        return bool(lead or phrases.LABEL_WORD_AFTER.match(self.after))


class ReplyReader:
    def __init__(
        self,
        text: str,
        seeks_error: bool,
        *,
        is_partial: bool = False,
        ends_apart: bool = False,
        only_labels: bool = False,
    ) -> None:
        """`ends_apart` says that a blank line stood above the last, and `only_labels` that no number is a value."""
        self._ends_apart, self._only_labels = ends_apart, only_labels
        self.text, self.seeks_error, self.is_partial = text, seeks_error, is_partial
        spans = [match.span() for match in phrases.NUMBER.finditer(text)]
        starts = [*(start for start, _ in spans), len(text)]
        self.mentions = [
            _Mention(
                int(text[start:end]),
                start,
                end,
                text[max(0, start - REACH) : start],
                text[end : min(following, end + 3 * REACH)],
            )
            for (start, end), following in zip(spans, starts[1:], strict=True)
        ]

    def choice(self) -> Choice:
        firm, weak = self._stated()
        for rule, find in (
            ("stated", lambda: firm),
            ("alone", self._last_line),
            ("stated", lambda: weak),
            ("alone", self._alone),
        ):
            if found := find():
                if find == self._alone and (concluded := self._concluded()) and concluded.label != found[0]:
                    return Choice(None)
                return self._unless_taken_back(*found, rule)
        if self.is_partial or phrases.GIVES_UP.search(self.text) or phrases.UNFINISHED.search(self.text[-REACH:]):
            return Choice(None)
        return (
            self._not_this_but_that()
            or self._concluded()
            or self._verdict()
            or self._only_one_named()
            or self._quoted()
        )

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

    def _stated(self) -> tuple[_Found | None, _Found | None]:
        """The last firm statement of an answer, and the last weak one."""
        result: _Found | None = None
        weaker: list[_Found] = []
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
            sentence = _SENTENCE_END.split(mention.before[: marker.start() if marker else None])[-1]
            if self._opens_a_list(index) or phrases.FORMERLY.search(phrases.TURN.split(sentence)[-1]):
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
            is_joined = index and self._is_one_of_several(index - 1)
            if is_joined or self._is_one_of_several(index) or self._quotes_another(self.mentions[index]):
                label = None
            if fault or phrases.SUPPOSING.search(sentence) or (lead and phrases.WEAK_LEAD.match(lead[0])):
                weaker.append((label, self.mentions[index].end))
            elif not self._is_a_remark(self.mentions[index], lead):
                result = (label, self.mentions[index].end)
            elif not result and not self._has_an_answer_before(index):
                weaker.append((label, self.mentions[index].end))
        return result, weaker[-1] if weaker else None

    def _is_a_remark(self, mention: _Mention, lead: re.Match[str] | None) -> bool:
        """It speaks of an option in passing: "answer 3 is tempting", or "many pick 3, but"."""
        rest = _SENTENCE_END.split(self.text[mention.end : mention.end + REACH])[0]
        if lead and phrases.AS_A_NOUN.fullmatch(lead[0]) and not phrases.CLOSING.fullmatch(rest):
            return not phrases.AFTER_ANSWER.match(rest)
        opens_the_line = lead and phrases.PLAIN_LINE.fullmatch(mention.before.rpartition("\n")[2] + str(mention.label))
        return not opens_the_line and bool(phrases.TURN.search(rest))

    def _has_an_answer_before(self, index: int) -> bool:
        return index > 0 and bool(phrases.PLAIN_LINE.fullmatch(_SENTENCE_END.split(self.text[:REACH])[0]))

    def _last_line(self) -> _Found | None:
        """After steps or working, whose own numbers are no rivals to it."""
        *earlier, last = self.text.rsplit("\n", 2)
        if not earlier or not self.mentions or not phrases.PLAIN_LINE.fullmatch(last) or last[0] == "=":
            return None
        mention, above = self.mentions[-1], earlier[-1]
        is_one_of_a_column = bool(phrases.PLAIN_LINE.fullmatch(above)) and above[0] != "="
        if mention.start < len(self.text) - len(last) or is_one_of_a_column or re.search(r"[=+:,]$", above):
            return None
        return (None if self._stops_mid_list(mention) else mention.label), mention.end

    def _stops_mid_list(self, last: _Mention) -> bool:
        """The reply ends on a label that is written just as those before it, each of which had words after it."""
        lead, rest = _SENTENCE_END.split(last.before)[-1].strip(), self.text[last.end :]
        alike = [
            each
            for each in self.mentions[:-1]
            if _SENTENCE_END.split(each.before)[-1].strip() == lead and each.after.startswith(f"{rest} ")
        ]
        if not lead and not rest:  # numbered steps may end in a bare label, but a review that has found nothing may not
            alike = [each for each in self.mentions[:-1] if self._is_list_line(each)]
            alike = alike if all(self._judgement(each) is False for each in alike) else []
        return last is self.mentions[-1] and len(alike) > 1 and not (self._ends_apart and not rest.startswith("."))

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

    def _alone(self) -> _Found | None:
        list_lines = [mention for mention in self.mentions if self._is_list_line(mention)]
        alone = []
        for index, mention in enumerate(self.mentions):
            *earlier, lead = _SENTENCE_END.split(mention.before)
            rest = _SENTENCE_END.split(self.text[mention.end : mention.end + REACH])[0]
            is_a_figure = earlier and re.search(
                r"(confidence|score|probability|confianza|확신도|置信度):?$", earlier[-1]
            )
            if mention in list_lines:
                is_answer = len(list_lines) == 1 and mention is self.mentions[0] and "\n" not in mention.before
                is_answer = is_answer and not self.is_partial and not self._is_dismissed(mention)
            else:
                is_answer = bool(phrases.LEAD_IN.fullmatch(lead) and phrases.CLOSING.fullmatch(rest))
                is_answer = is_answer and not self.text.startswith("?", mention.end + len(rest))
            if is_answer and not is_a_figure and not self._is_one_of_several(index):
                alone.append(mention)
        if not alone or (self.is_partial and alone[0].start > HEAD and alone[-1].after.strip(" .")):
            return None
        first, last = alone[0], alone[-1]
        is_corrected = phrases.SECOND_THOUGHTS.search(self.text, first.end, last.start)
        if (len({mention.label for mention in alone}) > 1 and not is_corrected) or self._quotes_another(last):
            return None, last.end
        return None if self._stops_mid_list(last) else last.label, last.end

    def _is_dismissed(self, mention: _Mention) -> bool:
        """The option's own text may follow its label, with any word in it. A verdict on it closes the sentence."""
        mark = phrases.LIST_MARK.match(mention.after)
        rest = _SENTENCE_END.split(mention.after[mark.end() if mark else 0 :])[0]
        closes = any(
            len(rest) - found.end() <= _VERB_ENDING
            for words in (phrases.SOUND, phrases.FAULTY)
            for found in words.finditer(rest)
        )
        return closes and self._judgement(mention) is False

    def _unless_taken_back(self, label: int | None, end: int, rule: str) -> Choice:
        turn = phrases.SECOND_THOUGHTS.search(self.text, end)
        # In "3 is tempting, but no", it is the 3 that is turned down.
        own_sentence = _SENTENCE_END.split(self.text[end : turn.start() + 1])[1:][-1:] if turn else []
        if not turn or any(map(phrases.NUMBER.search, own_sentence)) or phrases.STANDS_BY.search(self.text, turn.end()):
            return Choice(label, rule)
        rest = ReplyReader(self.text[turn.end() :].lstrip(" ,.:"), self.seeks_error, only_labels=self._only_labels)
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

    def _not_this_but_that(self) -> Choice | None:
        if len(self.mentions) != 2 or not phrases.INSTEAD.match((first := self.mentions[0]).after):
            return None
        is_denied = phrases.DENIAL.search(first.before) or phrases.DENIED_AFTER.match(first.after)
        return (
            Choice(self.mentions[1].label, "stated")
            if is_denied and phrases.CLOSING.fullmatch(self.mentions[1].after)
            else None
        )

    def _verdict(self) -> Choice | None:
        judged = [
            (index, each, self._judgement(each))
            for index, each in enumerate(self.mentions)
            if each.is_labelled or self._only_labels
        ]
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

    def _concluded(self) -> Choice | None:
        """As in "..., so option 3", where no other sentence ends that way."""
        found = [
            mention
            for index, mention in enumerate(self.mentions)
            if (lead := phrases.CONCLUDING.search(mention.before))
            and (lead["noun"] or lead["left"] or self._only_labels)
            and phrases.CLOSING.fullmatch(_SENTENCE_END.split(self.text[mention.end : mention.end + REACH])[0])
            and not self._is_one_of_several(index)
            and not phrases.DOUBT.search(_SENTENCE_END.split(mention.before)[-1] + mention.after[:3])
        ]
        if len({mention.label for mention in found}) != 1:
            return None
        return self._unless_taken_back(found[-1].label, found[-1].end, "stated")

    def _only_one_named(self) -> Choice | None:
        """The reply speaks of an error, and of one option, on which it casts no doubt."""
        if not self.seeks_error or len(self.mentions) != 1 or not (mention := self.mentions[0]).is_labelled:
            return None
        if phrases.DOUBT.search(self.text) or self._judgement(mention) is False or self._quotes_another(mention):
            return None
        lead = self.text[: mention.start]
        is_a_message = re.match(r"\W*\w*error\b|.*\([^()]+$", lead)  # as in "Error: reset by peer (status 54)"
        is_sought = phrases.FAULTY.search(lead) and not phrases.SOUND.search(lead) and not is_a_message
        return self._unless_taken_back(mention.label, mention.end, "verdict") if is_sought else None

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
