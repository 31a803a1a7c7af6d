"""The vote on each candidate: the agreement rule first, and then the convention filter."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from mcq_robust.builder.candidates import LONGEST_SENTENCE, Candidate, Candidates
from mcq_robust.builder.checking import DOUBT, Ballot
from mcq_robust.builder.conventions import convention_of, is_not_standard
from mcq_robust.builder.edits import Edit, edits_between, error_count
from mcq_robust.builder.kinds import kind_of
from mcq_robust.language import korean

Rule = Literal["covered", "strict"]
Vote = Literal["flagged", "passed", "doubted", "elsewhere", "abstained", "none"]
TOO_FEW = "fewer than two checkers cover"
STAGES = ("malformed", "not clean", "no agreement", "convention")


@dataclass
class Ruling:
    """A candidate and what became of it. A sentence of the pool has no `error`."""

    error: str
    correct: str
    kind: str
    is_injected: bool = False
    checked_as: str = ""
    """The known kind that decides which checkers cover it."""
    votes: dict[str, Vote] = field(default_factory=dict)
    """On the error. `elsewhere` is a flag on other words, and `none` a checker that failed."""
    correct_votes: dict[str, Vote] = field(default_factory=dict)
    strict: bool = False
    stage: str = ""
    """Where it was dropped; empty for a row that is kept."""
    reason: str = ""

    def dropped(self, stage: str, reason: str) -> "Ruling":
        self.stage, self.reason = stage, reason
        return self


def decide(candidates: Candidates, ballots: Sequence[Ballot], rule: Rule) -> tuple[list[Ruling], list[Ruling]]:
    """The pairs, and the sentences of the pool."""
    if candidates.lang == "ko":
        korean.analyze(candidates.sentences)
    errors = {pair.error for pair in candidates.pairs}
    pairs, kept = [], set[str]()
    for candidate in sorted(candidates.pairs, key=lambda pair: (pair.correct, pair.error, pair.label)):
        row = _pair(candidate, ballots, rule, candidates.lang)
        if not row.stage and row.correct in errors:
            row.dropped("not clean", "another row lists the correction as an error")
        if not row.stage and not kept.isdisjoint((row.error, row.correct)):
            row.dropped("malformed", "it repeats a sentence of another row")
        kept |= set() if row.stage else {row.error, row.correct}
        pairs.append(row)
    pool = []
    for sentence in sorted(candidates.pool):
        pool.append(row := _pool_sentence(sentence, ballots, candidates.lang))
        if not row.stage and (sentence in kept or sentence in errors):
            row.dropped("malformed", "it repeats a sentence of another row")
        kept.add(sentence)
    return pairs, pool


def _clean_votes(sentence: str, ballots: Sequence[Ballot]) -> tuple[dict[str, Vote], str]:
    """The votes, and why the sentence is not clean, if it is not."""
    votes: dict[str, Vote] = {}
    faults = []
    for ballot in ballots:
        flags = ballot.flags.get(sentence)
        votes[ballot.name] = "none" if flags is None else "flagged" if flags else "passed"
        if flags is None:
            faults.append(f"{ballot.name} has not voted")
        elif flags:
            faults.append(f"{ballot.name} flags {sentence[flags[0].start : flags[0].end]!r}")
    return votes, "; ".join(faults)


def _pool_sentence(sentence: str, ballots: Sequence[Ballot], lang: str) -> Ruling:
    row = Ruling("", sentence, "Easy pool")
    if len(sentence) > LONGEST_SENTENCE:
        return row.dropped("malformed", f"it is longer than {LONGEST_SENTENCE:,} characters")
    row.correct_votes, fault = _clean_votes(sentence, ballots)
    if fault:
        return row.dropped("not clean", fault)
    return row.dropped("convention", "a dialect or archaic form") if is_not_standard(sentence, lang) else row


def _malformation(pair: Candidate) -> str | None:
    if not pair.error or not pair.correct:
        return "no kind of error applies to it" if pair.is_injected else "it lacks an error or a single correction"
    if max(len(pair.error), len(pair.correct)) > LONGEST_SENTENCE:
        return f"it is longer than {LONGEST_SENTENCE:,} characters"
    if pair.error == pair.correct:
        return "the error equals its correction"
    return "it has more than one edit" if error_count(edits_between(pair.error, pair.correct)) > 1 else None


def _vote(ballot: Ballot, error: str, edit: Edit, kind: str) -> Vote:
    flags = ballot.flags.get(error)
    if flags is None:
        return "none"
    if flags and all(span.kind == DOUBT for span in flags):
        return "doubted"
    if any(span.overlaps(edit.span) for span in flags):
        return "flagged"
    return "elsewhere" if flags else "passed" if ballot.covers_kind(kind) else "abstained"


def _pair(pair: Candidate, ballots: Sequence[Ballot], rule: Rule, lang: str) -> Ruling:
    row = Ruling(pair.error, pair.correct, pair.label or "unknown", pair.is_injected)
    if fault := _malformation(pair):
        return row.dropped("malformed", fault)
    edit = edits_between(pair.error, pair.correct)[0]
    row.checked_as = kind_of(pair.error, pair.correct, edit, pair.label, lang)
    row.kind = pair.label or row.checked_as
    row.votes = {ballot.name: _vote(ballot, pair.error, edit, row.checked_as) for ballot in ballots}
    row.strict = all(vote in ("flagged", "elsewhere") for vote in row.votes.values())
    row.correct_votes, fault = _clean_votes(pair.correct, ballots)
    if fault:
        return row.dropped("not clean", fault)
    if fault := _disagreement(row, ballots, rule):
        return row.dropped("no agreement", fault)
    convention = convention_of(pair.error, pair.correct, edit, lang)
    return row.dropped("convention", convention) if convention else row


def _disagreement(row: Ruling, ballots: Sequence[Ballot], rule: Rule) -> str | None:
    asked = [ballot for ballot in ballots if rule == "strict" or ballot.covers_kind(row.checked_as)]
    agreeing = ("flagged", "elsewhere") if rule == "strict" else ("flagged",)
    if against := [ballot.name for ballot in asked if row.votes[ballot.name] not in agreeing]:
        return f"not flagged by {', '.join(against)}"
    # A checker that flags the edit has not abstained, whatever it covers.
    voters = [ballot for ballot in ballots if row.votes[ballot.name] in agreeing]
    if rule == "covered" and len(voters) < 2:
        return f"{TOO_FEW} {row.checked_as}"
    if all(ballot.is_reading for ballot in voters):
        return f"only stored readings cover {row.checked_as}"
    return None
