"""Corrections for testing many things at once."""

from collections.abc import Hashable, Sequence

import numpy as np


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return [min(1.0, float(p)) for p in np.maximum.accumulate(scaled)[np.argsort(order)]]


def holm_within(p_values: Sequence[float], families: Sequence[Hashable]) -> list[float]:
    """Holm's correction, with the tests of each family apart."""
    adjusted: dict[int, float] = {}
    for family in set(families):
        members = [index for index, own in enumerate(families) if own == family]
        adjusted |= dict(zip(members, holm([p_values[index] for index in members]), strict=True))
    return [adjusted[index] for index in range(len(p_values))]


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)[::-1]
    scaled = np.asarray(p_values)[order] * len(order) / np.arange(len(order), 0, -1)
    return [min(1.0, float(p)) for p in np.minimum.accumulate(scaled)[np.argsort(order)]]
