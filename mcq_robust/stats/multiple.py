"""Corrections for testing many things at once."""

from collections.abc import Sequence

import numpy as np


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return [min(1.0, float(p)) for p in np.maximum.accumulate(scaled)[np.argsort(order)]]


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)[::-1]
    scaled = np.asarray(p_values)[order] * len(order) / np.arange(len(order), 0, -1)
    return [min(1.0, float(p)) for p in np.minimum.accumulate(scaled)[np.argsort(order)]]
