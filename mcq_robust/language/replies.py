"""The patterns by which a reply names, accepts or rejects an option, put together from every language's phrases.

They are matched against `reply_text.plain` text. `data/en/phrases.toml` says what each key holds.
"""

import functools
import re

import msgspec

from mcq_robust.language.folders import BUILT_IN_LANGUAGES, PhraseTable, any_entry

_OPENING = 240


class ReplyPhrases:
    """Each pattern is compiled when it is first used: most replies are a bare label, and need none."""

    def __init__(self, own: PhraseTable) -> None:
        tables = [*(file.replies for file in BUILT_IN_LANGUAGES.phrases.values()), own]
        self._any = any_of = functools.partial(any_entry, tables)
        self._noun = any_of("noun")
        self._suffix = rf"(?: ?{any_of('suffix')})?[)\]】]?"
        self._link = rf"(?:[\s:=#()\[\]【】>→,、✅👉🎯-]|\.{{3}}|{any_of('noun', 'article', 'prefix', 'link')})"
        self._answer = any_of("answer", "weak_answer")
        self._closing = rf"{self._suffix} ?{any_of('closing')}?[ .!。;]*"

    @functools.cache  # noqa: B019  (there is one instance for each set of languages)
    def words(self, key: str) -> re.Pattern[str]:
        """A key's phrases as they stand."""
        return re.compile(self._any(key), re.MULTILINE)

    def is_refusal(self, reply: str) -> bool:
        """Only the opening counts: an answer that ends with a caveat is still an answer."""
        return bool(self.words("refusal").search(BUILT_IN_LANGUAGES.folded(reply.lstrip()[:_OPENING])))

    @functools.cached_property
    def _number(self) -> re.Pattern[str]:
        counted = rf"[a-z]|[.,:/]\d| ?(?:%|{self._any('counted')})"
        return re.compile(rf"(?<![\d.a-z])(?<!\d[,:/])(?<![ :=]-)(?<!^-)\d{{1,9}}(?!\d)(?!{counted})")

    @functools.cached_property
    def _numbered(self) -> re.Pattern[str]:
        return re.compile(rf"{self._any('numbered')} ?\Z")

    def labels_in(self, text: str) -> list[tuple[int, int]]:
        """The spans of the numbers that could be labels: no count, share, decimal or number of a step."""
        spans = (match.span() for match in self._number.finditer(text))
        return [(start, end) for start, end in spans if not self._numbered.search(text, max(0, start - 15), start)]

    def _before(self, lead: str) -> re.Pattern[str]:
        link = self._link
        return re.compile(rf"{lead}{link}{{0,16}}?(?P<no>{self._any('no')}{link}{{0,8}})?\Z", re.MULTILINE)

    def _after(self, key: str) -> re.Pattern[str]:
        return re.compile(rf"{self._suffix} ?{self._any(key)}")

    @functools.cached_property
    def before_answer(self) -> re.Pattern[str]:
        return self._before(rf"{self._answer}(?: ?\([^()\n]{{1,25}}\))?")

    @functools.cached_property
    def before_fault(self) -> re.Pattern[str]:
        return self._before(self._any("fault"))

    @functools.cached_property
    def after_answer(self) -> re.Pattern[str]:
        return self._after("answer_after")

    @functools.cached_property
    def denied_after(self) -> re.Pattern[str]:
        return self._after("denied_after")

    @functools.cached_property
    def asked(self) -> re.Pattern[str]:
        return re.compile(rf"{self._suffix} ?(?:\?|{self._any('asked')})")

    @functools.cached_property
    def instead(self) -> re.Pattern[str]:
        return re.compile(rf"{self._suffix}[ ,;.。、-]*{self._any('instead')}{self._link}{{0,8}}$")

    @functools.cached_property
    def also(self) -> re.Pattern[str]:
        """What stands between two labels that are named together."""
        joining, before = self._any("joining"), self._any("article", "prefix", "noun")
        return re.compile(
            rf"{self._suffix} ?(?:[,、/&~–-]|(?:, ?)?{joining})(?: ?{self._any('maybe')})?(?:[ #(]|{before})*$|\n$| #$"
        )

    @functools.cached_property
    def label_word_before(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self._any('noun', 'prefix')} ?|\bla |#)\(?$")

    @functools.cached_property
    def label_word_after(self) -> re.Pattern[str]:
        return re.compile(
            rf" ?(?:(?!{self._any('counter')}){self._any('suffix')}|[)✓✗✔✘❌])|[.:] | {self._any('verb')}"
        )

    @functools.cached_property
    def lead_in(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self._link}|{self._any('opening')})*")

    @functools.cached_property
    def closing(self) -> re.Pattern[str]:
        return re.compile(self._closing)

    @functools.cached_property
    def list_mark(self) -> re.Pattern[str]:
        return re.compile(rf"{self._suffix}(?:[.:]| ?[-–—(]|(?<=[)\]]) | (?=⟦)) ?")

    @functools.cached_property
    def sound(self) -> re.Pattern[str]:
        return re.compile(rf"{self._any('sound')}|[✓✔✅]")

    @functools.cached_property
    def faulty(self) -> re.Pattern[str]:
        return re.compile(rf"{self._any('faulty')}|[✗✘❌→]")

    @functools.cached_property
    def doubt(self) -> re.Pattern[str]:
        return re.compile(rf"\?|{self._any('doubt')}")

    @functools.cached_property
    def denial(self) -> re.Pattern[str]:
        return re.compile(rf"{self._any('no', 'rejecting')}{self._link}{{0,8}}$")

    @functools.cached_property
    def second_thoughts(self) -> re.Pattern[str]:
        return re.compile(
            rf"(?:^|[.!?。\n;—…、] ?|, )(?:{self._any('interjection')}[,.、]* ?)?{self._any('second_thoughts')}"
        )

    @functools.cached_property
    def concluding(self) -> re.Pattern[str]:
        """Before a label that ends its sentence. A bare number there may be a value."""
        article, noun = rf"(?:{self._any('article')} )?", rf"(?:{self._noun} ?|#)"
        return re.compile(
            rf"{self._any('concluding')}[,、]? ?{article}(?P<noun>{noun})?\(?\Z|"
            rf"(?P<left>{self._any('leaving')}) ?{article}{noun}?\Z"
        )

    @functools.cached_property
    def as_a_noun(self) -> re.Pattern[str]:
        """As in "answer 3 is tempting", which speaks of an option and states nothing."""
        return re.compile(rf"{self._any('answer_word')} ?[(#]?")

    @functools.cached_property
    def other_heading(self) -> re.Pattern[str]:
        """As in "Runner-up answer:"."""
        word = rf"(?!{self._any('confirming')} )[a-zà-ɏ-]+"
        return re.compile(rf"(?:{word} ){{1,2}}{self._any('answer_word')}: ?#?")

    @functools.cached_property
    def numbered_answer(self) -> re.Pattern[str]:
        """In "Answer 2: 17", the 2 counts the questions."""
        return re.compile(rf"^({self._any('answer_word')}) ?#?\d+ ?: ?(?=#?\d)", re.MULTILINE)

    @functools.cached_property
    def goes_on(self) -> re.Pattern[str]:
        """What makes a letter or a short text the start of a phrase, as in "a cat", and not an option's name."""
        return re.compile(rf" (?!{self._any('verb', 'after_label')}|[A-Z]{{1,3}}\b(?! [a-z]))[A-Za-zÀ-ɏ]")

    @functools.cached_property
    def new_question(self) -> re.Pattern[str]:
        turn = r"<\|(?:im_start|endoftext|user|start_header_id)\|>|<start_of_turn>user"
        return re.compile(rf"\n[\s#*>]*{self._any('new_question')} ?\d*\**[:：]|{turn}", re.IGNORECASE)

    @functools.cached_property
    def out_of_all(self) -> re.Pattern[str]:
        """As in "9 out of the 20 options." """
        return re.compile(rf"(?<=\d) (?=[a-z][a-z ]+ \d+ [a-z]){self._any('closing')}(?=[.,]|$)")

    @functools.cached_property
    def value_then_label(self) -> re.Pattern[str]:
        """In "the answer is 12, which is option 3", the 12 is what option 3 says."""
        article, marked = rf"(?:{self._any('article')} )?", rf"\d+{self._any('suffix')}"
        value = (
            rf"(?![ :#]|{self._any('link', 'article', 'noun', 'prefix')}|{marked})(?:[^\n.;。,()]|(?<=\S)[.,]"
            rf"(?=\S)){{1,50}}?"
        )
        same = rf"(?: ?[,、(=→—–-] ?| )(?:{self._any('equating')},? ?|(?<=[(,→—–-])|(?<=[,→—–-] ))"
        label = rf"{article}(?:{self._any('noun', 'prefix')} ?[(#]?\d+|{marked}){self._suffix}{self._any('closing')}?"
        return re.compile(
            rf"(?P<lead>{self._answer}{self._link}{{0,6}}?){value}{same}(?={label}\)?(?:[.。]|$))", re.MULTILINE
        )

    @functools.cached_property
    def plain_line(self) -> re.Pattern[str]:
        lead = rf"(?:{self._any('confirming', 'article')} ){{0,2}}(?:{self._any('final_answer')}|{self._answer})"
        return re.compile(rf"(?:{lead})?{self._link}{{0,8}}(?P<label>\d{{1,9}}){self._closing}")

    @functools.cached_property
    def unfinished(self) -> re.Pattern[str]:
        return re.compile(rf"{self._answer}{self._link}{{1,16}}$")

    @functools.cached_property
    def free_marker(self) -> re.Pattern[str]:
        """What stands before a free answer: "Final answer:", "the answer is", or a heading."""
        word = self._any("final_answer", "answer_word")
        return re.compile(
            rf"{word}[*_ ]*[:：]|{self._any('free_answer')}:?|^####(?= *[-–−$\d][^a-z\n]*$)|^[#*_ ]*{word}[*_ ]*$",
            re.IGNORECASE | re.MULTILINE,
        )

    @functools.cached_property
    def sentence_opening(self) -> re.Pattern[str]:
        words = self._any("opening", "concluding", "confirming", "article", "turn", "second_thoughts")
        return re.compile(rf"(?:^|[\n.!?,:;。、])[\W_]*(?:(?:{words}|then|and)\W*)*$", re.IGNORECASE)


_for_own = functools.cache(lambda own: ReplyPhrases(msgspec.json.decode(own)))


def reply_phrases(own: PhraseTable | None = None) -> ReplyPhrases:
    """Of the built-in languages, and of the user's `own`."""
    return _for_own(msgspec.json.encode(own or {}))


def is_refusal(reply: str) -> bool:
    return reply_phrases().is_refusal(reply)
