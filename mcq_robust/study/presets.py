"""The experiment that each command stands for. Grids and models are plain tables here, as in an experiment file."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from mcq_robust.core.experiment import NONE, Experiment
from mcq_robust.core.types import RERUN, SEMANTIC, SURFACE, Dataset
from mcq_robust.models.endpoints import VENDORS
from mcq_robust.perturb.registry import CHEAPEST, built_in_operators
from mcq_robust.study.experiment_file import validated

STUDY_FILLERS = ("ko-prose", "en-prose", "symbols", "ko-list")
DEFAULT_BENCHMARKS = ("word-problems", "math-problems", "multi-hop")
SIMULATED_AGENTS = ("sim/agent", "sim/agent:accuracy=0.5,semantic=0.35,surface=0.25")
SMOKE_QUERIES = 50
SHADOW_QUERIES = 200
SMALL_N = 4
_FOR_LOCAL = ("concurrency", "rpm", "tpm", "price")
_FOR_GENERATION = ("answer_format", "temperature", "top_p", "max_tokens", "extra_body")

Table = dict[str, Any]


def given(**values: Any) -> Table:
    """Without what was left unset, so that the experiment's own defaults hold."""
    return {name: value for name, value in values.items() if value is not None and value not in ((), [], {})}


def experiment_of(**table: Any) -> Experiment:
    """A mistake is named by its flag."""

    def flag(key: str) -> str:
        name = re.sub(r"\[\d+\]", "", key).rpartition(".")[2]
        return f"--{name.replace('_', '-')}"

    return validated({name: value for name, value in table.items() if value is not None}, flag)


def model_table(own: Table, **shared: Any) -> Table:
    """A model with the settings that a command gives to all, as far as they apply to its kind."""
    provider = str(own.get("name", "")).partition("/")[0]
    if provider not in VENDORS:
        kept = {"hf": _FOR_LOCAL + _FOR_GENERATION, "py": (*_FOR_LOCAL, "answer_format")}.get(provider, _FOR_LOCAL)
        shared = {name: value for name, value in shared.items() if name in kept}
    return given(**shared) | own


def default_models(dataset: Dataset) -> list[str]:
    """A real solver as the control, and a simulated one that collapses, so that a newcomer sees both verdicts."""
    baseline = "overlap" if dataset.shape != "pair" else "kiwi" if dataset.lang == "ko" else "frequency"
    return [f"baseline/{baseline}", "sim/collapse"]


def with_plain(perturbations: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([NONE, *perturbations]))


def pad_grids(grid: Mapping[str, Any], counts: Sequence[int], fillers: Sequence[str], lang: str) -> list[Table]:
    """The padded arms beside the unpadded one; and the small N, bare and padded to the same length."""
    fillers = list(fillers or STUDY_FILLERS)
    grids = [{**grid, "n": list(counts), "filler": [NONE, *fillers]}]
    if larger := [n for n in counts if n > SMALL_N]:
        # Prose in the options' own language is the nearest thing to length alone.
        neutral = f"{lang}-prose" if f"{lang}-prose" in fillers else fillers[0]
        small = {name: value for name, value in grid.items() if name not in ("pad_tokens", "pad_chars")} | {
            "n": [SMALL_N]
        }
        unit = {"pad_unit": "characters"} if grid.get("pad_chars") else {}
        side = list(grid.get("side", ["front"]))[:1]
        grids += [small, *({**small, **unit, "filler": [neutral], "side": side, "pad_like_n": n} for n in larger)]
    return grids


def perturb_grid(profile: str, operators: Sequence[str], sample: int | None) -> Table:
    operators = operators or (CHEAPEST if profile == "smoke" else built_in_operators())
    sample = sample or {"smoke": SMOKE_QUERIES, "shadow": SHADOW_QUERIES}.get(profile)
    return given(queries=True, perturb=with_plain([RERUN, *operators]), sample=sample)


def gap_grid(dataset: Dataset, n: int, trials: int | None, environments: Sequence[str]) -> Table:
    """Each item once, so a multiple-choice set is not repeated up to the usual number of trials."""
    count = min(trials or len(dataset.items), len(dataset.items))
    options = {"n": [n], "env": list(environments or ["full"])} if dataset.texts else {}
    return {"perturb": with_plain([RERUN, *SEMANTIC, *SURFACE]), "trials": count, **options}
