"""Results from another harness: one row a trial, with `model, item, n, gold, chosen`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from mcq_robust.core.condition import Condition
from mcq_robust.core.errors import InputError
from mcq_robust.core.experiment import MOST_OPTIONS
from mcq_robust.core.text import shortened
from mcq_robust.core.types import STATUSES
from mcq_robust.readers.choices import counting_base, letter_number, whole_number
from mcq_robust.readers.columns import Columns
from mcq_robust.readers.table import Row

_FIELDS = {
    "model": "model_name system 모델 modelo",
    "item": "item_id question_id doc_id id 문항 문제 ítem pregunta",
    "n": "num_options n_options num_choices options 선택지수 보기수 opciones",
    "gold": "target answer correct label 정답 correcta respuesta_correcta",
    "chosen": "pred prediction predicted choice response 선택 예측 응답 elegida predicción elección",
    "status": "",
}
CONDITION_COLUMNS = ("dataset", *Condition.__struct_fields__[1:], "solver")
"""Optional, so that the trials.csv of a run keeps its cells apart."""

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


@dataclass(frozen=True)
class ChoiceLog:
    trials: list[LoggedTrial]
    single_option: int
    out_of_range: int


def log_columns(overrides: Mapping[str, str]) -> Columns:
    return Columns({**_FIELDS, **dict.fromkeys(CONDITION_COLUMNS, "")}, [("n", "gold", "chosen")], overrides)


def read_choice_log(source: Iterable[Row], base: int | None) -> ChoiceLog:
    rows = [(row, _option_count(row)) for row in source]
    usable = [(row, n) for row, n in rows if n > 1]
    if not usable:
        raise InputError("The log has no trial with two or more options.")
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
        position = chosen if chosen and status == "answered" else 0
        trials.append(LoggedTrial(model, row.text("item") or f"#{number + 1}", n, gold, position, status, condition))
    return ChoiceLog(trials, len(rows) - len(usable), out_of_range)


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
