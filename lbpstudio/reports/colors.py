"""A distinct color for each class, however many there are."""

from collections.abc import Iterable
from functools import cache
from itertools import cycle, product

import numpy as np

from lbpstudio.reports.charts import SERIES


def color_each(names: Iterable[str]) -> dict[str, str]:
    """Adding a name changes no earlier one's color."""
    names = list(names)
    return dict(zip(names, cycle(SERIES if len(names) <= len(SERIES) else _long_series()), strict=False))


def unused_color(in_use: Iterable[str]) -> str:
    taken = set(in_use)
    series = SERIES if not taken.issuperset(SERIES) else _long_series()
    return next((color for color in series if color not in taken), SERIES[0])


@cache
def _long_series() -> list[str]:
    """The usual colors, then again and again the one that is farthest from all before it."""
    candidates = np.array(list(product(range(30, 256, 32), repeat=3)))
    weights = np.array([3, 4, 2])  # the eye tells greens apart best
    series, gaps = list(SERIES), np.full(len(candidates), np.inf)
    for position in range(255):
        if position == len(series):
            series.append("#" + bytes(candidates[gaps.argmax()].tolist()).hex())
        gaps = np.minimum(gaps, (candidates - list(bytes.fromhex(series[position][1:]))) ** 2 @ weights)
    return series
