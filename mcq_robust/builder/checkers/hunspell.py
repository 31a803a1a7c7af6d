"""Hunspell, with the system's dictionaries. The Korean one is GPL-3, so it is used in place and never shipped."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from mcq_robust.builder.edits import WORD, Span
from mcq_robust.core.errors import InputError
from mcq_robust.core.plugins import content_digest
from mcq_robust.language import korean

COVERS = ("spelling", "missing-space")
_DICTIONARIES = {"ko": ("ko_KR", "ko"), "en": ("en_US", "en-us"), "es": ("es_ES", "es")}
_LONGEST_ENTRY = 255


def _hunspell(*arguments: str, words: str = "", home: str | None = None) -> str:
    # Under a locale that is not UTF-8, it splits words at every letter beyond ASCII.
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    if home:  # it takes personal word lists from there, and from the working folder
        environment |= {"HOME": home, "USERPROFILE": home, "WORDLIST": os.path.join(home, "none")}
    done = subprocess.run(
        ["hunspell", *arguments],
        input=words,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=environment,
        cwd=home,
    )
    if done.returncode and words:
        raise InputError(f"Hunspell failed: {done.stderr.strip()}")
    return done.stdout if words else done.stdout + done.stderr


@functools.cache
def _dictionary(lang: str) -> Path:
    name, package = _DICTIONARIES.get(lang, (lang, lang))
    listed = map(Path, _hunspell("-D").splitlines()) if shutil.which("hunspell") else ()
    for path in listed:
        if name in (path.name, path.name.partition("_")[0]) and path.with_suffix(".dic").is_file():
            return path
    raise InputError(
        f"The checker hunspell needs Hunspell and its {name} dictionary. On Debian or Ubuntu: apt install hunspell "
        f"hunspell-{package}. To do without it, name the other checkers with --checker."
    )


def version(lang: str) -> str:
    path = _dictionary(lang)
    program = re.search(r"Hunspell [\d.]+", _hunspell("-v"))
    return f"{program[0] if program else 'Hunspell'}, {path.name}#{content_digest(path.with_suffix('.dic'))[:8]}"


def _rejected(words: set[str], lang: str) -> set[str]:
    source = _dictionary(lang)
    with tempfile.TemporaryDirectory() as folder:
        # At an entry over 255 bytes, which the Korean dictionary has, Hunspell 1.7.2 silently rejects every word.
        entries = source.with_suffix(".dic").read_bytes().splitlines(keepends=True)
        copy = Path(folder, source.name)
        copy.with_suffix(".dic").write_bytes(b"".join(entry for entry in entries if len(entry) <= _LONGEST_ENTRY))
        shutil.copy(source.with_suffix(".aff"), folder)
        return set(
            _hunspell("-i", "utf-8", "-d", str(copy), "-l", words="\n".join(["", *sorted(words)]), home=folder).split()
        )


def _is_excused(sentence: str, word: re.Match[str], lang: str) -> bool:
    """Names are no misspellings. In Korean they are those that Kiwi knows; elsewhere, acronyms and the like."""
    if lang != "ko":
        return word[0][1:] != word[0][1:].lower()
    if not all(map(korean.is_syllable, word[0])):
        return True
    parts = [part for part in korean.morphemes(sentence) if word.start() <= part.start < word.end()]
    is_name = parts and parts[0].tag == "NNP" and parts[0].is_known
    return bool(is_name and all(part.tag.startswith(("J", "VCP", "E")) for part in parts[1:]))


def check(sentences: Sequence[str], lang: str) -> list[list[Span]]:
    words = [list(WORD.finditer(sentence.replace("’", "'"))) for sentence in sentences]
    rejected = _rejected({word[0] for found in words for word in found}, lang)
    if lang == "ko":
        korean.analyze(sentences)
    return [
        [
            Span(*word.span(), "spelling")
            for word in found
            if word[0] in rejected and not _is_excused(sentence, word, lang)
        ]
        for sentence, found in zip(sentences, words, strict=True)
    ]
