"""CPU time and memory of whole commands, at their usual input and at ten times that.

python benchmarks/growth.py DATA [PART OF A NAME]
"""

import csv
import json
import multiprocessing
import sys
import tempfile
from pathlib import Path
from random import Random

from harness import measure

COMMANDS = {
    "Planning MMLU at N=100, every item a target": (
        1400,
        "scale --dataset mmlu-{size}.jsonl --n 100 --trials {size} --model sim/uniform --dry-run",
    ),
    "The same under `hard`": (
        1400,
        "scale --dataset mmlu-{size}.jsonl --n 100 --env hard --trials {size} --model sim/uniform --dry-run",
    ),
    "Auditing MMLU": (1400, "dataset audit mmlu-{size}.jsonl"),
    "Auditing Korean pairs": (1000, "dataset audit pairs-{size}.jsonl --checker none"),
    "Planning `hard` on Korean pairs": (
        10_000,
        "scale --dataset pairs-{size}.jsonl --n 100 --env hard --model sim/uniform --dry-run",
    ),
    "`diagnose`, by rows": (50_000, "diagnose log-{size}.csv --out log-{size}"),
    "`pad --dry-run`, by tokens": (200_000, "pad --pad-tokens {size} --dry-run"),
}


def write_inputs(data: Path, folder: Path) -> None:
    rng, questions = Random(0), []
    for path in sorted((data / "benchmarks/mmlu/test").glob("*.csv")):
        rows = csv.reader(path.read_text(encoding="utf-8").splitlines(keepends=True))
        questions += [
            {"question": row[0], "choices": row[1:5], "answer": row[5], "subject": path.stem}
            for row in rows
            if len(row) == 6
        ]
    rng.shuffle(questions)
    words = (data / "ko/klue_nli_dev_hypotheses.txt").read_text(encoding="utf-8").split()
    sentences = [" ".join(rng.choices(words, k=rng.randint(5, 11))) for _ in range(100_000)]
    pairs = [{"error": text.replace(" ", "", 1), "correct": text, "level": 1 + len(text) % 4} for text in sentences]
    for name, rows, sizes in (("mmlu", questions, (1400, 14_000)), ("pairs", pairs, (1000, 10_000, 100_000))):
        for size in sizes:
            lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows[:size])
            (folder / f"{name}-{size}.jsonl").write_text("".join(lines), encoding="utf-8")
    for size in (50_000, 500_000):
        with (folder / f"log-{size}.csv").open("w") as file:
            file.write("model,item,n,gold,chosen\n")
            for at in range(size):
                gold = rng.randint(1, n := (10, 100)[at // 4 % 2])
                file.write(f"m{at % 4},q{at // 8},{n},{gold},{gold if rng.random() < 0.6 else rng.randint(1, n)}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # In a process of its own, since a child's peak memory starts from its parent's.
        (writer := multiprocessing.Process(target=write_inputs, args=(Path(sys.argv[1]), Path(scratch)))).start()
        writer.join()
        for name, (usual, line) in COMMANDS.items():
            if "".join(sys.argv[2:]) in name:
                commands = (
                    [sys.executable, "-m", "mcq_robust", *line.format(size=size).split()]
                    for size in (usual, 10 * usual)
                )
                small, large = (measure(command, Path(scratch)) for command in commands)
                print(
                    f"| {name} | {usual:,} | {small.cpu_seconds:.1f} s | {large.cpu_seconds:.1f} s "
                    f"| {large.cpu_seconds / small.cpu_seconds:.1f} | {large.megabytes:.0f} MB |",
                    flush=True,
                )
