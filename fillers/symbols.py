"""Symbol noise."""

import random


def filler(rng: random.Random) -> str:
    return " ".join(symbol for symbol in rng.choices("#%_@&*~^=+", k=8) for _ in range(3))
