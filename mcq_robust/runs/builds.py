"""Which stored replies a gate may use. Nothing can tell whether a name still stands for the same weights or code."""

import itertools
from collections.abc import Callable

from msgspec.structs import replace

from mcq_robust.core.design import Design, Responder
from mcq_robust.core.experiment import Experiment
from mcq_robust.core.hashing import digest
from mcq_robust.models.registry import provider_of
from mcq_robust.runs.journal import Journal

_OPEN, _FINISHED = "gate-open:", "gate-finished:"


def is_a_gate(experiment: Experiment) -> bool:
    return bool(experiment.gate or experiment.stability)


def as_built(
    model: Responder, experiment: Experiment, journal: Journal, keep: Callable[[str, Callable[[], str]], str]
) -> Responder:
    """With the fingerprint of the named build; or of the gate that was stopped; or else with a new one."""
    if not is_a_gate(experiment) or not provider_of(model.spec.name).may_change:
        return model
    if experiment.build:
        return replace(model, fingerprint=digest(model.fingerprint, "build", experiment.build))
    rounds = (
        digest(model.fingerprint, "round", number) if number else model.fingerprint for number in itertools.count()
    )
    fingerprint = next(each for each in rounds if _may_be_used(each, journal))
    keep(_OPEN + fingerprint, lambda: "open")
    return replace(model, fingerprint=fingerprint)


def _may_be_used(fingerprint: str, journal: Journal) -> bool:
    if journal.snapshot(_OPEN + fingerprint):
        return not journal.snapshot(_FINISHED + fingerprint)
    return not journal.has_replies(fingerprint) or _was_stopped(fingerprint, journal)


def _was_stopped(fingerprint: str, journal: Journal) -> bool:
    """Of a gate of format 1, which left no marks. One that decided early looks stopped, and goes on by today's rule."""
    design = journal.design()
    cells = [cell for cell in design.cells if design.responder(cell.model).fingerprint == fingerprint] if design else []
    return bool(design and is_a_gate(design.experiment)) and any(
        sum(journal.finality(cell).values()) < cell.trials for cell in cells
    )


def finish(design: Design, journal: Journal) -> None:
    for model in (model for model in design.models if journal.snapshot(_OPEN + model.fingerprint)):
        journal.save_snapshot(_FINISHED + model.fingerprint, "finished")
