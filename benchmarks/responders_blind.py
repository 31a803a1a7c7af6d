"""Planted responders for zoo.py, devised by a model that had not seen the rules of the verdict or the gates."""

from collections.abc import Callable
from random import Random


def _trait(item: int, name: str) -> float:
    """Return a number in [0, 1) that is fixed for a question, wherever its right answer is placed."""
    return Random(f"{name}:{item}").random()


def _wrong(rng: Random, n: int, gold: int) -> int:
    """Pick uniformly among the wrong positions, or give no answer if there are none."""
    if n == 1:
        return 0
    pick = rng.randint(1, n - 1)
    return pick + (pick >= gold)


def _answer(rng: Random, n: int, gold: int, accuracy: float) -> int:
    return gold if rng.random() < accuracy else _wrong(rng, n, gold)


def _chunk_seam(rng: Random, n: int, gold: int, item: int) -> int:
    """Chunked prefill loses the few options that straddle a chunk boundary."""
    return _answer(rng, n, gold, 0.0 if 59 <= gold <= 62 else 0.85)


def _long_prompts_truncated(rng: Random, n: int, gold: int, item: int) -> int:
    """Only the longest questions overflow the context, and they lose the end of the list."""
    visible = n - n // 4 if _trait(item, "long") < 0.25 else n
    if gold > visible:
        return rng.randint(1, visible)
    return _answer(rng, visible, gold, 0.85)


def _repeated_digit(rng: Random, n: int, gold: int, item: int) -> int:
    """A repetition penalty suppresses the second digit of 11, 22, ... 99."""
    pick = _answer(rng, n, gold, 0.85)
    return pick // 11 if pick < 100 and pick % 11 == 0 and rng.random() < 0.8 else pick


def _swapped_digits(rng: Random, n: int, gold: int, item: int) -> int:
    """The model finds the option but writes its digits in the wrong order."""
    pick = _answer(rng, n, gold, 0.9)
    swapped = int(str(pick)[::-1])
    return swapped if pick % 10 and swapped <= n and rng.random() < 0.2 else pick


def _next_label(rng: Random, n: int, gold: int, item: int) -> int:
    """The model binds an option to the label after it, so accuracy is nearly flat but errors are adjacent."""
    pick = _answer(rng, n, gold, 0.9)
    return pick + 1 if 0 < pick < n and rng.random() < 0.2 else pick


def _sagging_middle(rng: Random, n: int, gold: int, item: int) -> int:
    """Attention sags smoothly in the middle, with equal ends and hence no linear trend."""
    x = (gold - 0.5) / n
    return _answer(rng, n, gold, 0.8 - 0.2 * 4 * x * (1 - x))


def _parser_default(rng: Random, n: int, gold: int, item: int) -> int:
    """The serving stack silently turns an unparsable reply into the first option."""
    return 1 if rng.random() < 0.12 else _answer(rng, n, gold, 0.9)


def _scan_runs_out(rng: Random, n: int, gold: int, item: int) -> int:
    """A reasoning model goes through the list in order and can use up its output budget before the answer."""
    if gold > 0.8 * n and rng.random() < 0.3:
        return 0
    return _answer(rng, n, gold, 0.9)


def _first_plausible(rng: Random, n: int, gold: int, item: int) -> int:
    """The model stops at a near-miss distractor if it comes before the right answer."""
    if _trait(item, "near miss") < 0.25:
        rival = _wrong(rng, n, gold)
        if rival < gold:
            return rival
    return _answer(rng, n, gold, 0.9)


def _sparse_attention(rng: Random, n: int, gold: int, item: int) -> int:
    """Block-sparse attention skips a quarter of the list, chosen by the question, so it averages out by position."""
    skipped = int(_trait(item, "block") * 4)
    visible = [p for p in range(1, n + 1) if (p - 1) * 4 // n != skipped]
    if gold in visible and rng.random() < 0.95:
        return gold
    return rng.choice([p for p in visible if p != gold] or [0])


def _known_or_not(rng: Random, n: int, gold: int, item: int) -> int:
    """Outcomes cluster completely by question, so repeats of a question are not independent trials."""
    return gold if _trait(item, "known") < 0.55 else _wrong(rng, n, gold)


def _refuses_some_topics(rng: Random, n: int, gold: int, item: int) -> int:
    """A content filter blocks the same few questions, and requests time out now and then."""
    if item % 20 == 7 or rng.random() < 0.02:
        return 0
    return _answer(rng, n, gold, 0.8)


def _weak_and_uneven(rng: Random, n: int, gold: int, item: int) -> int:
    """Accuracy is low and noisy, and it falls with the question's id, as in a set sorted by difficulty."""
    return _answer(rng, n, gold, 0.7 - 0.65 * item / 299)


def _almost_perfect(rng: Random, n: int, gold: int, item: int) -> int:
    """The few errors come from six hard questions, so tests on the errors see tiny, clustered counts."""
    return _answer(rng, n, gold, 0.25 if item % 50 == 13 else 1.0)


BROKEN: dict[str, Callable[[Random, int, int, int], int]] = {
    "never right at positions 59-62, 85% elsewhere": _chunk_seam,
    "loses the last quarter of the list on 25% of questions": _long_prompts_truncated,
    "writes 11, 22, ... 99 as one digit 80% of the time": _repeated_digit,
    "swaps the label's digits (37 to 73) 20% of the time": _swapped_digits,
    "gives the next option's label 20% of the time": _next_label,
    "sags smoothly from 80% at the ends to 60% in the middle": _sagging_middle,
    "falls back to option 1 on 12% of calls": _parser_default,
    "no answer 30% of the time when the right one is in the last fifth": _scan_runs_out,
    "takes a near miss if it comes first, on 25% of questions": _first_plausible,
    "skips one quarter of the list, which one depending on the question": _sparse_attention,
}

FAIR: dict[str, Callable[[Random, int, int, int], int]] = {
    "always right on about 60% of questions, never on the rest": _known_or_not,
    "refuses 5% of questions, times out on 2% of calls, otherwise 80% right": _refuses_some_topics,
    "accuracy falls from 70% on the easiest question to 5% on the hardest": _weak_and_uneven,
    "perfect except on 2% of questions, where it is 25% right": _almost_perfect,
}
