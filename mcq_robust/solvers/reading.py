"""One way to read a reply, for a solver as it runs and for a report that reads the reply again."""

from collections.abc import Sequence
from typing import NamedTuple

from mcq_robust.composer.shapes import SHAPES
from mcq_robust.core.calls import Reply
from mcq_robust.core.design import Prompts
from mcq_robust.core.labels import AnswerBy
from mcq_robust.core.types import Dataset, Status
from mcq_robust.language.replies import reply_phrases
from mcq_robust.solvers.choice import read_choice
from mcq_robust.solvers.free_answer import read_answer, read_text


class Read(NamedTuple):
    status: Status
    chosen: int = 0
    answer: str = ""
    rule: str = ""
    is_plain: bool = False
    """Whether the reply gave its choice in a way that no parser could misread."""


def read_reply(
    reply: Reply, dataset: Dataset, options: Sequence[int], labels: Sequence[int], answer_by: AnswerBy, prompts: Prompts
) -> Read:
    shape, phrases = SHAPES[dataset.shape], reply_phrases(prompts.phrases)
    if shape.has_options:
        texts = list(map(dataset.texts.__getitem__, options))
        read = read_choice(reply, texts, labels, seeks_error=shape.seeks_error, answer_by=answer_by, phrases=phrases)
        return Read(read.status, read.position, rule=read.rule, is_plain=read.is_plain)
    status, answer = read_text(reply) if shape.reply == "text" else read_answer(reply, phrases)
    return Read(status, answer=answer)
