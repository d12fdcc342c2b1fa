"""Bands along a whole side: information bars and padding."""

import math

import numpy as np

from lbpstudio.images.background.levels import Levels, as_numbers, quantile, thinned
from lbpstudio.runtime.arrays import Array

_MIN_ROWS = 4
_MAX_SHARE = 0.45
_COLUMNS_SAMPLED = 256
_LOOK_AHEAD = 8  # rows beyond a bar that must differ from it
_TOLERANCES = (0.02, 0.25)  # of the picture's contrast with the bar: in a lossless file, and with JPEG's ringing


def bar_depth(grey: Array, levels: Levels, keep_blank: bool) -> int:
    """How many of the first rows are a band of one grey, free of noise, that ends in a straight step or a rule."""
    sampled = grey[:, :: math.ceil(grey.shape[1] / _COLUMNS_SAMPLED)]
    edge = as_numbers(sampled[: _MIN_ROWS + 2])
    paper = quantile(edge, 0.5)
    noise = quantile(np.abs(edge - paper), 0.3)
    if noise > 0.03 * (levels.high - levels.low):
        return 0
    picture = as_numbers(thinned(grey[len(grey) // 4 : -len(grey) // 4], 16))
    contrast = quantile(np.abs(picture - paper), 0.75)
    if noise > 0.1 * contrast:
        return 0
    rows = as_numbers(sampled[: int(len(grey) * _MAX_SHARE) + _LOOK_AHEAD + 2])
    if noise and np.abs(rows[: 4 * _LOOK_AHEAD] - paper).max() < 40 * noise:  # only writing excuses noise
        return 0
    rules = _rules(rows, paper, levels.quantum)
    away = np.abs(rows - paper)
    tolerances = [max(share * contrast, 2.5 * levels.quantum) for share in _TOLERANCES]
    depth = max(_last_step((away <= tolerance).mean(axis=1), rules) for tolerance in tolerances)
    if not depth:
        return 0
    is_written = (away[:depth][~rules[:depth]] > max(contrast / 2, 20 * levels.quantum)).mean() > 0.005
    if is_written:
        noise = quantile(away[:depth], 0.35)
        limit = min(0.025 * quantile(away[:depth], 0.995), 0.15 * quantile(np.abs(picture - paper), 0.4))
        return depth if noise <= limit else 0
    beside = rows[depth + 1 : depth + _LOOK_AHEAD]
    is_picture = np.count_nonzero(beside[:, 1:] != beside[:, :-1]) > beside.size / 5
    is_step = np.count_nonzero(np.abs(beside - paper) > tolerances[0]) > 0.7 * beside.size
    is_glass = keep_blank and paper > quantile(picture, 0.25) and paper >= quantile(picture, 0.75)
    return depth if is_picture and is_step and not is_glass and quantile(away[:depth], 0.5) == 0 else 0


def _rules(rows: Array, paper: float, quantum: float) -> Array:
    """Which rows are thin lines drawn across the whole band."""
    ordered = np.sort(rows, axis=1)
    count = rows.shape[1]
    level, spread = ordered[:, count // 2], ordered[:, count * 9 // 10] - ordered[:, count // 10]
    further = level[np.minimum(np.arange(len(level)) + _MIN_ROWS, len(level) - 1)]
    step = np.minimum(np.abs(level - paper), np.abs(level - further))
    return np.asarray(step > 6 * np.maximum(spread, 2 * quantum))


def _last_step(paper_shares: Array, rules: Array) -> int:
    """The deepest row at which paper gives way at once to something else, or 0."""
    plain = np.where(rules, 1, paper_shares)
    windows = np.lib.stride_tricks.sliding_window_view(plain, _LOOK_AHEAD)
    last = np.arange(len(plain) - _LOOK_AHEAD - 2)
    interrupted = np.flatnonzero(windows.mean(axis=1) < 0.2)
    ends = (
        (plain[last] >= 0.8)
        & (rules[last] | (windows[last + 2].max(axis=1) <= plain[last] - 0.3))
        & (plain.cumsum()[last] >= 0.55 * (last + 1))
        & (last >= _MIN_ROWS - 1)
        & (last <= (interrupted[0] + _LOOK_AHEAD // 2 if interrupted.size else len(plain)))
    )
    return int(last[ends][-1]) + 1 if ends.any() else 0
