"""Cases where careful writers differ, or the standard allows both. None can be a fair target."""

import itertools
import re

from mcq_robust.builder.edits import Edit, moved_gaps
from mcq_robust.language import korean

_VARIANTS = {
    "ko": "노을/놀 자장면/짜장면 네/예 쇠고기/소고기 가뭄/가물 가엾/가여 넝쿨/덩굴 "
    "봉숭아/봉선화 옥수수/강냉이 우레/천둥 "
    "날개/나래 냄새/내음 눈초리/눈꼬리 뜰/뜨락 먹을거리/먹거리 손자/손주 만날/맨날 허섭스레기/허접쓰레기 품세/품새 "
    "복사뼈/복숭아뼈 간질이/간지럽히 남우세스/남사스 예쁘/이쁘 예뻐/이뻐 차지/찰지 삐치/삐지 굽실/굽신 개개/개기 "
    "꾀/꼬시 잎사귀/잎새 어수룩/어리숙 메우/메꾸 거치적/걸리적 끼적/끄적 오순도순/오손도손 아옹다옹/아웅다웅 "
    "찌뿌듯/찌뿌둥 두루뭉술/두리뭉실 괴발개발/개발새발 섬뜩/섬찟 딴죽/딴지 기에/길래 되어/돼 되었/됐 하여/해 하였/했",
    "en": "judgment/judgement gray/grey toward/towards advisor/adviser "
    "acknowledgment/acknowledgement program/programme "
    "okay/ok donut/doughnut ax/axe whiskey/whisky among/amongst while/whilst learned/learnt spelled/spelt "
    "dreamed/dreamt burned/burnt email/e-mail",
    "es": "solo/sólo este/éste esta/ésta ese/ése esa/ésa aquel/aquél estos/éstos guion/guión quizá/quizás video/vídeo "
    "periodo/período futbol/fútbol oscur/obscur sustan/substan psic/sic septiembre/setiembre méxico/méjico "
    "transl/trasl transp/trasp armonía/harmonía hierba/yerba chofer/chófer ceviche/cebiche",
}
_REGIONAL_ENGLISH = (
    (r"(?<=[a-z]{3})our", "or"),
    (r"([iy])s(?=e|ing|ation)", r"\1z"),
    (r"([tb])re(s?)\b", r"\1er\2"),
    (r"(?<=[vcb]e)ll(?=ed|ing|er)", "l"),
    (r"(?<=def|off|lic)ence", "ense"),
    (r"ogue\b", "og"),
)
_EITHER_SPACING = {
    "ko": (
        "한번 한잔 안되 안돼 안됐 안된 안됩 못하 못해 못했 못한 못할 못합 못되 잘하 잘해 잘했 잘되 잘돼 잘못 그동안 "
        "다음날 이때 그중"
    ),
    "en": "cannot healthcare website webpage anymore everyday sometime awhile alright online login setup backup",
    "es": "enseguida deprisa aprisa enfrente entretanto adonde asimismo mediodía medioambiente",
}
_NOT_STANDARD = {
    "ko": re.compile(
        r"(?:[능는]교|데이|꼬마|당께|랑께|구먼유|[어아해지]유|수다|우꽈|마씸|카더라|노라|로다|도다|소서|나이다"
        r"|[하사]옵니다|더냐|느니라)[.?!]*$"
        r"|[\u1113-\u115e\u1176-\u11a7\u11c3-\u11ff\u3165-\u318e]"
    ),
    "en": re.compile(r"\b(?:thou|thee|thy|thine|hath|doth|shalt|ain't|y'all|gonna|wanna|innit)\b", re.IGNORECASE),
    "es": re.compile(r"\b(?:vos|sos|tenés|querés|podés|vuesa|agora|ansí|pa)\b", re.IGNORECASE),
}
_NOUNS = ("NNG", "NNP", "XR", "XPN", "SL")


def optional_space(sentence: str, place: int) -> str | None:
    """Why a Korean sentence may have a space before this place or not, if it may."""
    parts = korean.morphemes(sentence)
    for index, (first, second) in enumerate(itertools.pairwise(parts)):
        if second.start != place:
            continue
        following = parts[index + 2].form if index + 2 < len(parts) else ""
        is_like_an_auxiliary = second.form.startswith(("듯", "만", "척", "체", "뻔", "법", "양", "성")) and (
            second.tag == "VX" or following in ("하", "싶")
        )
        if (first.tag == "ETM" and is_like_an_auxiliary) or (
            first.tag == "EC" and first.form in ("어", "아", "여") and second.tag in ("VX", "VV")
        ):
            return "auxiliary-verb spacing"
        if first.tag in (*_NOUNS, "XSN") and second.tag in _NOUNS:
            return "compound-noun spacing"
        if first.tag == "SN":
            return "spacing after a numeral"
    return None


def convention_of(error: str, correct: str, edit: Edit, lang: str) -> str | None:
    """Why the pair is a matter of convention and not of error, if it is."""
    wrong, right = (re.sub(r"[^\w\s'’-]", "", text.casefold()) for text in (edit.wrong, edit.right))
    if is_not_standard(error, lang) or is_not_standard(correct, lang):
        return "a dialect or archaic form"
    if wrong.split() == right.split():
        return "case, punctuation or the width of a gap"
    for first, second in (pair.split("/") for pair in _VARIANTS.get(lang, "").split()):
        opening = "" if lang == "ko" else r"\b"
        if right in (re.sub(opening + first, second, wrong), re.sub(opening + second, first, wrong)):
            return "standard variants"
    if lang == "en" and _american(wrong) == _american(right):
        return "standard variants"
    if wrong.replace("-", "").replace(" ", "") != right.replace("-", "").replace(" ", ""):
        return None
    if "-" in wrong + right:
        return "hyphenation"
    joined = min(wrong, right, key=len).split()
    if any(word.startswith(tuple(_EITHER_SPACING.get(lang, "?").split())) for word in joined):
        return "a word that is right both joined and apart"
    places = moved_gaps(error, correct) if lang == "ko" and edit.is_spacing else []
    return next(filter(None, (optional_space(correct, place) for place in places)), None)


def is_not_standard(sentence: str, lang: str) -> bool:
    if lang not in _NOT_STANDARD or not (found := _NOT_STANDARD[lang].search(sentence)):
        return False
    # 도로다 and 화이트데이 only end alike.
    return lang != "ko" or not any(
        part.tag in _NOUNS and part.end > found.start() for part in korean.morphemes(sentence)
    )


def _american(text: str) -> str:
    for pattern, replacement in _REGIONAL_ENGLISH:
        text = re.sub(pattern, replacement, text)
    return text
