"""What the readers of harness logs share: parsing a sample's parts, and collecting samples as trials."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mcq_robust.config.experiment import MOST_OPTIONS
from mcq_robust.core.doubt import Doubt
from mcq_robust.core.errors import InputError
from mcq_robust.core.hashing import digest
from mcq_robust.core.labels import AnswerBy, name_of
from mcq_robust.core.text import counted, shortened
from mcq_robust.readers.logs.choice_log import CONDITION_COLUMNS, ChoiceLog, LoggedTrial, group_trials
from mcq_robust.readers.positions import parse_letter, parse_whole_number

EXPORT_FIELD = "mcq_robust"
"""The field in which an item that this package exported describes itself."""
MAX_SAMPLES = 1_000_000
MALFORMED_SAMPLE_ERRORS = (KeyError, IndexError, TypeError, ValueError, AttributeError)
"""What reading a sample raises if it lacks the structure that its harness writes."""
_OPTION_LINE = re.compile(r"^[ \t]*\(?([A-Z]{1,3}|\d{1,4})[.):] +(.*)$", re.MULTILINE)
"""A line such as "B. Paris" or "(2) Paris". Its groups are the label and the text."""

ReplyOutcome = tuple[str, int]
"""A reply's status, and the position from 1 of the option that it chose, which is 0 if it chose none."""
ReplyParser = Callable[[str, Sequence[str], AnswerBy, bool], ReplyOutcome]
"""It takes a reply, its options, the form of their labels, and whether the task is to find the faulty option."""


@dataclass
class TrialCollector:
    """Gathers the trials of one or more harness logs, and counts the samples that are left out."""

    parse_reply: ReplyParser
    trials: list[LoggedTrial] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """For each reason, the number of samples."""
    notes: list[str] = field(default_factory=list)
    are_all_exported: bool = True

    def add_exported(self, model: str, description: Any, reply: str, stop_status: str, place: str) -> None:
        """Add the trial of an item that this package exported, given the JSON text in which it describes itself.

        `stop_status` is the status of a reply that was not finished, and is otherwise empty.
        """
        item = decode_json(description, place)
        status = stop_status
        chosen = 0
        if not stop_status:
            status, chosen = self.parse_reply(reply, item["options"], item["answer_by"], item["seeks_error"])
        condition = tuple(str(item.get(name) or "") for name in CONDITION_COLUMNS)
        trial = LoggedTrial(
            model=model,
            item=item["item"],
            n=len(item["options"]),
            gold=item["gold"],
            chosen=chosen,
            status=status,
            condition=condition,
            order=digest(item["options"]),
        )
        self._add(trial, place)

    def add_foreign(
        self, *, model: str, dataset: str, item: str, n: int, gold: int, outcome: ReplyOutcome, place: str
    ) -> None:
        """Add the trial of an item that this package did not export. `outcome` is its status and chosen position."""
        self.are_all_exported = False
        status, chosen = outcome
        condition = tuple(dataset if name == "dataset" else "" for name in CONDITION_COLUMNS)
        trial = LoggedTrial(model=model, item=item, n=n, gold=gold, chosen=chosen, status=status, condition=condition)
        self._add(trial, place)

    def _add(self, trial: LoggedTrial, place: str) -> None:
        """Check a trial against the limits and keep it, unless it has only one option."""
        if not 1 <= trial.gold <= trial.n <= MOST_OPTIONS:
            raise InputError(
                f"{place}: its target is none of its {trial.n:,} options, or they are over {MOST_OPTIONS:,}."
            )
        if len(self.trials) == MAX_SAMPLES:
            raise InputError(f"{place}: the logs have more than {MAX_SAMPLES:,} samples, which is the limit.")
        if trial.n == 1:
            self.left_out["with a single option"] += 1
        else:
            self.trials.append(trial)

    def to_choice_log(self, name: str) -> ChoiceLog:
        """Return the collected trials with their notes, or raise an InputError about `name` if there are none."""
        left_out = [f"{counted(count, 'sample')} {reason}" for reason, count in self.left_out.items()]
        if not self.trials:
            contents = "; ".join(left_out) if left_out else "no samples"
            raise InputError(f"{name} holds no multiple-choice sample that can be used. It has {contents}.")
        notes: list[str] = [Doubt(f"Left out {samples}.") for samples in left_out]
        notes.extend(dict.fromkeys(self.notes))
        cells = group_trials(self.trials)
        return ChoiceLog(cells, single_option=0, out_of_range=0, notes=notes, is_shuffled=self.are_all_exported)


def decode_json(text: str | bytes, place: str) -> Any:
    """Return the value of a JSON text from a log. Invalid JSON becomes an InputError that names the place."""
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError(f"{place}: the JSON is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{place}: this is not valid JSON ({error}). The log may be cut short.") from None


def malformed_sample_error(place: str, harness: str, error: Exception) -> InputError:
    """Return the error for a sample that lacks the structure that its harness writes."""
    return InputError(f"{place}: this is not a sample as {harness} writes one ({shortened(repr(error), 80)}).")


def find_listed_options(prompt: str) -> tuple[list[str], AnswerBy]:
    """Return the texts of the last list of options in a prompt, and whether its labels are letters or numbers.

    Earlier lists belong to worked examples.
    """
    latest_lists: dict[AnswerBy, list[str]] = {"letter": [], "number": []}
    last_form: AnswerBy = "letter"
    for label, text in _OPTION_LINE.findall(prompt):
        form: AnswerBy = "number" if label.isdecimal() else "letter"
        first_label = name_of(1, "", form)
        next_label = name_of(len(latest_lists[form]) + 1, "", form)
        if label == first_label:
            latest_lists[form] = [text]
        elif label == next_label:
            latest_lists[form].append(text)
            last_form = form
    return latest_lists[last_form], last_form


def parse_label(label: str, answer_by: AnswerBy) -> int | None:
    """Return the position from 1 that a label names in a numbered or a lettered list, or None."""
    if answer_by == "number":
        return parse_whole_number(label)
    return parse_letter(label, max_letters=3)


def extract_message_text(content: Any, attachments: Mapping[str, str] | None = None) -> str:
    """Return the text of a message, which is a string or a list of parts. Reasoning is left out.

    A part such as "attachment://ID" is replaced by that attachment's text.
    """
    if not attachments:
        attachments = {}
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    texts = [part["text"] for part in content if part["type"] == "text"]
    return "".join(attachments.get(text.removeprefix("attachment://"), text) for text in texts)
