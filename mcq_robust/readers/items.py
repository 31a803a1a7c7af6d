"""Rows to items, for each of the layouts that tasks come in."""

import ast
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcq_robust.core.errors import InputError
from mcq_robust.core.experiment import Source
from mcq_robust.core.text import counted, normalized, one_line, shortened
from mcq_robust.core.types import Item, Passage, ShapeName
from mcq_robust.readers import choices
from mcq_robust.readers.columns import Columns
from mcq_robust.readers.table import Row, read_rows

COMMON_FIELDS = {"id": "question_id unique_id 번호", "lang": "language locale 언어 idioma lengua"}
PAIR_FIELDS = {
    "error": "incorrect wrong erroneous error_sentence misspelled 오류 오류문 오류문장 틀린문장 "
    "erróneo errónea incorrecto incorrecta oración_incorrecta frase_incorrecta",
    "correct": "correction corrected correct_sentence fixed fix 교정 교정문 교정문장 수정 수정문 수정문장 바른문장 "
    "맞는문장 올바른문장 정답문장 correcto correcta corrección corregido corregida oración_correcta frase_correcta",
    "kind": "error_kind error_type type 유형 오류유형 종류 tipo",
}
TEXT_FIELD = {"text": "sentence utterance 문장 텍스트 texto oración frase"}
_FIELDS = {
    **COMMON_FIELDS,
    **PAIR_FIELDS,
    **TEXT_FIELD,
    **choices.FIELDS,
    "level": "difficulty 난이도 수준 nivel dificultad",
    "question": "problem query prompt input 질문 문제 pregunta problema enunciado",
    "answer": "gold correct_answer answer_key target 정답 답 respuesta respuesta_correcta solución",
    "label": "category intent class 라벨 레이블 범주 분류 카테고리 etiqueta categoría clase",
    "context": "passages 지문 contexto",
    "edits": "",
}
_LAYOUTS: dict[tuple[str, ...], ShapeName] = {
    ("error", "correct"): "pair",
    ("question", "choices", "answer"): "choices",
    ("question", "choices", "answer_index"): "choices",
    ("question", "A", "B", "answer"): "choices",
    ("text", "label"): "label",
    ("question", "answer"): "free",
    ("question", "label"): "label",
    ("error", "answer"): "pair",
    ("text", "edits"): "pair",
}
_LANGUAGE_NAMES = {
    **dict.fromkeys(("kor", "kr", "korean", "한국어", "coreano"), "ko"),
    **dict.fromkeys(("eng", "english", "영어", "inglés"), "en"),
    **dict.fromkeys(("spa", "spanish", "스페인어", "español"), "es"),
}


@dataclass
class ItemsRead:
    """Items as a file gives them: their id and language are empty where it does not say."""

    shape: ShapeName
    items: list[Item] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """For each reason, the places of the rows."""

    def leave_out(self, row: Row, reason: str) -> None:
        self.left_out.setdefault(reason, []).append(f"{row.unit} {row.number}")

    def notes(self, name: str) -> list[str]:
        return [
            f"{name}: left out {counted(len(places), 'row')} {reason} (first: {places[0]})."
            for reason, places in self.left_out.items()
        ]


def language_code(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).casefold().strip(". ")
    return _LANGUAGE_NAMES.get(name) or re.split("[-_]", name)[0]


def read_items(path: Path, source: Source) -> ItemsRead:
    columns = Columns(_FIELDS, list(_LAYOUTS), source.columns, guess=choices.mmlu_columns)
    rows = list(read_rows(path, columns, source.encoding))
    reading = ItemsRead(next(shape for layout, shape in _LAYOUTS.items() if set(layout) <= set(rows[0].values)))
    if reading.shape == "choices":
        _read_choices(rows, source.answer_base, reading)
    elif reading.shape == "free":
        _read_free(rows, reading)
    else:
        for row in rows:
            (_read_pair if reading.shape == "pair" else _read_label)(row, reading)
    if not reading.items:
        raise InputError(f"{path} has no usable rows. " + " ".join(reading.notes(path.name)))
    return reading


def read_sentences(path: Path, encoding: str | None = None, overrides: Mapping[str, str] | None = None) -> list[str]:
    columns = Columns(TEXT_FIELD, [("text",)], overrides or {}, plain="text")
    return [one_line(text) for row in read_rows(path, columns, encoding) if (text := row.text("text"))]


def _item(row: Row, **content: Any) -> Item:
    level = re.fullmatch(r"(?:level\s*)?(\d)(?:[.,]0+)?", row.text("level"), re.IGNORECASE)
    return Item(row.text("id"), language_code(row.text("lang")), level=int(level[1]) if level else None, **content)


def pair_of(row: Row) -> tuple[str, str]:
    """The sentence with the error and its correction; the latter is empty unless there is exactly one to be had."""
    if "edits" not in row.values or "error" in row.values:
        return one_line(row.text("error")), one_line(row.text("correct") or row.text("answer"))
    error, edits = one_line(row.text("text")), nested(row, "edits")
    if len(edits) != 1 or not isinstance(edits[0], list | tuple) or len(edits[0]) != 2:
        return error, ""
    wrong, right = (normalized(str(part)) for part in edits[0])
    correct, places = re.subn(rf"(?<!\w){re.escape(wrong)}(?!\w)", lambda _: right, error)
    return error, correct if places == 1 else ""


def _read_pair(row: Row, reading: ItemsRead) -> None:
    error, correct = pair_of(row)
    if not error or not correct:
        reading.leave_out(row, "without both an error and one correction")
    elif error == correct:
        reading.leave_out(row, "whose error equals its correction")
    else:
        reading.items.append(_item(row, answer=error, wrong=(correct,), kind=row.text("kind")))


def _read_label(row: Row, reading: ItemsRead) -> None:
    text, label = row.text("text") or row.text("question"), one_line(row.text("label"))
    if text and label:
        reading.items.append(_item(row, question=text, answer=label))
    else:
        reading.leave_out(row, "without both a text and a label")


def _read_choices(rows: Sequence[Row], answer_base: int | None, reading: ItemsRead) -> None:
    questions = []
    for row in rows:
        listed = nested(row, "choices") if "choices" in row.values else [row.text(name) for name in choices.LETTERS]
        options = choices.option_texts(listed)
        if row.text("question") and len(options) >= 2 and (row.text("answer") or row.text("answer_index")):
            questions.append((row, options))
        else:
            reading.leave_out(row, "without a question, two choices and an answer")
    for (row, options), index in zip(questions, choices.answer_indexes(questions, answer_base), strict=True):
        if any(choices.refers_to_others(option, row.text("question")) for option in options):
            reading.leave_out(row, 'with an option such as "all of the above", which cannot be shuffled or scaled')
        elif not options[index]:
            reading.leave_out(row, "whose right choice is empty")
        else:
            wrong = tuple(sorted(set(options) - {options[index], ""}))
            reading.items.append(_item(row, question=row.text("question"), answer=options[index], wrong=wrong))


def _read_free(rows: Sequence[Row], reading: ItemsRead) -> None:
    answers = [row.text("answer").rpartition("####")[2].strip() for row in rows]
    kinds = Counter(map(answer_kind, answers))
    # Among formulas or names, a number is compared as they are. Among numbers, a word is still compared as text.
    common = "math" if kinds["math"] else "text" if kinds["text"] > len(rows) / 2 else ""
    for row, answer in zip(rows, answers, strict=True):
        if row.text("question") and answer:
            content = {"question": row.text("question"), "answer": answer, "passages": _passages(row)}
            reading.items.append(_item(row, kind=common or answer_kind(answer), **content))
        else:
            reading.leave_out(row, "without both a question and an answer")


def answer_kind(answer: str) -> str:
    if re.fullmatch(r"[-+]?[$€₩]?\d[\d., ]*\s*(%|[만억천원]*|[eE][-+]?\d{1,2})", unicodedata.normalize("NFKC", answer)):
        return "number"
    return "math" if re.search(r"\\[a-zA-Z]|\^", answer) else "text"


def _passages(row: Row) -> tuple[Passage, ...]:
    context = row.values.get("context")
    if not context:
        return ()
    if isinstance(context, str) and not context.lstrip().startswith(("[[", "{")):
        return (Passage("", tuple(re.split(r"(?<=[.!?])\s+", normalized(context)))),)
    parsed = _parsed(row, "context")
    try:
        entries: Iterable[Any] = (
            zip(parsed["title"], parsed["sentences"], strict=True) if isinstance(parsed, dict) else parsed
        )
        return tuple(
            Passage(normalized(title), tuple(map(normalized, [text] if isinstance(text, str) else text)))
            for title, text in entries
        )
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{row.place}: `context` must be text, or a list of [title, sentences].") from None


def nested(row: Row, name: str) -> list[Any]:
    """A list, whether the file holds one or, as in a CSV cell, only its text."""
    value = _parsed(row, name)
    if isinstance(value, dict):
        value = value["text"] if "text" in value else list(value.values())
    if not isinstance(value, list | tuple):
        raise InputError(f'{row.place}: `{name}` must be a list, such as ["a", "b"].')
    return list(value)


def _parsed(row: Row, name: str) -> Any:
    value = row.values.get(name) or []
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        pass
    # NumPy prints a list without commas, which Python would read as one long string.
    strings = re.findall(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", value)
    is_numpy = strings and re.sub(r"\s", "", value) == re.sub(r"\s", "", f"[{''.join(strings)}]")
    try:
        return ast.literal_eval(f"[{','.join(strings)}]" if is_numpy else value.strip())
    except (ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
        raise InputError(f'{row.place}: `{name}` is {shortened(value, 40)!r}, not a list such as ["a", "b"].') from None
