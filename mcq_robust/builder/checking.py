"""What a checker is, how one is found, and the test that it must pass before it may vote."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcq_robust.builder.edits import Span
from mcq_robust.builder.kinds import CLASS_OF, CLASSES
from mcq_robust.core import plugins
from mcq_robust.core.errors import InputError, log, unknown
from mcq_robust.core.hashing import digest
from mcq_robust.core.text import counted, normalized, shortened
from mcq_robust.readers.verdicts import read_verdicts

CHECKERS = plugins.PluginKind("checker", "checkers", "check", Path(__file__).parent / "checkers")
_DEFAULTS = {
    "ko": ("hunspell", "kiwi", "ko-rules"),
    "en": ("hunspell", "wordfreq", "en-rules"),
    "es": ("hunspell", "wordfreq"),
}
KNOWN_GOOD = {
    "ko": ["나는 어제 학교에서 밥을 먹었다.", "오늘은 날씨가 좋다."],
    "en": ["We received the letter this morning.", "The house is near the river."],
    "es": ["Mi hermano vive en una casa grande.", "Hoy hace buen tiempo."],
}
KNOWN_BAD = {
    "ko": ["나도 할수 있다고 생각했다.", "벌써 저녁이 됬다.", "그것은 중요한 역활을 한다."],
    "en": ["We recieved teh letter.", "It is definately a apple.", "They could of come."],
    "es": ["Mi ermano bive en una casa.", "Hoy ace buen tienpo."],
}
DOUBT = "doubt"
"""The class of a span that keeps a sentence from being clean, and yet is no vote for an error."""
_BATCH = 2000

Spans = list[Span] | None
"""What a checker found in one sentence; None when it failed, and so has not voted."""


@dataclass(frozen=True)
class Ballot:
    """One checker's findings in every sentence."""

    name: str
    version: str
    flags: Mapping[str, Spans]
    covers: frozenset[str] = frozenset(CLASSES)
    is_reading: bool = False
    """A stored blind reading. Readings alone cannot carry a target."""

    def covers_kind(self, kind: str) -> bool:
        return kind in self.covers or CLASS_OF[kind] in self.covers


def default_checkers(lang: str) -> Sequence[str]:
    return _DEFAULTS.get(lang, ("hunspell",))


def spans_of(sentence: str, words: Iterable[str], kind: str = "") -> list[Span]:
    """Where these words stand. One that the sentence lacks flags it whole: the checker did find something."""
    spans = []
    for word in map(normalized, words):
        starts = [at for at in range(len(sentence)) if sentence.startswith(word, at)] if word else []
        whole = [
            at for at in starts if not (sentence[at - 1 : at] + sentence[at + len(word) :][:1]).strip(" .,;:?!¿¡\"'")
        ]
        spans += [Span(at, at + len(word), kind) for at in whole or starts] or [Span(0, len(sentence), kind)]
    return spans


def stored_ballot(path: Path, *, is_reading: bool) -> Ballot:
    flags = {
        sentence: spans_of(sentence, verdict.wrong, DOUBT if verdict.is_doubt else "")
        for sentence, verdict in read_verdicts(path).items()
    }
    source = "stored blind reading" if is_reading else "verdicts from a file"
    return Ballot(path.stem, f"{source} #{digest(flags)[:8]}", flags, is_reading=is_reading)


def require_trust(name: str, flags: Mapping[str, Spans], good: Sequence[str], bad: Sequence[str]) -> None:
    """A broken checker can reject every word, or none, without any error of its own."""
    for sentence in good:
        if flags[sentence] != []:
            did = "gave no verdict on" if flags[sentence] is None else "flagged"
            raise InputError(f"The checker {name} {did} the clean sentence {sentence!r}, so it cannot be trusted.")
    if bad and not any(flags[sentence] for sentence in bad):
        raise InputError(
            f"The checker {name} found no error in {' or '.join(map(repr, bad))}, so it cannot be trusted."
        )


class Checker:
    """A plugin file. It has passed its test once this exists."""

    def __init__(self, name: str, lang: str, plugin_dirs: Sequence[str] = ()) -> None:
        self.name, self._lang = name, lang
        self._path = CHECKERS.locate(name, plugin_dirs)
        module = plugins.load_module(self._path)
        self._function = CHECKERS.function_of(module)
        if lang not in getattr(module, "LANGUAGES", [lang]):
            raise InputError(
                f"The checker {name} is for {', '.join(module.LANGUAGES)}, and these sentences are in {lang}."
            )
        covers = getattr(module, "COVERS", CLASSES)
        self._covers = frozenset([covers] if isinstance(covers, str) else covers)
        for stray in self._covers - {*CLASSES, *CLASS_OF}:
            raise unknown("class or kind", str(stray), (*CLASSES, *CLASS_OF), place=f"{self._path}, COVERS")
        version = self._guarded(module.version, lang) if hasattr(module, "version") else None
        self._version = str(version or f"file {plugins.content_digest(self._path)[:8]}")
        good = getattr(module, "KNOWN_GOOD", KNOWN_GOOD.get(lang, []))
        bad = getattr(module, "KNOWN_BAD", KNOWN_BAD.get(lang, []))
        require_trust(name, self._flags([*good, *bad]), good, bad)

    def ballot(self, sentences: Sequence[str]) -> Ballot:
        flags: dict[str, Spans] = {}
        for start in range(0, len(sentences), _BATCH):
            batch = sentences[start : start + _BATCH]
            try:
                flags |= self._flags(batch)
            except InputError as error:
                log.warning(f"{self.name} failed, and has not voted on {counted(len(batch), 'sentence')}: {error}")
                flags |= dict.fromkeys(batch)
        return Ballot(self.name, self._version, flags, self._covers)

    def _guarded(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise plugins.plugin_error(self._path, error) from error

    def _flags(self, sentences: Sequence[str]) -> dict[str, Spans]:
        results = self._guarded(lambda: list(self._function(list(sentences), self._lang)))
        if len(results) != len(sentences):
            raise InputError(
                f"{self._path}: `check` gave {counted(len(results), 'result')} for {len(sentences)} sentences."
            )
        return {sentence: self._spans(sentence, found) for sentence, found in zip(sentences, results, strict=True)}

    def _spans(self, sentence: str, found: Any) -> Spans:
        if found is None:
            return None
        spans = []
        for entry in found if isinstance(found, list | tuple) else [None]:
            match entry:
                case str():
                    spans += spans_of(sentence, [entry])
                case [int() as start, int() as end, *kind] if 0 <= start < end <= len(sentence):
                    spans.append(Span(start, end, str(kind[0]) if kind else ""))
                case _:
                    raise InputError(
                        f"{self._path}: `check` gave {shortened(repr(found), 60)} for a sentence. "
                        "It must give None, or "
                        "a list of wrong words or of (start, end, class)."
                    )
        return spans
