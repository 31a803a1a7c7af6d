"""An active clause made passive. Only clauses so simple that the result is sure to be right are rewritten."""

import random
import re

from mcq_robust.language import korean
from mcq_robust.language.lexicon import lexicon
from mcq_robust.perturb.editing import capitalized, sentences, with_particle

CATEGORY = "syntactic"
AGENTS = {"I": "me", "We": "us", "You": "you", "He": "him", "She": "her", "They": "them"}
SPANISH_DETERMINERS = "el|la|los|las|un|una|este|esta|estos|estas|mi|mis|tu|tus|su|sus"
PASSIVE_ENDINGS = {"했": "되었", "합니": "됩니", "한다": "된다", "할": "될", "하나요": "되나요", "해요": "돼요"}


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    rewrite = {"en": _english, "es": _spanish, "ko": _korean}.get(lang)
    parts = sentences(text)
    for index, sentence in enumerate(parts):
        if rewrite and (passive := rewrite(sentence)):
            return " ".join([*parts[:index], passive, *parts[index + 1 :]])
    return None


def _english(sentence: str) -> str | None:
    words = lexicon("en")
    plurals = set(words.nouns.values())
    nouns = "|".join(map(str, [*words.nouns, *plurals]))
    thing = rf"(?P<thing>(?:the|an?|my|your|our|their|this|that|these|those) (?:(?:{nouns}) )?(?P<noun>{nouns}))"
    rest = r"(?P<rest>(?: (?:in|on|at|before|after|during|online|today|yesterday|again)\b[^,.?!]*)?)"
    opening = r"(?P<opening>(?:(?:How|Where|When) )?)(?P<modal>[Cc]an|[Cc]ould|[Ss]hould|do) (?:I|we|you)"
    if (asked := re.fullmatch(rf"{opening} (?P<verb>\w+) {thing}{rest}\?", sentence)) and asked["verb"] in words.verbs:
        participle = words.verbs[asked["verb"]][1]
        if asked["modal"] == "do":
            return f"{asked['opening']}{'are' if asked['noun'] in plurals else 'is'} {asked['thing']} {participle}{asked['rest']}?"
        return f"{asked['opening']}{asked['modal']} {asked['thing']} be {participle}{asked['rest']}?"
    participles = dict(words.verbs.values())
    told = re.fullmatch(
        rf"(?P<agent>{'|'.join(AGENTS)}|(?:The|My|Our) (?:{nouns})) (?P<verb>\w+) {thing}{rest}\.", sentence
    )
    if not told or told["verb"] not in participles:
        return None
    agent = AGENTS.get(told["agent"], told["agent"].lower())
    verb = f"{'were' if told['noun'] in plurals else 'was'} {participles[told['verb']]}"
    return f"{capitalized(told['thing'])} {verb} by {agent}{told['rest']}."


def _spanish(sentence: str) -> str | None:
    words = lexicon("es")
    endings = {}
    for singular, forms in words.nouns.items():
        vowel = "o" if forms[1] == "m" else "a"
        endings |= {singular: vowel, forms[0]: f"{vowel}s"}
    thing = rf"(?P<thing>(?:{SPANISH_DETERMINERS}) (?P<noun>\w+)(?: de \w+)?)(?P<rest>(?: (?:en|durante|ayer|hoy)\b[^,.?!]*)?)"
    asked = re.fullmatch(
        rf"¿(?P<opening>(?:Cómo|Dónde|Cuándo) )?(?:[Pp]uedo|[Pp]odemos) (?P<verb>\w+) {thing}\?", sentence
    )
    told = re.fullmatch(rf"(?P<agent>(?:El|La|Mi|Su) \w+|Él|Ella) (?P<verb>\w+) {thing}\.", sentence)
    match = asked or told
    participles = {verb: forms[1] for verb, forms in words.verbs.items()} if asked else dict(words.verbs.values())
    if not match or match["verb"] not in participles or match["noun"] not in endings:
        return None
    participle = participles[match["verb"]][:-1] + endings[match["noun"]]
    is_plural = participle.endswith("s")
    if asked:
        modal = f"{asked['opening'] or ''}{'pueden' if is_plural else 'puede'}"
        return f"¿{capitalized(modal)} ser {participle} {asked['thing']}{asked['rest']}?"
    agent = match["agent"][0].lower() + match["agent"][1:]
    return f"{capitalized(match['thing'])} {'fueron' if is_plural else 'fue'} {participle} por {agent}{match['rest']}."


def _korean(sentence: str) -> str | None:
    """X가 Y를 취소했다 becomes Y가 X에 의해 취소되었다."""
    clause = re.fullmatch(
        r"(?:(?P<agent>\w+?)[이가은는] )?(?P<thing>(?:\w+ )?\w+)[을를] (?P<how>(?:어떻게|언제|어디서) )?"
        rf"(?P<verb>\w+?)(?P<ending>{'|'.join(PASSIVE_ENDINGS)})(?P<rest>(?:다|어요|습니다|나요| 수 있\w+)?[.?])",
        sentence,
    )
    if not clause or clause["verb"] not in lexicon("ko").passivizable:
        return None
    morphemes = korean.morphemes(sentence)
    before_verb = [part for part in morphemes if part.end <= clause.end("thing")]
    if not all(part.tag in ("NNG", "NNP", "NP", "MM", "XSN", "JKS", "JX", "JKG") for part in before_verb):
        return None
    agent = {"내": "나", "제": "저", "네": "너", "누": "누구"}.get(clause["agent"], clause["agent"])
    verb = clause["verb"] + PASSIVE_ENDINGS[clause["ending"]] + clause["rest"]
    return f"{with_particle(clause['thing'], '가')} {f'{agent}에 의해 ' if agent else ''}{clause['how'] or ''}{verb}"
