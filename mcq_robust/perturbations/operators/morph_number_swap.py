"""A noun from singular to plural or back, only where nothing else in the sentence has to agree with it."""

import itertools
import random
import re

from mcq_robust.language import korean
from mcq_robust.language.lexicon import is_number_word, lexicon
from mcq_robust.perturbations.editing import Replacement, edited, korean_substitutions, outside_verbatim, with_particle

CATEGORY = "morphological"
ENGLISH_PREPOSITIONS = "of|for|with|about|from|on|in|at|to|into"
SPANISH_PREPOSITIONS = "de|para|con|sobre|por|en|desde|a"
# Singular and plural, for masculine and then feminine nouns.
SPANISH_DETERMINERS = {
    "m": {"el": "los", "este": "estos", "mi": "mis", "tu": "tus", "su": "sus", "nuestro": "nuestros"},
    "f": {"la": "las", "esta": "estas", "mi": "mis", "tu": "tus", "su": "sus", "nuestra": "nuestras"},
}
COUNTS = re.compile(
    r"\b(?:one|each|all|both|some|many|most|it|them|uno|una|cada|tod[oa]s|algun[oa]s|much[oa]s)\b", re.IGNORECASE
)


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    if lang not in ("ko", "en", "es") or (lang != "ko" and COUNTS.search(text)):
        return None
    edits = {"ko": _korean, "en": _english, "es": _spanish}[lang](text)
    return edited(text, [rng.choice(edits)]) if edits else None


def _english(text: str) -> list[Replacement]:
    """The object of a preposition or a verb, at the end of its phrase."""
    words = lexicon("en")
    other = {singular: str(plural) for singular, plural in words.nouns.items()}
    other |= {plural: singular for singular, plural in other.items()}
    governors = "|".join([ENGLISH_PREPOSITIONS, *words.verbs, *(past for past, _ in words.verbs.values())])
    pattern = rf"\b(?:{governors}) (?:the|my|your|our|their|his|her) (\w+)(?=[.?!]|$| (?:{ENGLISH_PREPOSITIONS}) )"
    matches = outside_verbatim(text, re.finditer(pattern, text))
    return [Replacement(*match.span(1), other[match[1]]) for match in matches if match[1] in other]


def _spanish(text: str) -> list[Replacement]:
    words = lexicon("es")
    other: dict[str, str] = {}
    for singular, (plural, gender) in (
        (noun, forms[:2]) for noun, forms in words.nouns.items() if isinstance(forms, tuple)
    ):
        for one, many in SPANISH_DETERMINERS[gender].items():
            other |= {f"{one} {singular}": f"{many} {plural}", f"{many} {plural}": f"{one} {singular}"}
    governors = "|".join([SPANISH_PREPOSITIONS, *words.verbs])
    edits = []
    for match in re.finditer(rf"\b({governors}) (\w+ \w+)(?=[.?!]|$| (?:{SPANISH_PREPOSITIONS}) )", text):
        if match[2] in other:
            phrase = re.sub(r"^(de|a) el ", r"\1l ", f"{match[1]} {other[match[2]]}")
            edits.append(Replacement(*match.span(), phrase))
    return edits


def _korean(text: str) -> list[Replacement]:
    """Korean has no agreement, but a noun that is counted takes no 들."""
    if re.search(r"\d|몇", text) or any(map(is_number_word, text.split())):
        return []
    countable = lexicon("ko").countable
    edits = korean_substitutions(text, lambda noun: f"{noun.form}들" if noun.form in countable else None)
    edits = [edit for edit in edits if not re.search("들(?:$|이[야에]|입|인)", edit.text)]
    morphemes = korean.morphemes(text)
    for noun, suffix in itertools.pairwise(morphemes):
        particle = re.match(r"\w*", text[suffix.end :])
        if (
            noun.tag == "NNG"
            and (suffix.form, suffix.tag) == ("들", "XSN")
            and particle
            and (word := with_particle(noun.form, particle[0]))
        ):
            edits.append(Replacement(noun.start, suffix.end + particle.end(), word))
    return edits
