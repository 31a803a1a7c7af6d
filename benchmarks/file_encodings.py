"""Counts the small CSV files whose encoding is guessed wrongly, by the product and by the other ways to guess it.

python benchmarks/file_encodings.py DATA

Each file has 3 to 100 rows of public text in one encoding. A "mixed" file is UTF-8 with one row in another encoding,
and is right only if it is refused. charset-normalizer is measured too if it is installed.
"""

import argparse
import csv
import json
import logging
import random
import tarfile
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import chardet

from mcq_robust.core.errors import InputError, is_installed
from mcq_robust.readers.formats.decoding import read_text

ENCODINGS = {
    "Korean": ["cp949", "utf-8", "utf-16"],
    "Chinese": ["gbk", "utf-8"],
    "Japanese": ["cp932"],
    "Thai": ["cp874"],
    "Spanish": ["cp1252", "mac-roman", "utf-8"],
    "Italian": ["cp1252"],
    "Portuguese": ["cp1252"],
    "Polish": ["cp1250"],
    "Hungarian": ["cp1250"],
    "Bulgarian": ["cp1251"],
    "Turkish": ["cp1254"],
}
FILES_OF_EACH_SIZE = 3


class Sample(NamedTuple):
    kind: str
    content: bytes
    text: str | None


def read_sentences(data: Path) -> dict[str, list[str]]:
    """Return sentences by language."""
    sentences = defaultdict(list)
    with tarfile.open(data / "benchmarks/exams_dev.jsonl.tar.gz") as archive:
        for line in archive.extractfile("dev.jsonl") or ():
            row = json.loads(line)
            sentences[row["info"]["language"]].append(row["question"]["stem"])
    sentences["Korean"] = (data / "ko/klue_nli_dev_hypotheses.txt").read_text("utf-8").splitlines()
    sentences["Spanish"] = (data / "es/ud_pud_sentences.txt").read_text("utf-8").splitlines()
    for language, name, column in (
        ("Chinese", "agieval_gaokao-history.jsonl", "question"),
        ("Japanese", "jcommonsenseqa_valid.json", "question"),
        ("Thai", "xcopa_th.jsonl", "premise"),
    ):
        lines = (data / "benchmarks" / name).read_bytes().splitlines()
        sentences[language] = [json.loads(line)[column] for line in lines]
    with (data / "tasks/banking77_test.csv").open(encoding="utf-8") as file:
        sentences["English"] = [row[0] for row in csv.reader(file) if row[0].isascii()]
    return sentences


def make_samples(sentences: dict[str, list[str]], seed: int) -> Iterator[Sample]:
    """Yield files of sentences, files of English with labels in another language, and mixed files."""
    rng = random.Random(seed)
    for language, encodings in ENCODINGS.items():
        for encoding in encodings:
            texts = [" ".join(text[:200].split()) for text in sentences[language] if not text[:200].isascii()]
            texts = [text for text in texts if text.encode(encoding, "replace").decode(encoding) == text]
            words = [word[:8] for word in " ".join(texts).split() if not word[:8].isascii()]
            for size in (3, 10, 100) * FILES_OF_EACH_SIZE:
                lines = [f'"{text}",a\n' for text in rng.choices(texts, k=size)]
                table = "text,label\n" + "".join(lines)
                yield Sample("sentences", table.encode(encoding), table)
                if size > 3:
                    labels = rng.sample(words, 6)
                    rows = [f'"{text}",{rng.choice(labels)}\n' for text in rng.sample(sentences["English"], size)]
                    yield Sample("labels", "".join(rows).encode(encoding), "".join(rows))
                if size > 3 and not encoding.startswith("utf"):
                    mixed = [line.encode() for line in lines]
                    mixed.insert(rng.randrange(size), lines[0].encode(encoding))
                    yield Sample("mixed", b"".join(mixed), None)


def with_product(content: bytes) -> str | None:
    """Return the text as the product reads it, or None if it refuses the file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.csv")
        path.write_bytes(content)
        try:
            return read_text(path)
        except InputError:
            return None


def with_chardet(content: bytes) -> str | None:
    """Return the text in the encoding that chardet finds for the whole file."""
    # chardet 7 calls this argument prefer_superset, which chardet 6 does not know.
    encoding = chardet.detect(content, should_rename_legacy=True)["encoding"]
    return content.decode(encoding, "replace") if encoding else None


def with_charset_normalizer(content: bytes) -> str | None:
    """Return the text as charset-normalizer reads it, when it is told which encodings occur."""
    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=[name for names in ENCODINGS.values() for name in names]).best()
    return str(match) if match else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    samples = list(make_samples(read_sentences(arguments.data), arguments.seed))
    ways: list[Callable[[bytes], str | None]] = [with_product, with_chardet]
    if is_installed("charset_normalizer"):
        ways.append(with_charset_normalizer)
    totals = Counter(sample.kind for sample in samples)
    for way in ways:
        wrong = Counter(sample.kind for sample in samples if way(sample.content) != sample.text)
        print(way.__name__, "; ".join(f"{kind}: {wrong[kind]} of {total}" for kind, total in totals.items()))


if __name__ == "__main__":
    main()
