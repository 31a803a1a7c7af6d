"""The passive of a simple clause in each language; None for any sentence that the patterns do not fit whole."""

import re

from mcq_robust.language import korean
from mcq_robust.language.lexicon import lexicon
from mcq_robust.perturbations.editing import capitalized, with_particle

_AGENTS = {"I": "me", "We": "us", "You": "you", "He": "him", "She": "her", "They": "them"}
_MODIFIERS = "new|old|big|small|little|last|first|wrong|whole|red|blue|green|black|white|credit|debit|bank|final"
_THING = rf"(?P<thing>(?:the|an?|my|your|his|our|their|this|these|those) (?:(?:{_MODIFIERS}) )?(?P<noun>[a-z]{{3,}}))"
_REST = r"(?P<rest>(?: (?:in|on|at|before|after|during|online|today|yesterday|again|last)\b[^,.?!]*)?)"
_NOT_THINGS = re.compile(
    r"(?:cold|mind|news|series|species|sheep|fish|deer|police|staff|data|lot|little|bit|while|other|same|most|best|way"
    r"|day|morning|night|time|week|year)"
)


def _is_plural(noun: str) -> bool:
    return noun in lexicon("en").nouns.values() or noun in ("people", "mice") or bool(re.search(r"(?<![sui])s$", noun))


def in_english(sentence: str) -> str | None:
    verbs = lexicon("en").verbs
    agent = rf"(?P<agent>{'|'.join(_AGENTS)}|(?:The|An?|My|Our) (?:(?:{_MODIFIERS}) )?[a-z]+|[A-Z][a-z]+)"
    leads = {
        "asked": r"(?P<opening>(?:(?:How|Where|When) )?)(?P<modal>[Cc]an|[Cc]ould|[Ss]hould|do) (?:I|we|you)",
        "wanted": r"(?P<opening>(?:I|We)(?: want| need| would like|'d like)) to",
        "told": agent,
    }
    for form, lead in leads.items():
        match = re.fullmatch(rf"{lead} (?P<verb>[a-z]+) {_THING}{_REST}(?P<end>[.?!]?)", sentence)
        if not match or _NOT_THINGS.fullmatch(match["noun"]):
            continue
        thing, ending, is_plural = match["thing"], match["rest"] + match["end"], _is_plural(match["noun"])
        if form == "told":
            return _english_statement(match, is_plural=is_plural)
        if match["verb"] not in verbs:
            continue
        participle = verbs[match["verb"]][1]
        if form == "wanted":
            return f"{match['opening']} {thing} to be {participle}{ending}"
        if match["modal"] == "do":
            return f"{match['opening']}{'are' if is_plural else 'is'} {thing} {participle}{ending}"
        return f"{match['opening']}{match['modal']} {thing} be {participle}{ending}"
    return None


def _english_statement(match: re.Match[str], *, is_plural: bool) -> str | None:
    passives = {}
    for verb, (past, participle) in lexicon("en").verbs.items():
        passives[re.sub("(?<=[^aeiou])y$", "ie", re.sub("(sh|ch|s|x)$", r"\1e", verb)) + "s"] = (
            f"{'are' if is_plural else 'is'} {participle}"
        )
        passives[past] = f"{'were' if is_plural else 'was'} {participle}"
    agent = match["agent"]
    # One capitalized word is a name, unless it is a word such as "Who" or "Nobody".
    is_no_agent = re.match(
        r"(?:Wh|No|Some|Any|Every|How\b|Just\b|Already\b|Never\b|Then\b|Please\b|It\b|Th(?:is|at)\b)", agent
    )
    if match["verb"] not in passives or match["end"] == "?" or is_no_agent or agent.endswith(("ly", "ing")):
        return None
    agent = _AGENTS.get(agent) or (agent.lower() if " " in agent else agent)
    return f"{capitalized(match['thing'])} {passives[match['verb']]} by {agent}{match['rest']}{match['end']}"


_ENDINGS = {
    "el": "o",
    "al": "o",
    "un": "o",
    "este": "o",
    "la": "a",
    "una": "a",
    "esta": "a",
    "los": "os",
    "estos": "os",
    "las": "as",
    "estas": "as",
}
_COSA = rf"(?P<thing>(?P<article>{'|'.join(_ENDINGS)}|mis?|tus?|sus?) (?P<noun>\w{{3,}})(?: de \w+)?)"
_RESTO = r"(?P<rest>(?: (?:en|durante|ayer|hoy)\b[^,.?!]*)?)(?P<end>[.?]?)"
_NO_ES_COSA = re.compile(
    r"días?|años?|mes|semana|noche|mañana|tarde|lunes|martes|miércoles|jueves|viernes|sábado|domingo|final|azar"
    r"|contado|agua|aula|área|alma|arma"
)


def _spanish_ending(article: str, noun: str) -> str | None:
    for singular, (plural, gender) in (
        (word, forms[:2]) for word, forms in lexicon("es").nouns.items() if isinstance(forms, tuple)
    ):
        if noun in (singular, plural):
            return {"m": "o", "f": "a"}[gender] + "s" * (article.endswith("s"))
    return _ENDINGS.get(article)


def in_spanish(sentence: str) -> str | None:
    verbs = lexicon("es").verbs
    leads = {
        "asked": r"¿(?P<opening>(?:Cómo|Dónde|Cuándo) )?(?:[Pp]uedo|[Pp]odemos)",
        "wanted": r"(?P<opening>Quiero|Necesito|Queremos|Necesitamos)",
        "told": r"(?P<agent>(?:El|La|Los|Las|Un|Una|Mis?|Su) \w+|Él|Ellos|Ellas?|María|Juan|Ana|Pedro)",
    }
    for form, lead in leads.items():
        match = re.fullmatch(rf"{lead} (?P<verb>\w+) {_COSA}{_RESTO}", sentence)
        if (
            not match
            or _NO_ES_COSA.fullmatch(match["noun"])
            or _NO_ES_COSA.fullmatch(match.groupdict().get("agent", "").rpartition(" ")[2])
        ):
            continue
        participles = {verb: forms[1] for verb, forms in verbs.items()}
        if form == "told":
            participles = dict(verbs.values())
            regular = ((verb, *forms) for verb, forms in verbs.items() if forms[0].endswith("ó"))
            participles |= {
                past[:-1] + ("aron" if verb.endswith("ar") else "eron"): done for verb, past, done in regular
            }
        ending = _spanish_ending(match["article"], match["noun"])
        # "Vendió al vecino" names who bought, and not what was sold.
        is_recipient = match["article"] == "al" and not re.match(
            "persig|atac|arrest|captur|derrot|invit|rescat|visit|mord|detuv|detener", match["verb"]
        )
        if match["verb"] not in participles or not ending or is_recipient:
            continue
        participle, plural = participles[match["verb"]][:-1] + ending, "n" * ending.endswith("s")
        thing, close = re.sub("^al ", "el ", match["thing"]), match["rest"] + match["end"]
        if form == "asked":
            return f"¿{capitalized((match['opening'] or '') + 'puede' + plural)} ser {participle} {thing}{close}"
        if form == "wanted":
            return f"{match['opening']} que {thing} sea{plural} {participle}{close}"
        agent = (
            match["agent"]
            if match["agent"] in ("María", "Juan", "Ana", "Pedro")
            else match["agent"][0].lower() + match["agent"][1:]
        )
        return f"{capitalized(thing)} {'fueron' if plural else 'fue'} {participle} por {agent}{close}"
    return None


_HADA = {"했": "되었", "합니": "됩니", "한다": "된다", "할": "될", "하나요": "되나요", "해요": "돼요"}
_NATIVE_PAST = {
    "잡았": "잡혔", "쫓았": "쫓겼", "먹었": "먹혔", "열었": "열렸", "닫았": "닫혔", "팔았": "팔렸", "읽었": "읽혔",
    "바꿨": "바뀌었", "만들었": "만들어졌", "그렸": "그려졌", "끊었": "끊겼", "밟았": "밟혔", "막았": "막혔",
}  # fmt: skip


def in_korean(sentence: str) -> str | None:
    """X가 Y를 취소했다 becomes Y가 X에 의해 취소되었다."""
    clause = re.fullmatch(
        r"(?:(?P<agent>\w+?)[이가은는] )?(?P<thing>(?:\w+ )?\w+)[을를] (?P<how>(?:어떻게|언제|어디서) )?"
        rf"(?:(?P<noun>\w+?)(?P<ending>{'|'.join(_HADA)})|(?P<native>{'|'.join(_NATIVE_PAST)}))"
        r"(?P<rest>(?:다|어|어요|습니다|나요| 수 있\w+)?[.?]?)",
        sentence,
    )
    if not clause or not (clause["noun"] in lexicon("ko").passivizable or (clause["native"] and clause["agent"])):
        return None
    before_verb = [part for part in korean.morphemes(sentence) if part.end <= clause.end("thing")]
    if not all(part.tag in ("NNG", "NNP", "NP", "MM", "XSN", "JKS", "JX", "JKG") for part in before_verb):
        return None
    # 나이를 먹다 and 자리를 잡다 are idioms, and 오늘은 is a time and not who acted.
    if re.search("(?:나이|마음|겁|욕|자리|날|오늘|어제|올해|이번)$", clause["thing"]) or re.search(
        "오늘|어제|올해|이번|지금", clause["agent"] or ""
    ):
        return None
    agent = {"내": "나", "제": "저", "네": "너", "누": "누구"}.get(clause["agent"], clause["agent"])
    verb = _NATIVE_PAST.get(clause["native"]) or clause["noun"] + _HADA[clause["ending"]]
    by = f"{agent}에 의해 " if agent else ""
    return f"{with_particle(clause['thing'], '가')} {by}{clause['how'] or ''}{verb}{clause['rest']}"
