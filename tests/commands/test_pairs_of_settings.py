"""Every setting, beside each other setting that could make it void, does something or says that it does not.

Each pair is run on a journal in memory, with no report. It passes if the setting is refused, changes the requests,
changes the findings, or is named by a warning. A setting that leaves the requests as they are must cost no call.
"""

import json
import shutil
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest
from aiohttp import web
from responses_standin import message, response
from standin import Raw, by_hash, completion
from tokenizers import Tokenizer, models, pre_tokenizers

from mcq_robust.commands.options import make_study
from mcq_robust.commands.reporting import analyse_journal
from mcq_robust.commands.study import PreparedRun
from mcq_robust.composer.datasets import load
from mcq_robust.config.experiment import Source
from mcq_robust.core.errors import InputError
from mcq_robust.diagnostics.catalog import all_commands, known_options, python_options
from mcq_robust.models.registry import load_api_key
from mcq_robust.runs.execution.solving import TrialSolver
from mcq_robust.runs.execution.state import Progress
from mcq_robust.runs.store.journal import Journal

INPUTS = Path(__file__).parent.parent / "pinned" / "inputs"


def bot(prompt, tools=()):
    """Answer by the prompt alone, and seldom rightly."""
    if tools:
        return tools[0]["function"]["name"]
    return f"Answer: {zlib.crc32(prompt.encode()) % 3 + 1}"


def other_bot(prompt, tools=()):
    return "1"


def silent_bot(prompt):
    return ""


def scorer(prompt):
    return [-1.0, -2.0, -3.0, -4.0, -5.0, -6.0]


def writer(prompt):
    return "In other words, what is kept there?"


def judge(prompt):
    return "yes"


NOT_TRIED = {
    "how calls are sent": "api_key_env batch concurrency outage_wait retry_errors rpm scheduler timeout tpm",
    "whether the run starts or goes on": "dry_run max_calls max_cost yes",
    "where files are written or looked for": "junit markdown out plugin_dirs",
    "a check of the server's token counts, which acts only on a server that shortens prompts": "check_usage",
    "a new value asks for new replies on purpose, even to the same requests": "build seed",
    "it starts a program, whose tools then go the way of `tools`": "mcp",
    "it loads an embedding model": "embeddings",
}
"""The options that have no sample value, by the reason."""

MODEL_SAMPLES = {
    "base_url": "{server}/other/v1",
    "temperature": 0.3,
    "top_p": 0.4,
    "max_tokens": 77,
    "max_tokens_field": "max_completion_tokens",
    "api": "responses",
    "reasoning_effort": "low",
    "extra_body": {"top_k": 3},
    "answer_format": "json",
    "headers": {"X-Route": "b"},
    "price": (1.0, 2.0),
    "device": "cpu",
    "dtype": "float16",
    "revision": "v2",
    "trust_remote_code": True,
}
READING_SAMPLES = {
    "dataset": "other.jsonl",
    "label": "renamed",
    "tools": "tools.json",
    "pool": "pool.txt",
    "lang": "es",
    "columns": {"question": "room"},
    "reader": "reader.py",
    "encoding": "cp1252",
    "answer_base": 1,
    "ignore_columns": ("subject",),
    "by": ("room",),
    "queries": True,
    "sample": 2,
}
PADDING_SAMPLES = {
    "filler": ("en-prose",),
    "side": ("between",),
    "pad_tokens": (60,),
    "pad_chars": (70,),
    "pad_like_n": 9,
    "pad_unit": "characters",
    "tokenizer": "tokenizer.json",
    "filler_draws": 2,
}
ASKING_SAMPLES = {
    "model": other_bot,
    "generator": writer,
    "judge": judge,
    "prompt": "prompt.txt",
    "n": (5,),
    "env": ("hard",),
    "perturb": ("uppercase",),
    "typo_rate": 0.9,
    "labels": ("shuffled",),
    "answer_by": ("letter",),
    "absent": 0.5,
    "system": ("Be brief.",),
    "shots": (1,),
    "shots_from": "other.jsonl",
    "solver": ("instruct",),
    "rematch": True,
    "trials": 2,
    "targets": 1,
    "protocol": "lm-eval",
}
ANALYSIS_SAMPLES = {
    "margin": 0.9,
    "precision": 0.5,
    "as_published": True,
    "max_trials": 2,
    "min_accuracy": 0.9,
    "max_unanswered": 0.1,
    "budget": 1,
    "control_filler": "symbols",
    "profile": "smoke",
    "similarity": "judge",
    "semantic_threshold": 0.01,
    "consistency_target": 0.1,
    "stability_target": 0.1,
    "refusal_target": 0.1,
    "max_degradation": 0.9,
    "each_segment": True,
    "noise_margin": 0.2,
    "answers": "exact",
    "count_rejected": True,
    "draws": 199,
    "held_out": ("py/bot",),
    "families": {"py/bot": "bots"},
    "probe_items": 1,
    "align_threshold": 0.01,
    "capable_from": 0.01,
    "tractable": ("sums.jsonl",),
    "judge_surface": True,
}
SAMPLES = MODEL_SAMPLES | READING_SAMPLES | PADDING_SAMPLES | ASKING_SAMPLES | ANALYSIS_SAMPLES

FILE = {"dataset": "quiz.jsonl", "model": bot, "trials": 3}
QUIZ = FILE | {"n": (6,)}
TOOLS = QUIZ | {"dataset": "tool-queries.jsonl", "tools": "tools.json"}
OPENAI = {"model": "openai/m", "base_url": "{server}/v1"}
PADDED = QUIZ | {"filler": ("symbols",), "side": ("front",)}
ANTHROPIC = {"model": "anthropic/m", "base_url": "{server}"}
EXTRA_BODY = {"extra_body": {"temperature": 1, "top_p": 1, "max_tokens": 9}}
JUDGED = {"model": "sim/uniform", "judge": "openai/m", "env": ("hard",)}
UNANSWERED = {"model": silent_bot, "trials": 30, "build": "one"}
CURE = QUIZ | {"solver": ("vote:2",), "answer_by": ("number",)}
QUERIES = {"dataset": "queries.jsonl", "model": bot, "build": "one", "perturb": ("format",), "sample": 3}
SUMS = FILE | {"dataset": "sums.jsonl", "solver": ("cot",), "draws": 99}

SAMPLING = ["temperature", "top_p", "max_tokens", "max_tokens_field", "reasoning_effort", "api"]
WORDING = ["prompt", "labels", "answer_by", "absent", "system", "shots", "rematch"]
REWRITING = ["generator", "judge", "judge_surface", "typo_rate"]


class Context(NamedTuple):
    """A run, and the settings that are added to it one at a time: all those that its own settings could make void."""

    command: str
    options: dict
    settings: Iterable[str]


CONTEXTS = {
    # Providers and answer formats
    "openai": Context("scale", QUIZ | OPENAI, MODEL_SAMPLES),
    "openai with a limit": Context("scale", QUIZ | OPENAI | {"max_tokens": 50}, ["max_tokens_field"]),
    "openai with responses": Context("scale", QUIZ | OPENAI | {"api": "responses", "max_tokens": 50}, SAMPLING),
    "openai with an extra body": Context("scale", QUIZ | OPENAI | EXTRA_BODY, SAMPLING),
    "openai with scores": Context("scale", QUIZ | OPENAI | {"answer_format": "score"}, SAMPLING),
    "openai with decisions": Context("scale", QUIZ | OPENAI | {"answer_format": "decision"}, [*SAMPLING, "prompt"]),
    "openai as the judge": Context("scale", QUIZ | OPENAI | JUDGED, MODEL_SAMPLES),
    "anthropic": Context("scale", QUIZ | ANTHROPIC, MODEL_SAMPLES),
    "anthropic with an extra body": Context("scale", QUIZ | ANTHROPIC | EXTRA_BODY, SAMPLING),
    "sim": Context("scale", QUIZ | {"model": "sim/uniform"}, MODEL_SAMPLES),
    "baseline": Context("scale", QUIZ | {"model": "baseline/longest"}, MODEL_SAMPLES),
    "a function with scores": Context("scale", QUIZ | {"model": scorer, "answer_format": "score"}, SAMPLING),
    # Shapes of dataset
    "choices": Context("scale", QUIZ, SAMPLES),
    "pairs": Context("scale", QUIZ | {"dataset": "pairs.jsonl"}, READING_SAMPLES | ASKING_SAMPLES),
    "labels": Context("scale", QUIZ | {"dataset": "labels.jsonl"}, READING_SAMPLES | ASKING_SAMPLES),
    "tools": Context("scale", TOOLS, [*READING_SAMPLES, *ASKING_SAMPLES, "answer_format", "filler"]),
    "tools on a server": Context("scale", TOOLS | OPENAI, ["answer_format"]),
    # Solvers
    "cot": Context("scale", QUIZ | OPENAI | {"solver": ("cot",)}, ["answer_format", *WORDING]),
    "react": Context("scale", QUIZ | OPENAI | {"solver": ("react:2",)}, ["answer_format", *WORDING]),
    "tournament": Context("scale", QUIZ | {"solver": ("tournament:3",)}, ["answer_format", *WORDING]),
    # Padding and perturbations
    "padded by characters": Context("scale", PADDED | {"pad_chars": (90,)}, [*PADDING_SAMPLES, "rematch"]),
    "padded like a longer list": Context("scale", PADDED | {"pad_like_n": 12}, PADDING_SAMPLES),
    "typos": Context("scale", QUIZ | {"perturb": ("inject_typos",)}, REWRITING),
    "rewording": Context("scale", QUIZ | {"perturb": ("paraphrase",), "generator": writer}, REWRITING),
    # Commands
    "pad": Context("pad", PADDED | {"pad_tokens": (80,)}, [*PADDING_SAMPLES, "rematch", "precision"]),
    "check": Context("check", QUIZ | {"build": "one"}, [*ASKING_SAMPLES, "margin", "max_trials", "min_accuracy"]),
    "check with no answers": Context("check", QUIZ | UNANSWERED, ["max_unanswered"]),
    "pad with a control": Context("pad", PADDED, ["control_filler"]),
    "pad with no control": Context("pad", PADDED | {"n": (4,)}, ["control_filler"]),
    "cure": Context("cure", CURE, ["budget", "precision", "judge", "filler", "perturb", *WORDING]),
    "perturb": Context("perturb", QUERIES, SAMPLES),
    "perturb by the noise": Context("perturb", QUERIES | {"noise_margin": 0.1}, ANALYSIS_SAMPLES),
    "free answers": Context("gap run", SUMS, [*ANALYSIS_SAMPLES, *ASKING_SAMPLES, "answer_format", "answer_base"]),
}


@dataclass
class Run:
    """What one run sent and said."""

    study: object
    journal: Journal
    notes: tuple
    requests: list

    def findings(self):
        """Return the summary, without the parts that only repeat the settings."""
        rules = self.study.rules_for(self.study.experiment)
        summary = analyse_journal(self.journal, lambda experiment: rules)[0].summary()
        for key in ("signature", "notes", "reused"):
            summary.pop(key, None)
        return summary


class Bench:
    """Runs commands, and records each request as the stand-in server or the local model gets it."""

    def __init__(self, server, monkeypatch):
        self._server = server
        self._requests = []
        server.answer = self._answer_chat
        server.other_route = self._answer_other
        make_solver = TrialSolver.__init__

        def make_recording_solver(solver, plan, journal, send, *others):
            async def record_and_send(model, key, request):
                if not model.endpoint:
                    self._requests.append(repr((model.spec.name, request.transcript)))
                return await send(model, key, request)

            make_solver(solver, plan, journal, record_and_send, *others)

        monkeypatch.setattr(TrialSolver, "__init__", make_recording_solver)

    def _record(self, body, headers):
        self._requests.append(json.dumps([self._server.paths[-1], body, headers.get("x-route")], sort_keys=True))

    def _answer_chat(self, call):
        self._record(call.body, call.headers)
        if not call.body.get("top_logprobs"):
            return by_hash(call)
        token = {"token": "1", "logprob": -0.1}
        if call.provider == "responses":
            return Raw(200, response(message("1", logprobs=[token | {"top_logprobs": [token]}])))
        body = completion("openai", "1")
        body["choices"][0]["logprobs"] = {"content": [token | {"top_logprobs": [token]}]}
        return Raw(200, body)

    async def _answer_other(self, request):
        if not request.path.endswith("/decisions"):
            return web.json_response({}, status=404)
        self._record(await request.json(), request.headers)
        return web.json_response({"answers": [{"type": "choice", "probabilities": [{"value": "1", "probability": 1}]}]})

    def run(self, command, options, journal=None):
        """Make a command's calls on a new journal, or on the journal of an earlier run."""
        if "base_url" in options:
            options = options | {"base_url": options["base_url"].format(server=self._server.url)}
        self._requests = []
        journal = journal or Journal(None)
        study = make_study(command, options)
        plan = study.plan(journal)
        journal.save_design(plan.design, plan.snapshots)
        keys = {model.fingerprint: load_api_key(model) for model in plan.design.responders if model.endpoint}
        study.run(PreparedRun(plan, journal, keys), Progress())
        return Run(study, journal, plan.design.notes, sorted(self._requests))


def read_each_source_once(monkeypatch):
    """Keep the datasets that were read, since reading them again would be a third of the test's time."""
    loaded = {}

    def load_once(source, *arguments):
        key = repr([getattr(source, name) for name in Source.__struct_fields__])
        if key not in loaded:
            loaded[key] = load(source, *arguments)
        return loaded[key]

    monkeypatch.setattr("mcq_robust.commands.datasets.load", load_once)


@pytest.fixture
def bench(server, monkeypatch, write):
    """A bench in a folder of small datasets, each with a column `room` that nothing reads by default."""
    sizes = {"quiz": 14, "pairs": 14, "tool-queries": 14, "queries": 4, "sums": 4}
    for name, size in sizes.items():
        lines = (INPUTS / f"{name}.jsonl").read_text().splitlines()[:size]
        write(f"{name}.jsonl", [json.loads(line) | {"room": f"room {at % 2}"} for at, line in enumerate(lines)])
    write("other.jsonl", "\n".join((INPUTS / "quiz.jsonl").read_text().splitlines()[20:34]))
    write("labels.jsonl", [{"text": f"Where is box {at}?", "label": f"kind_{'abcdefg'[at % 7]}"} for at in range(14)])
    write("reader.py", "import json\nread = lambda path: map(json.loads, path.read_text().splitlines()[1:])")
    write("prompt.txt", "Choose well.\n{question}\n{options}")
    shutil.copy(INPUTS / "tools.json", ".")
    shutil.copy(INPUTS / "pool.txt", ".")
    read_each_source_once(monkeypatch)
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save("tokenizer.json")
    return Bench(server, monkeypatch)


def find_fault(bench, command, options, setting, plain, plain_findings):
    """Add the setting to the plain run, in the same journal. Return what is wrong, or None if nothing is."""
    try:
        changed = bench.run(command, options | {setting: SAMPLES[setting]}, plain.journal)
    except InputError:
        return None
    flag = known_options(all_commands()[command])[setting].flag
    is_warned = any(note.startswith(f"{flag} has no effect") for note in changed.notes)
    if changed.requests == plain.requests:
        return "pays again for the same requests"
    if changed.requests and is_warned:
        return "is said to have no effect, but makes new calls"
    if changed.requests or is_warned or changed.findings() != plain_findings:
        return None
    return "is dropped without a warning"


@pytest.mark.parametrize("context", CONTEXTS)
def test_each_setting_changes_a_request_or_a_result_or_is_warned_about_or_refused(bench, context):
    command, options, settings = CONTEXTS[context]
    options = {"lang": "en"} | options
    plain = bench.run(command, options)
    assert plain.requests
    assert not [note for note in plain.notes if "has no effect" in note]
    plain_findings = plain.findings()

    faults = {}
    declared = python_options(all_commands()[command])
    for setting in settings:
        given = all_commands()[command].defaults | options
        if setting in declared and given.get(setting) != SAMPLES[setting]:
            faults[setting] = find_fault(bench, command, options, setting, plain, plain_findings)
    faults = {setting: fault for setting, fault in faults.items() if fault}
    assert not faults, json.dumps(faults)


def test_every_option_of_every_command_that_tests_a_model_has_a_sample_or_a_reason():
    declared = set()
    commands = set()
    for name, command in all_commands().items():
        if {"model", "dataset"} <= python_options(command).keys():
            commands.add(name)
            declared.update(python_options(command))
    assert sorted(declared) == sorted([*SAMPLES, *" ".join(NOT_TRIED.values()).split()])
    assert commands == {context.command for context in CONTEXTS.values()}


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"noise_margin": 0.1, "consistency_target": 0.5}, "--consistency-target"),
        ({"noise_margin": 0.1, "stability_target": 0.5}, "--stability-target"),
        ({"noise_margin": 0.1, "refusal_target": 0.5}, "--refusal-target"),
        ({"dataset": "no-gold.jsonl", "max_degradation": 0.5}, "--max-degradation"),
    ],
)
def test_a_target_that_nothing_is_held_to_is_warned_about(write, options, flag):
    """The summary repeats a gate's settings, so the test of pairs would take these for changed results."""
    write("queries.jsonl", [{"query": "Where is my parcel?", "gold": "On shelf 1."}])
    write("no-gold.jsonl", [{"query": "Where is my parcel?"}])
    notes = make_study("perturb", QUERIES | {"lang": "en"} | options).plan(Journal(None)).design.notes
    assert [note.split()[0] for note in notes if "has no effect" in note] == [flag]
