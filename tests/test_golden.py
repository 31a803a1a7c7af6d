"""The prompts, call keys and cell ids of release e43c074. A change in any makes users pay for stored replies again."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

HERE = Path(__file__).parent / "golden"
WORDS = [hashlib.sha256(bytes([number])).hexdigest()[:10] for number in range(60)]
MODEL = "--model py/echo.py:answer --seed 7"
SOLVERS = "--solver direct,instruct,cot,react,vote:2,tournament:3"
COMMANDS = {
    **{
        f"{shape}-{lang}": f"scale --dataset {shape}.jsonl --lang {lang} --n 4,12 --trials 5 {SOLVERS} {MODEL}"
        for shape in ("pairs", "choices", "labels")
        for lang in ("ko", "en", "es")
    },
    **{
        f"free-{lang}": f"gap run --dataset free.jsonl --lang {lang} --solver direct,cot,react --draws 99 {MODEL}"
        for lang in ("ko", "en", "es")
    },
    "environments": f"scale --dataset pairs.jsonl --pool pool.txt --env easy,levels:1-2 --n 4 --trials 9 {MODEL}",
    "repeats": f"scale --dataset pairs.jsonl --n 5 --trials 12 --targets 3 --labels ordered,shuffled {MODEL}",
    "json": f"scale --dataset choices.jsonl --n 6 --trials 3 --answer-format json {SOLVERS} {MODEL}",
    "own-prompt": f"scale --dataset choices.jsonl --n 6 --trials 3 --prompt prompt.txt --solver direct,cot {MODEL}",
    "padding": "run padding.toml",
    "instruction": f"scale --dataset pairs.jsonl --n 4 --trials 2 --perturb uppercase,rerun {MODEL}",
    "queries": f"perturb queries.jsonl --perturb uppercase,format {MODEL}",
    "rewriting": f"gap run --dataset free.jsonl --solver cot --draws 99 {MODEL} "
    "--generator py/echo.py:answer --judge py/echo.py:judge",
    "remote": "scale --dataset pairs.jsonl --n 4 --max-calls 0 --base-url http://127.0.0.1:9/v1 --model openai/a "
    "--model anthropic/b --model google/c --model sim/prefix --model baseline/longest --temperature 0.5 --top-p 0.9 "
    '--max-tokens 9 --reasoning-effort low --extra-body {"k":1} --answer-format json',
}


def write_inputs(write):
    shutil.copy(HERE / "echo.py", "echo.py")
    numbered = list(enumerate(WORDS[:30]))
    write("pairs.jsonl", [{"error": f"{word}!", "correct": word, "level": 1 + at % 4} for at, word in numbered])
    write("pool.txt", "\n".join(WORDS[30:]))
    write(
        "choices.jsonl",
        [
            {"id": f"q{at}", "question": f"What is {word}?", "choices": [word + end for end in "wxyz"], "answer": "B"}
            for at, word in numbered
        ],
    )
    write("labels.jsonl", [{"text": f"About the {word}.", "label": WORDS[30 + at % 15]} for at, word in numbered])
    write(
        "free.jsonl",
        [
            {"question": "Tom has 2 cats. He buys 3 more. How many cats has he now?", "answer": "5"},
            {"question": "Where is the mill?", "answer": "Rye", "context": [["Mill", ["The mill is in Rye."]]]},
        ],
    )
    write("queries.jsonl", [{"query": "Where is my parcel?", "team": "web"}, {"query": "¿Dónde está mi pedido?"}])
    grid = '[[grids]]\ndataset = "pairs.jsonl"\nenv = "full"\ntrials = 2\n'
    write(
        "padding.toml",  # the arms of the release's `pad`, whose control had its filler in front
        'seed = 7\n[[models]]\nname = "py/echo.py:answer"\n'
        f'{grid}n = 12\npad_chars = 200\nfiller = ["none", "ko-prose", "en-prose", "symbols", "ko-list"]\n'
        f"{grid}n = 4\n"
        f'{grid}n = 4\nfiller = "en-prose"\nside = "front"\npad_like_n = 12\npad_unit = "characters"\n',
    )
    write("prompt.txt", "Of these {n}:\n{options}\nwhich answers this? {question}")


def observed(folder):
    def summed(values):
        return f"{len(values)}:{hashlib.sha256(json.dumps(sorted(values)).encode()).hexdigest()[:16]}"

    log = Path("prompts.jsonl")
    with closing(sqlite3.connect(Path(folder, "run.sqlite"))) as journal:
        queries = {
            "calls": "SELECT lower(hex(key)) FROM replies",
            "cells": "SELECT key FROM cells",
            "models": "SELECT fingerprint FROM models",
        }
        keys = {name: summed([key for (key,) in journal.execute(query)]) for name, query in queries.items()}
    return keys | {"prompts": summed(log.read_text(encoding="utf-8").splitlines() if log.exists() else [])}


@pytest.mark.parametrize("name", COMMANDS)
def test_prompts_and_keys_are_those_of_the_release(cli, write, name):
    write_inputs(write)
    cli(f"{COMMANDS[name]} --out run", code=None)
    assert observed("run") == json.loads((HERE / "values.json").read_text(encoding="utf-8"))[name]
