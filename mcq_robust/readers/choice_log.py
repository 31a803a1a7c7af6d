"""Results from another harness: one row a trial, with `model, item, n, gold, chosen`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mcq_robust.core.condition import Condition
from mcq_robust.core.errors import InputError
from mcq_robust.core.experiment import MOST_OPTIONS
from mcq_robust.core.text import shortened
from mcq_robust.core.types import STATUSES
from mcq_robust.readers.columns import Columns
from mcq_robust.readers.numbers import counting_base, letter_number, whole_number
from mcq_robust.readers.table import Row

_FIELDS = {
    "model": "model_name model_id llm system engine checkpoint 모델 modelo",
    "item": "item_id question_id doc_id id 문항 문제 ítem pregunta",
    "n": "num_options n_options num_choices options 선택지수 보기수 opciones",
    "gold": (
        "gold_index gold_idx gold_label gold_position gold_answer answer_index answer_idx answer_key correct_index "
        "correct_answer correct_option correct_choice ground_truth target answer label 정답 respuesta_correcta correct "
        "correcta"
    ),
    "chosen": (
        "chosen_index pred_index pred_idx predicted_index pred prediction predicted choice response 선택 예측 응답 "
        "elegida predicción elección"
    ),
    "status": "",
    "order": "permutation perm option_order shuffle prompt_hash",
}
CONDITION_COLUMNS = ("dataset", *Condition.__struct_fields__[1:], "solver")
"""Optional, so that the trials.csv of a run keeps its cells apart."""

_REPEAT = re.compile("seed|epoch|trial|repeat|perm|shuffle|order", re.IGNORECASE)
_BLANKS = {"", "na", "n/a", "nan", "none", "null", "<na>", "-"}


@dataclass(frozen=True, slots=True)
class LoggedTrial:
    model: str
    item: str
    n: int
    gold: int
    chosen: int
    status: str
    condition: tuple[str, ...]
    order: str = ""
    """Tells apart the showings of an item. Without it, those with one gold position count as one prompt."""


@dataclass(frozen=True)
class ChoiceLog:
    trials: list[LoggedTrial]
    single_option: int
    out_of_range: int
    notes: Sequence[str] = ()
    is_shuffled: bool = False
    """Known only of items that this package exported."""


def log_columns(overrides: Mapping[str, str]) -> Columns:
    return Columns({**_FIELDS, **dict.fromkeys(CONDITION_COLUMNS, "")}, [("n", "gold", "chosen")], overrides)


def read_choice_log(source: Iterable[Row], base: int | None) -> ChoiceLog:
    rows = [(row, _option_count(row)) for row in source]
    usable = [(row, n) for row, n in rows if n > 1]
    if not usable:
        raise InputError("The log has no trial with two or more options.")
    _check_columns(usable)
    if base is None:
        base = _base(usable)
    trials, out_of_range = [], 0
    for number, (row, n) in enumerate(usable):
        gold, answer = _position(row.required("gold"), base), row.text("chosen")
        if gold is None or not 1 <= gold <= n:
            raise InputError(
                f"{row.place}: gold is {shortened(row.text('gold'), 30)!r}, which is none of its {n} options."
            )
        chosen = _position(answer, base)
        is_valid = chosen is not None and 1 <= chosen <= n
        out_of_range += chosen is not None and not is_valid
        status = row.text("status").lower()
        if status not in STATUSES or status == "answered":
            status = "answered" if is_valid else "empty" if answer.lower() in _BLANKS else "unparsed"
        model = row.required("model") if "model" in row.values else "model"
        condition = tuple(row.text(name) if name in row.values else "" for name in CONDITION_COLUMNS)
        order = row.text("order")
        position = chosen if chosen and status == "answered" else 0
        trials.append(
            LoggedTrial(model, row.text("item") or f"#{number + 1}", n, gold, position, status, condition, order)
        )
    return ChoiceLog(trials, len(rows) - len(usable), out_of_range)


def _check_columns(rows: Sequence[tuple[Row, int]]) -> None:
    """Two mistakes would read without an error: a flag taken for the gold, and two models taken for one."""
    first = rows[0][0]
    golds = {row.text("gold").lower() for row, _ in rows}
    beyond = any((_position(row.text("chosen"), 0) or 0) > 2 for row, n in rows if n > 2)
    if beyond and len(rows) > 2 and (golds == {"0", "1"} or golds == {"0.0", "1.0"}):
        raise InputError(
            f"{first.file}: the column read as `gold` holds only 0 and 1, so it may say whether a trial was right. "
            "Name "
            "the column of the right option's position with --column gold=NAME."
        )
    if "model" in first.values:
        return
    trials = [(row.text("item"), n, *map(row.text, CONDITION_COLUMNS)) for row, n in rows]
    for name in (name for name in first.values if name not in _FIELDS and name not in CONDITION_COLUMNS):
        values = [str(row.values.get(name)) for row, _ in rows]
        counts = Counter(values)
        is_a_name = all(re.search(r"[^\W\d_]", value) for value in counts) and not _REPEAT.search(name)
        splits = len(set(trials)) < len(trials) == len(set(zip(trials, values, strict=True)))
        is_crossed = len(counts) > 1 and min(counts.values()) > len(set(trials)) / 2
        if (
            is_a_name
            and is_crossed
            and (splits or ("item" not in first.values and re.search("model|llm", name.lower())))
        ):
            raise InputError(
                f"{first.file}: there is no `model` column, and the same items repeat for each value of {name!r}. If "
                "that "
                f"is the model, give --column model={name}. If not, add a `model` column."
            )


def _option_count(row: Row) -> int:
    n = whole_number(row.required("n"))
    if n is None or not 1 <= n <= MOST_OPTIONS:
        found = shortened(row.text("n"), 30)
        raise InputError(f"{row.place}: n is {found!r}. It must be the number of options, up to {MOST_OPTIONS:,}.")
    return n


def _base(rows: list[tuple[Row, int]]) -> int:
    """From the right answers, which unlike the choices are never out of range. With no 0 anywhere, it is 1."""
    gold = [(number, n) for row, n in rows if (number := whole_number(row.text("gold"))) is not None]
    if any(number in (0, n) for number, n in gold) or any(whole_number(row.text("chosen")) == 0 for row, _ in rows):
        return counting_base(gold, rows[0][0].file, "gold` and `chosen")
    return 1


def _position(text: str, base: int) -> int | None:
    number = whole_number(text)
    return letter_number(text) if number is None else number + 1 - base
