"""From a dataset's name or file to items with ids, languages and levels."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from mcq_robust.composer.shapes import SHAPES, Shape
from mcq_robust.core.errors import InputError
from mcq_robust.core.experiment import Source
from mcq_robust.core.hashing import digest
from mcq_robust.core.keys import content_of
from mcq_robust.core.plugins import bundled
from mcq_robust.core.text import counted
from mcq_robust.core.types import Dataset, Item
from mcq_robust.language import detect, difficulty
from mcq_robust.readers.items import ItemsRead, language_code, read_items, read_sentences
from mcq_robust.readers.queries import read_queries

_ITEM_FILES = ("pairs.jsonl", "questions.jsonl")


def bundled_datasets() -> list[str]:
    folders = bundled("datasets").iterdir()
    return sorted(folder.name for folder in folders if any((folder / name).is_file() for name in _ITEM_FILES))


def _locate(source: Source) -> tuple[str, Path, Path | None]:
    """The dataset's name, its file and its pool. A folder holds `pairs.jsonl` and `pool.txt`, as the builder writes."""
    is_bundled = source.dataset in bundled_datasets()
    path = bundled("datasets") / source.dataset if is_bundled else Path(source.dataset)
    pool = Path(source.pool) if source.pool else None
    if not path.exists():
        others = "" if source.queries else f" Check the path, or use one of: {', '.join(bundled_datasets())}."
        raise InputError(f"{source.dataset}: there is no such file.{others}")
    if not path.is_dir():
        return path.name, path, pool
    file = next((path / name for name in _ITEM_FILES if (path / name).is_file()), None)
    if file is None:
        raise InputError(f"{path} is a folder with no pairs.jsonl in it. Name the file.")
    own_pool = path / "pool.txt"
    return path.resolve().name, file, pool or (own_pool if own_pool.is_file() and own_pool.stat().st_size else None)


def load_dataset(source: Source, seed: int, note: Callable[[str], None]) -> Dataset:
    name, file, pool_file = _locate(source)
    reading = read_queries(file, source, seed) if source.queries else read_items(file, source)
    for line in reading.notes(name):
        note(line)
    if pool_file and not SHAPES[reading.shape].seeks_error:
        raise InputError(f"--pool is for error/correction pairs, and {name} holds none.")
    pool = read_sentences(pool_file, source.encoding) if pool_file else []
    return assemble(name, reading, pool, source.lang, note)


def assemble(
    name: str, reading: ItemsRead, pool: Sequence[str], lang: str | None, note: Callable[[str], None]
) -> Dataset:
    """The result depends on the rows' content, and not on their order or the file's format."""
    shape = SHAPES[reading.shape]
    if shape.shares_options:
        reading = ItemsRead(reading.shape, _with_one_spelling_a_label(name, reading.items, note))
    keyed = sorted(((content_of(item), item) for item in reading.items), key=lambda entry: (entry[0], entry[1].id))
    # A query asked by two segments of users stays twice; any other repeat would only count one item double.
    distinct = {digest(key, item.metadata) if item.metadata else key: item for key, item in reversed(keyed)}
    if repeats := len(keyed) - len(distinct):
        note(f"{name}: left out {counted(repeats, 'repeated row')}.")
    items = [item for _, item in sorted(distinct.items())]
    if shape.seeks_error and 0 < (unlevelled := sum(item.level is None for item in items)) < len(items):
        note(f"{name}: no level is given for {counted(unlevelled, 'row')}, so all levels are worked out anew.")
    ids = Counter(item.id for item in items)
    if "" in ids or len(ids) < len(items):
        items = [replace(item, id=key[:12]) for key, item in sorted(distinct.items())]
    items = _with_languages(items, shape, language_code(lang) if lang else None)
    sentences = tuple(sorted(set(pool)))
    texts = sorted({text for item in items for text in (item.answer, *item.wrong)}) if shape.has_options else []
    texts += sorted(set(sentences) - set(texts))
    language = detect.commonest(item.lang for item in items)
    return Dataset(
        name, reading.shape, language, digest(reading.shape, items, sentences), tuple(items), sentences, tuple(texts)
    )


def _with_one_spelling_a_label(name: str, items: list[Item], note: Callable[[str], None]) -> list[Item]:
    """Side by side, "Refund" and "refund" would be two right answers."""
    counts = Counter(item.answer for item in items)
    usual = {label.casefold(): label for label in sorted(counts, key=lambda label: (counts[label], label))}
    if merged := len(counts) - len(usual):
        note(f"{name}: merged {counted(merged, 'label')} into another that differs only in letter case.")
    return [replace(item, answer=usual[item.answer.casefold()]) for item in items]


def _with_languages(items: list[Item], shape: Shape, given: str | None) -> list[Item]:
    """Queries mix languages. In any other file, one short item is a poor guide to its own language."""
    if shape.mixes_languages:
        return [replace(item, lang=item.lang or given or detect.language_of(item.question)) for item in items]
    common = given or detect.language_of(" ".join(item.question or item.answer for item in items[:500]))
    return [replace(item, lang=given or item.lang or common) for item in items]


def with_levels(dataset: Dataset) -> Dataset:
    """Pairs get quartile levels of difficulty, unless the file gave a level to every one."""
    if not SHAPES[dataset.shape].seeks_error or all(item.level is not None for item in dataset.items):
        return dataset
    scores = difficulty.difficulty_scores([item.wrong[0] for item in dataset.items], dataset.lang)
    levels = difficulty.quartile_levels(scores)
    items = tuple(replace(item, level=level) for item, level in zip(dataset.items, levels, strict=True))
    return replace(dataset, items=items)
