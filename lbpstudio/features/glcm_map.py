"""One co-occurrence feature in a window around each pixel. A step of the window costs its width, not its area."""

from typing import NamedTuple

import numpy as np

from lbpstudio.features import glcm_formulas as formulas
from lbpstudio.features.glcm_formulas import LARGEST, PAIRS, SQUARES, Summary
from lbpstudio.features.glcm_matrices import are_a_pair, levels_of
from lbpstudio.features.glcm_names import CELLS, FEATURES
from lbpstudio.features.grey_levels import LevelImage
from lbpstudio.features.sliding import extent, slide
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline, kernel

_at = np.uint64


class _Window(NamedTuple):
    codes: Array
    stride: int
    rows: int
    columns: int
    half: int
    span: int
    needs: int
    matrix: Array
    cells_holding: Array  # how many cells have each count, by which the largest is known as it falls
    summary: Summary


def sliding_feature(
    image: LevelImage, shape: tuple[int, ...], offsets: Array, feature: str, window: int, step: int
) -> Array:
    """The image is binned as one object. `offsets` are matrices × offsets × 2, and none points up."""
    span, stride, needs = int(image.spans[0]), int(image.strides[0]), FEATURES[feature][1]
    scale, position = (image.lowest[0], image.totals[0]), list(FEATURES).index(feature)
    most = 2 * min(window**2, shape[0] * shape[1]) * offsets.shape[1] if feature == "joint_maximum" else -1

    def fill(top: int, bottom: int, left: int, right: int, out: Array) -> None:
        tallies = np.zeros(span * span if needs & CELLS else 0, np.int32), np.zeros(most + 1, np.int32)
        state = _Window(
            image.codes, stride, shape[0], shape[1], window // 2, span, needs, *tallies, Summary.empty(span)
        )
        _slide(state, offsets, *scale, position, step, top, bottom, left, right, np.empty((2, bottom - top)), out)

    return slide(image.codes.reshape(-1, stride)[: shape[0], : shape[1]] != 0, window, step, fill)


@inline
def _change_row(window: _Window, start: int, stop: int, step: int, sign: int) -> None:
    """Put in the pairs that begin in a run of pixels, or take them out."""
    summary, codes, needs, holding = window.summary, window.codes, window.needs, window.cells_holding
    pairs, squares, terms, largest = 0, 0, 0.0, summary.totals[LARGEST]
    for i in range(start, stop):
        code, other = np.int64(codes[_at(i)]), np.int64(codes[_at(i + step)])
        if are_a_pair(code, other):
            low, high = levels_of(code, other)
            formulas.add_pairs(summary, low, high, sign, needs)
            pairs += sign
            if needs & CELLS:
                cell, on_diagonal = _at(low * window.span + high), np.int64(low == high)
                before = np.int64(window.matrix[cell])
                window.matrix[cell] = before + sign
                more_squares, more_terms = formulas.change_cell(on_diagonal, before, before + sign)
                squares, terms = squares + more_squares, terms + more_terms
                if len(holding):
                    holding[_at(before << on_diagonal)] -= 1
                    holding[_at((before + sign) << on_diagonal)] += 1
                    largest = max(largest, (before + sign) << on_diagonal)
    while largest and not holding[largest]:
        largest -= 1
    summary.totals[PAIRS] += pairs
    summary.totals[SQUARES] += squares
    summary.totals[LARGEST] = largest
    summary.terms[0] += terms


@inline
def _move(window: _Window, merged: Array, column: int, old: tuple[int, int], new: tuple[int, int]) -> None:
    """From one range of rows to another further down."""
    left, right = extent(column, window.half, window.columns)
    for offset in merged:
        down, across = offset[0], offset[1]
        start, stop, step = left + max(-across, 0), right - max(across, 0), down * window.stride + across
        for sign in (-1, 1):
            top = old[0] if sign < 0 else max(new[0], old[1] - down)
            bottom = min(new[0], old[1] - down) if sign < 0 else new[1] - down
            for row in range(top, bottom):
                _change_row(window, row * window.stride + start, row * window.stride + stop, step, sign)


@kernel
def _slide(
    window: _Window,
    offsets: Array,
    lowest: float,
    total_levels: float,
    feature: int,
    step: int,
    top: int,
    bottom: int,
    left: int,
    right: int,
    work: Array,
    out: Array,
) -> None:
    summary, sums, counts = window.summary, work[0], work[1]
    for column in range(left, right):
        for i in range(bottom - top):
            sums[i] = counts[i] = 0
        for merged in offsets:
            rows, summary.terms[0] = (0, 0), 0.0
            # A last move past the image leaves the matrix empty for the next column.
            for row in range(top, bottom + 1):
                new = extent(row * step, window.half, window.rows) if row < bottom else (window.rows, window.rows)
                _move(window, merged, column * step, rows, new)
                rows = new
                if summary.totals[PAIRS]:
                    formulas.evaluate(summary, window.span, lowest, total_levels, window.needs)
                    sums[row - top] += summary.features[feature]
                    counts[row - top] += 1
        for i in range(bottom - top):
            if counts[i]:
                out[top + i, column] = sums[i] / counts[i]
