"""Whole runs with `hf/` models."""

import json
import re
from pathlib import Path

import pytest

from mcq_robust.config.experiment import ModelSpec
from mcq_robust.models.registry import resolve
from mcq_robust.runs.store.journal import Journal

torch = pytest.importorskip("torch", reason="needs the `local` extra")
pytest.importorskip("transformers", reason="needs the `local` extra")

from mcq_robust.models.providers.hf import network  # noqa: E402

SMALL = "scale --dataset en-spelling --env full --n 4 --out run --json"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def labels(write):
    write("labels.jsonl", [{"text": f"About {number}.", "label": f"kind {number}"} for number in range(30)])
    return "scale --dataset labels.jsonl --out run --json"


@pytest.mark.parametrize("answer_format", ["score", "json"])
@pytest.mark.parametrize("family", ["exaone4", "t5"])
def test_each_answer_form_chooses_the_option_that_brute_force_finds_likeliest(
    cli, tiny, labels, trials, family, answer_format
):
    model = tiny.save(family)
    tokenizer = tiny.tokenizer()
    cli(
        f"{labels} --model hf/{family} --n 28 --trials 1 --answer-by number,letter,text --answer-format {answer_format}"
    )
    page = Path("run/report.html").read_text(encoding="utf-8")
    report = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    with Journal(Path("run")) as journal:
        for cell, trial, chosen in zip(journal.design().cells, report["trials"], trials("run").chosen, strict=True):
            prompt = "".join(report["pieces"][piece] for piece in trial["calls"][0]["prompt"])
            answers = [line.partition(". ")[0] for line in prompt.split("\n\n")[2].split("\n")]
            opening, closing = ('{"answer": ', "}") if answer_format == "json" else ("", "")
            if opening and cell.condition.answer_by != "number":
                answers = [f'"{answer}"' for answer in answers]
            if family == "t5":
                start = f"{prompt}</s>"
                endings = [f"{opening}{answer}{closing}</s>" for answer in answers]
            else:
                start = f"[user]{prompt}</s>[assistant]{opening}"
                endings = [answer + (closing or "</s>") for answer in answers]
            with torch.inference_mode():
                expected = [
                    tiny.brute_force(model, tokenizer.encode(start), tokenizer.encode(ending)) for ending in endings
                ]
            assert chosen == 1 + expected.index(max(expected))
            assert journal.reply(journal.record(cell, 0).outcome.steps[0].call).scores == pytest.approx(
                expected, abs=0.01
            )


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ raise_exception('System role not supported') }}", "System role not supported"),
        ("{{ messages[-1].content }}", "leaves out the system prompt"),
    ],
)
def test_a_template_that_cannot_take_the_system_prompt_stops_the_run_with_the_cause(cli, tiny, labels, template, cause):
    tiny.save("llama", template)
    assert cause in cli(f"{labels} --model hf/llama --n 4 --trials 2 --answer-format score --system Hello", code=4).err


def test_an_unknown_device_stops_the_run_with_the_cause(cli, tiny, labels):
    tiny.save("llama")
    ran = cli(f"{labels} --model hf/llama --n 4 --trials 2 --answer-format score --device abacus", code=4)
    assert "--device abacus cannot be used" in ran.err


def test_another_dtype_is_another_model_and_another_device_is_not(cli, tiny, labels):
    tiny.save("llama")
    command = f"{labels} --model hf/llama --n 4 --trials 2 --answer-format score"
    made = [cli(f"{command} {flags}").err for flags in ("", "--device cpu", "--dtype bfloat16")]
    assert [re.search(r"Made (\d)", text)[1] for text in made] == ["2", "0", "2"]
    assert network.get_network(resolve(ModelSpec("hf/llama", dtype="bfloat16"))).model.dtype == torch.bfloat16


@pytest.mark.huggingface
@pytest.mark.parametrize("answer_format", ["text", "json", "score"])
def test_a_real_model_generates_and_scores(cli, answer_format):
    ran = cli(f"{SMALL} --model hf/{SMOL} --trials 2 --max-tokens 8 --answer-format {answer_format}")
    statuses = ran.cell["statuses"]
    assert statuses["answered"] == 2 if answer_format != "text" else statuses["error"] == statuses["failed"] == 0
    assert ran.json["usage"][0]["input_tokens"] > 100


def test_each_of_three_local_models_is_loaded_once(cli, tiny, labels, monkeypatch):
    for family in ("llama", "gpt2", "t5"):
        tiny.save(family)
    loaded = []
    load_model = network.load_model

    def load_and_count(settings):
        loaded.append(Path(settings.checkpoints[0].name).name)
        return load_model(settings)

    monkeypatch.setattr(network, "load_model", load_and_count)
    models = "--model hf/llama --model hf/gpt2 --model sim/uniform --model hf/t5"
    cells = cli(f"{labels} {models} --n 4,6 --trials 6 --answer-format score").json["cells"]
    assert loaded == ["llama", "gpt2", "t5"]
    assert [cell["trials"] for cell in cells] == [6] * 8
