"""Scores of a chatbot's answers that cannot be had again from the journal's text alone, and so are kept in it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mcq_robust.core.errors import InputError
from mcq_robust.core.hashing import digest
from mcq_robust.diagnostics.stability import Judging
from mcq_robust.language import refusals
from mcq_robust.perturb.similarity import LEXICAL, Similarity, similarity_named
from mcq_robust.run.journal import Journal
from mcq_robust.study import experiment_file

Score = Callable[[Sequence[str], Sequence[str]], list[float]]


def judging_of(journal: Journal, live: Judging | None = None) -> Judging:
    """A command that runs gives its own scorers, whose scores are stored. Any other reads those back."""
    design = journal.design()
    if design is None or design.experiment.stability is None:
        return Judging()
    folder, judged = journal.folder or Path(), design.judged
    reference = experiment_file.moved_function(design.experiment.stability.similarity, folder, Path())
    if judged is None:  # built in; or of format 1, which kept no scores
        return live or Judging(similarity_named(reference))

    def scorer(name: str, own: Score | None) -> Score:
        return _storing(journal, name, own) if own else _stored(journal, name)

    similarity, is_refusal = LEXICAL, refusals.is_refusal
    if judged.similarity:
        scores = scorer(f"{judged.similarity}#{judged.version}", live.similarity.scores if live else None)
        similarity = Similarity(judged.similarity, scores, judged.version)
    if judged.refusal:
        votes = scorer(
            judged.refusal, (lambda texts, _: [bool(live.is_refusal(text)) for text in texts]) if live else None
        )

        def is_refusal(reply: str) -> bool:
            return bool(votes([reply], [""])[0])

    return Judging(similarity, is_refusal)


def _storing(journal: Journal, name: str, score: Score) -> Score:
    def scores(firsts: Sequence[str], seconds: Sequence[str]) -> list[float]:
        values = score(firsts, seconds)
        journal.save_judgements(
            {digest(name, *pair): value for *pair, value in zip(firsts, seconds, values, strict=True)}
        )
        return values

    return scores


def _stored(journal: Journal, name: str) -> Score:
    def scores(firsts: Sequence[str], seconds: Sequence[str]) -> list[float]:
        values = [journal.judgement(digest(name, *pair)) for pair in zip(firsts, seconds, strict=True)]
        if None in values:
            raise InputError(
                f"{journal.folder}: not every answer has been scored by {name.partition('#')[0]}. "
                "Run the command that made this run again: it pays for no stored reply."
            )
        return [value or 0.0 for value in values]

    return scores
