"""Questions that cannot take other options than their own, by the phrases of every language."""

import functools
import re

from mcq_robust.language.folders import FALLBACK, Languages, any_entry

_MARK = r"\(?(?:[a-j]|\d{1,2})\)?번?"
_STEM = 400
"""How much of a question's end holds what it asks."""


class QuestionPhrases:
    def __init__(self, languages: Languages) -> None:
        self._languages, tables = languages, [file.questions for file in languages.phrases.values()]
        self._about_the_list = re.compile(any_entry(tables, "about_the_list"))
        lead, between, tail = (any_entry(tables, f"{place}_labels") for place in ("before", "between", "after"))
        self._named_options = re.compile(
            rf"(?P<lead>{lead}\s*)*{_MARK}(?:\s*(?:,?\s*{between}|[,&、])\s*{_MARK})+\s*(?P<tail>{tail})?\W*"
        )
        self._stressed = re.compile(any_entry(tables, "stressed"))
        self._negative = functools.cache(self._negative_pattern)

    def refers_to_others(self, option: str, question: str) -> bool:
        """Whether the option's truth depends on the list around it, as with "all of the above" or "A and B"."""
        folded = self._languages.folded(option)
        if self._about_the_list.search(folded):
            return True
        named = self._named_options.fullmatch(folded)
        if not named:
            return False
        marks = re.findall(r"(?<![A-Za-z])[A-Ja-j](?![A-Za-z])|\d+|[①-⑩]|[Ａ-Ｊ]", option)
        # "1 and 2" may be two numbers, and "A and B" two things that the question itself has named.
        if all(re.search(rf"(?<!\w){mark}[.):]|\w {mark}\b(?! [a-z]{{4}})", question) for mark in marks):
            return False
        return bool(named["lead"] or named["tail"] or "번" in option) or not marks[0].isdecimal()

    def _negative_pattern(self, lang: str) -> re.Pattern[str]:
        files = self._languages.phrases
        return re.compile(
            any_entry((files[code].questions for code in {lang, FALLBACK} & files.keys()), "negative_stem")
        )

    def is_negative(self, question: str, lang: str) -> bool:
        """Whether it asks for the option that does not fit. The negations of a story before it do not count."""
        sentences = re.split(r"(?<=[.!?。])\s+(?=[A-ZÀ-Ý¿가-힣])|(?<=。)", question[-_STEM:].strip())
        asking = [each for each in sentences[:-1] if each.rstrip().endswith(("?", "？"))] + [
            each for each in sentences if each.strip()
        ][-1:]
        is_stressed = any(
            self._stressed.fullmatch(word.lower())
            for each in asking
            if not each.isupper()
            for word in re.findall(r"\w+", each)
            if word.isupper()
        )
        return is_stressed or any(self._negative(lang).search(self._languages.folded(each)) for each in asking)
