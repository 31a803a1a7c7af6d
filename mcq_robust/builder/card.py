"""What became of the candidates, in figures: the facts of a dataset's card."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from mcq_robust.builder.agreement import STAGES, Rule, Ruling
from mcq_robust.builder.checking import Ballot
from mcq_robust.builder.kinds import CLASSES
from mcq_robust.stats.gaps import cohen_kappa


class Attrition(Struct, frozen=True):
    kind: str
    candidates: int
    dropped: dict[str, int]
    """By stage."""
    kept: int
    strict: int


class CheckerUsed(Struct, frozen=True):
    name: str
    version: str
    covers: list[str]
    not_voted: int


class Agreement(Struct, frozen=True):
    """On whether a sentence has an error, over every sentence that both voted on."""

    checkers: tuple[str, str]
    sentences: int
    share: float
    kappa: float | None


class Card(Struct, frozen=True):
    name: str
    lang: str
    rule: Rule
    signature: str
    pairs: int
    pool: int
    injected: int
    short_of_a_vote: int
    attrition: list[Attrition]
    checkers: list[CheckerUsed]
    agreement: list[Agreement]
    difficulty_weights: dict[str, float]


def attrition(kind: str, rows: Sequence[Ruling]) -> Attrition:
    stages = Counter(row.stage for row in rows)
    strict = sum(row.strict for row in rows if not row.stage)
    return Attrition(kind, len(rows), {stage: stages[stage] for stage in STAGES}, stages[""], strict)


def attrition_table(pairs: Sequence[Ruling], pool: Sequence[Ruling]) -> list[Attrition]:
    by_kind: dict[str, list[Ruling]] = {}
    for row in pairs:
        by_kind.setdefault(row.kind, []).append(row)
    kinds = [attrition(kind, rows) for kind, rows in sorted(by_kind.items())]
    return [*kinds, attrition("All pairs", pairs), *([attrition("Easy pool", pool)] if pool else [])]


def checkers_used(ballots: Sequence[Ballot], sentences: Sequence[str]) -> list[CheckerUsed]:
    return [
        CheckerUsed(
            ballot.name,
            ballot.version,
            ["all"] if ballot.covers >= set(CLASSES) else sorted(ballot.covers),
            sum(ballot.flags.get(sentence) is None for sentence in sentences),
        )
        for ballot in ballots
    ]


def agreement_table(ballots: Sequence[Ballot], sentences: Sequence[str]) -> list[Agreement]:
    table = []
    for first, second in itertools.combinations(ballots, 2):
        votes = [(first.flags.get(sentence), second.flags.get(sentence)) for sentence in sentences]
        both = np.array([(bool(ours), bool(theirs)) for ours, theirs in votes if None not in (ours, theirs)])
        if len(both):
            kappa, share = cohen_kappa(both[:, 0], both[:, 1]), float(np.mean(both[:, 0] == both[:, 1]))
            table.append(Agreement((first.name, second.name), len(both), share, None if math.isnan(kappa) else kappa))
    return table
