"""One way to read a reply, for a solver as it runs and for a report that reads the reply again."""

from collections.abc import Sequence
from typing import NamedTuple

from mcq_robust.core.types import Dataset, Reply, Status
from mcq_robust.solvers.choice import read_choice
from mcq_robust.solvers.free_answer import read_answer, read_text


class Read(NamedTuple):
    status: Status
    chosen: int = 0
    answer: str = ""
    rule: str = ""


def read_reply(reply: Reply, dataset: Dataset, options: Sequence[int], labels: Sequence[int]) -> Read:
    if options:
        texts = list(map(dataset.texts.__getitem__, options))
        status, position, rule = read_choice(reply, texts, labels, seeks_error=dataset.shape == "pair")
        return Read(status, position, rule=rule)
    status, answer = read_text(reply) if dataset.shape == "query" else read_answer(reply)
    return Read(status, answer=answer)
