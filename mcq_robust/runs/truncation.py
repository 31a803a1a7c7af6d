"""Finds the prompts that a server cut short without saying so, from the token counts that it reported.

Such a server drops the start of the list, which would look like a bias toward its end. No tokenizer is assumed.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SMALLEST_WINDOW = 200
"""A lower count is a placeholder, and no context window."""
LEAST_TOKENS_PER_WORD = 0.75
PLATEAU = 6
MUCH_LONGER = 1.5


def cut_short(calls: pd.DataFrame) -> NDArray[np.bool_]:
    """Takes one model's calls: `tokens` as reported, the prompt's `words` and `bytes`, its `cell`, and its `mix`.

    Calls of one mix differ only in their options, so their counts must grow with their length.
    """
    calls = calls.reset_index(drop=True)
    flags = np.zeros(len(calls), dtype=bool)
    reported = calls[calls.tokens >= SMALLEST_WINDOW]
    flags[reported.index] = reported.tokens < LEAST_TOKENS_PER_WORD * reported.words
    # One count for every prompt says nothing, unless it is also too low for them.
    if calls.tokens.nunique() == 1:
        reported = reported[reported.tokens < reported["bytes"] / 4]
    for _, cell in reported.groupby("cell"):
        flags[cell.index] |= _on_a_plateau(cell)
    for _, mix in reported.groupby("mix"):
        flags[mix.index] |= _no_more_than_a_shorter_one(mix)
    return flags


def _on_a_plateau(calls: pd.DataFrame) -> NDArray[np.bool_]:
    """The longest prompts, though of different lengths, all report the very same count."""
    longest = calls.drop_duplicates("bytes").nlargest(PLATEAU, "bytes")
    is_flat = len(longest) == PLATEAU and longest.tokens.nunique() == 1 and longest.words.nunique() > 2
    return np.asarray(is_flat & (calls.tokens == longest.tokens.iloc[0]))


def _no_more_than_a_shorter_one(calls: pd.DataFrame) -> NDArray[np.bool_]:
    ordered = calls.sort_values("bytes")
    most_so_far = np.concatenate([[0], np.maximum.accumulate(ordered.tokens.to_numpy())])
    most_words = np.concatenate([[0], np.maximum.accumulate(ordered.words.to_numpy())])
    shorter = np.searchsorted(ordered["bytes"].to_numpy(), calls["bytes"].to_numpy() / MUCH_LONGER, side="right")
    # A short text full of digits can outweigh a longer one, so this is only for prompts of many options or passages.
    is_long = calls.words.to_numpy() >= np.maximum(SMALLEST_WINDOW, 1.25 * most_words[shorter])
    return np.asarray(is_long & (most_so_far[shorter] >= calls.tokens.to_numpy()))
