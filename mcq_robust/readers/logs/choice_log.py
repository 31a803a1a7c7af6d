"""Reads a table of results from another harness: one row a trial, with `model, item, n, gold, chosen`."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from mcq_robust.config.experiment import MOST_OPTIONS
from mcq_robust.core.condition import Condition
from mcq_robust.core.errors import InputError
from mcq_robust.core.labels import letters_of
from mcq_robust.core.outcomes import STATUSES
from mcq_robust.core.text import shortened
from mcq_robust.readers.columns import Columns
from mcq_robust.readers.formats.row import Row
from mcq_robust.readers.logs.compact_log import CompactLog, compact_rows
from mcq_robust.readers.positions import infer_counting_base, parse_letter, parse_whole_number
from mcq_robust.readers.problems import column_flag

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
    "subject": "task subtask subset category benchmark 과목",
    "order": "permutation perm option_order shuffle prompt_hash",
}
CONDITION_COLUMNS = ("dataset", *Condition.__struct_fields__[1:], "solver")
"""These columns are optional. They keep the cells apart in the trials.csv of a run."""

_NO_CONDITION = ("",) * len(CONDITION_COLUMNS)
_PATTERN_FIELDS = ("model", "n", "gold", "chosen", "status", *CONDITION_COLUMNS)
"""The fields in which many rows of a log are equal."""
_REPEAT_COLUMN_NAME = re.compile("seed|epoch|trial|repeat|perm|shuffle|order", re.IGNORECASE)
_BLANKS = {"", "na", "n/a", "nan", "none", "null", "<na>", "-"}


class LoggedCell(NamedTuple):
    """What the trials of one cell of a log have in common."""

    model: str
    condition: tuple[str, ...]
    n: int


TRIAL_COLUMNS = ("item", "gold", "chosen", "status", "order")
TrialsByCell = dict[LoggedCell, list[object]]
"""Each cell's list is flat, to save memory: it has each trial's TRIAL_COLUMNS in turn."""


class LoggedTrial(Struct, frozen=True):
    """One trial of a log. Its positions count from 1, and `chosen` is 0 unless the status is "answered"."""

    model: str
    item: str
    n: int
    gold: int
    chosen: int
    status: str
    condition: tuple[str, ...]
    """Its value for each of CONDITION_COLUMNS."""
    order: str = ""
    """It tells apart the showings of an item. Without it, those with one gold position count as one prompt."""

    @property
    def cell(self) -> LoggedCell:
        """The cell that the trial belongs to."""
        return LoggedCell(self.model, self.condition, self.n)


@dataclass(frozen=True)
class ChoiceLog:
    """The trials of a log, and what the user should know about how they were read."""

    cells: TrialsByCell
    """To free memory, the analysis takes each cell out as it reads it."""
    single_option: int
    """The number of rows that were left out: they have one option, or their right answer was removed on purpose."""
    out_of_range: int
    """The number of trials whose choice lay outside their options."""
    notes: Sequence[str] = ()
    is_shuffled: bool = False
    """This is known only of items that this package exported."""


class _UsableRow(NamedTuple):
    """A row that can be a trial, with its number of options."""

    row: Row
    n: int


def log_columns(overrides: Mapping[str, str]) -> Columns:
    """Return the columns to look for in a table of results, with the user's --column settings."""
    return Columns({**_FIELDS, **dict.fromkeys(CONDITION_COLUMNS, "")}, [("n", "gold", "chosen")], overrides)


def read_choice_log(source: Iterable[Row], base: int | None) -> ChoiceLog:
    """Return the trials in a table's rows. `base` says whether numbers count from 0 or 1, and is inferred if None."""
    # Rows that differ only in their item and order share one "pattern", which is parsed only once.
    log = compact_rows(source, _PATTERN_FIELDS, known_fields={*_FIELDS, *CONDITION_COLUMNS})
    usable = _find_usable_patterns(log.patterns)
    if not usable:
        raise InputError("The log has no trial with two or more options.")
    rows_per_pattern = Counter(log.pattern_indexes)
    usable_count = sum(rows_per_pattern[index] for index in usable)
    if usable_count > 2:
        _check_gold_is_not_a_flag(list(usable.values()))
    _check_no_unnamed_model_column(log)
    if base is None:
        base = _infer_base(list(usable.values()))

    trial_by_pattern = {}
    out_of_range = 0
    for index, (row, n) in usable.items():
        trial_by_pattern[index], is_out_of_range = _read_trial(row, n, base)
        if is_out_of_range:
            out_of_range += rows_per_pattern[index]
    left_out = len(log.pattern_indexes) - usable_count
    return ChoiceLog(_group_rows(log, trial_by_pattern), single_option=left_out, out_of_range=out_of_range)


def _find_usable_patterns(patterns: Sequence[Row]) -> dict[int, _UsableRow]:
    """Return, by index, the distinct rows that can be trials: those with two or more options and a right one.

    A row is skipped if its right option was removed on purpose, as its `absent` column shows.
    """
    usable = {}
    for index, row in enumerate(patterns):
        if not row.text("gold") and _is_positive_share(row.text("absent")):
            continue
        n = _read_option_count(row)
        if n > 1:
            usable[index] = _UsableRow(row, n)
    return usable


def _is_positive_share(text: str) -> bool:
    """Tell whether a text is a decimal number above 0 and below 1, such as 0.25."""
    return bool(re.fullmatch(r"0\.\d+", text)) and float(text) > 0


def group_trials(trials: Iterable[LoggedTrial]) -> TrialsByCell:
    """Return the values of these trials by cell."""
    cells: TrialsByCell = {}
    for trial in trials:
        cells.setdefault(trial.cell, []).extend((trial.item, trial.gold, trial.chosen, trial.status, trial.order))
    return cells


def _group_rows(log: CompactLog, trial_by_pattern: Mapping[int, LoggedTrial]) -> TrialsByCell:
    """Return the values of the log's usable rows by cell: a row's own item and order, with its parsed pattern.

    A pattern is what many rows share: the model, the number of options, the gold, the choice and the condition.
    """
    cells: TrialsByCell = {}
    # A log may have a million rows, so the cell is looked up once for each pattern.
    cell_by_pattern = {index: cells.setdefault(trial.cell, []) for index, trial in trial_by_pattern.items()}
    rows = zip(log.pattern_indexes, log.items, log.orders, strict=True)
    for number, (index, item, order) in enumerate(rows, 1):
        if trial := trial_by_pattern.get(index):
            cell_by_pattern[index].extend((item or f"#{number}", trial.gold, trial.chosen, trial.status, order))
    return cells


def _read_trial(row: Row, n: int, base: int) -> tuple[LoggedTrial, bool]:
    """Parse a row as a trial, with its item left empty, and tell whether its choice lay outside the `n` options.

    `base` is the number, 0 or 1, from which the log counts positions.
    """
    gold = _parse_position(row.required("gold"), base, n)
    answer = row.text("chosen")
    if gold is None or not 1 <= gold <= n:
        raise InputError(f"{row.place}: gold is {shortened(row.text('gold'), 30)!r}, which is none of its {n} options.")
    position = _parse_position(answer, base, n)
    names_an_option = position is not None and 1 <= position <= n
    status = _decide_status(row.text("status").lower(), answer, names_an_option)
    model = row.required("model") if "model" in row.values else "model"
    chosen = 0
    if position is not None and status == "answered":
        chosen = position
    condition = _read_condition(row)
    trial = LoggedTrial(model=model, item="", n=n, gold=gold, chosen=chosen, status=status, condition=condition)
    return trial, position is not None and not names_an_option


def _decide_status(logged_status: str, answer: str, names_an_option: bool) -> str:
    """Return a trial's status: a failure that the log records, or else "answered", "empty" or "unparsed"."""
    if logged_status in STATUSES and logged_status != "answered":
        return logged_status
    if names_an_option:
        return "answered"
    if answer.lower() in _BLANKS:
        return "empty"
    return "unparsed"


def _read_condition(row: Row) -> tuple[str, ...]:
    """Return a row's value in each column that describes the experimental condition, or "" where it has none."""
    if row.values.keys().isdisjoint(CONDITION_COLUMNS):
        return _NO_CONDITION
    return tuple(map(row.text, CONDITION_COLUMNS))


def _read_option_count(row: Row) -> int:
    """Return a row's number of options, and refuse one that is no whole number within the limit."""
    n = parse_whole_number(row.required("n"))
    if n is None or not 1 <= n <= MOST_OPTIONS:
        text = shortened(row.text("n"), 30)
        raise InputError(f"{row.place}: n is {text!r}. It must be the number of options, up to {MOST_OPTIONS:,}.")
    return n


@functools.lru_cache(maxsize=4096)
def _parse_position(text: str, base: int, n: int) -> int | None:
    """Return the position from 1 that a number from `base`, a letter or a text such as "B. Paris" names, or None.

    The position may lie outside the `n` options.
    """
    if label_match := re.match(r"\(?([A-Z]{1,2})[.)] \S", text):
        text = label_match[1]
    number = parse_whole_number(text)
    if number is not None:
        return number + 1 - base
    if text.lower() in _BLANKS:  # "NA" is a missing value, even in a list that has such a label.
        return None
    return parse_letter(text, max_letters=len(letters_of(n)))


def _infer_base(rows: Sequence[_UsableRow]) -> int:
    """Return 0 or 1: the number from which a log's positions count. With no 0 anywhere, it is 1.

    The right answers decide, because unlike the choices they are never out of range.
    """
    gold_numbers = []
    for row, n in rows:
        number = parse_whole_number(row.text("gold"))
        if number is not None:
            gold_numbers.append((number, n))
    some_gold_tells = any(number in (0, n) for number, n in gold_numbers)
    if some_gold_tells or any(parse_whole_number(row.text("chosen")) == 0 for row, _ in rows):
        return infer_counting_base(gold_numbers, rows[0].row.file, "gold` and `chosen")
    return 1


def _check_gold_is_not_a_flag(rows: Sequence[_UsableRow]) -> None:
    """Refuse a `gold` column of only 0 and 1 if the choices go beyond the second option.

    Such a column probably says whether a trial was right, and it would be read without any other error.
    """
    golds = {row.text("gold").lower() for row, _ in rows}
    if any(map(_chooses_beyond_second_option, rows)) and golds in ({"0", "1"}, {"0.0", "1.0"}):
        raise InputError(
            f"{rows[0].row.file}: the column read as `gold` holds only 0 and 1, so it may say whether a trial was "
            "right. Name the column of the right option's position with --column gold=NAME."
        )


def _chooses_beyond_second_option(usable: _UsableRow) -> bool:
    """Tell whether a row with more than two options chooses the third or a later one, if numbers count from 0."""
    if usable.n <= 2:
        return False
    position = _parse_position(usable.row.text("chosen"), base=0, n=usable.n)
    return position is not None and position > 2


def _check_no_unnamed_model_column(log: CompactLog) -> None:
    """Refuse a log without a `model` column if another column seems to name the model.

    Two models that are taken for one would be read without any other error.
    """
    if not log.unknown_columns:
        return
    cells = [(_read_option_count(row), _read_condition(row)) for row in log.patterns]
    trial_keys = [(item, cells[index]) for item, index in zip(log.items, log.pattern_indexes, strict=True)]
    for name, values in log.unknown_columns.items():
        if _seems_to_name_models(name, values, trial_keys, has_item_ids=bool(log.items[0])):
            raise InputError(
                f"{log.patterns[0].file}: there is no `model` column, and the same items repeat for each value of "
                f"{name!r}. If that is the model, give {column_flag({'model': name})}. If not, add a `model` column."
            )


def _seems_to_name_models(
    column: str, values: Sequence[str], trial_keys: Sequence[object], *, has_item_ids: bool
) -> bool:
    """Tell whether a column seems to name models: it has several names, and most trials repeat under each.

    `trial_keys` has each row's item and condition. Without item ids, the column's own name has to suggest a model.
    """
    counts = Counter(values)
    all_have_letters = all(re.search(r"[^\W\d_]", value) for value in counts)
    if not all_have_letters or _REPEAT_COLUMN_NAME.search(column):
        return False
    distinct_trials = len(set(trial_keys))
    if len(counts) < 2 or min(counts.values()) <= distinct_trials / 2:
        return False
    trials_repeat = distinct_trials < len(trial_keys)
    tells_repeats_apart = len(set(zip(trial_keys, values, strict=True))) == len(trial_keys)
    if trials_repeat and tells_repeats_apart:
        return True
    return not has_item_ids and bool(re.search("model|llm", column.lower()))
