"""Stable ids and randomness.

Every random choice is a function of its key (the seed, the purpose and the trial's number), so no choice can disturb
another. Draws that shape a prompt come straight from SHAKE-128, which no Python or NumPy release can change.
"""

import hashlib
import itertools
import random
import struct
from collections.abc import Iterator, Sequence
from typing import TypeVar

import msgspec

T = TypeVar("T")

_canonical = msgspec.json.Encoder(order="sorted").encode


def digest(*parts: object) -> str:
    """128 bits, as hexadecimal, that identify any JSON-like values. The order of a mapping's keys plays no part."""
    return hashlib.blake2b(_canonical(parts), digest_size=16).hexdigest()


def words(count: int, *key: object) -> tuple[int, ...]:
    """The first `count` 64-bit words of the key's stream."""
    return struct.unpack(f"<{count}Q", hashlib.shake_128(_canonical(key)).digest(8 * count))


def shuffled(values: Sequence[T], *key: object) -> list[T]:
    ranks = words(len(values), *key)
    return [values[index] for index in sorted(range(len(values)), key=ranks.__getitem__)]


def draw(size: int, *key: object) -> Iterator[list[int]]:
    """All of range(size) in random order, a stretch at a time, at a cost that does not depend on the size."""
    seen: dict[int, None] = {}
    block = 0
    while (known := len(seen)) < size:
        seen |= dict.fromkeys([word % size for word in words(128, *key, block)])
        yield list(itertools.islice(seen, known, None))
        block += 1


def seed_of(*key: object) -> int:
    return words(1, *key)[0]


def generator(*key: object) -> random.Random:
    return random.Random(seed_of(*key))
