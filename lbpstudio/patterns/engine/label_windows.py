"""The share of one label, or the entropy of all, in a window around each pixel of a label map."""

import numpy as np

from lbpstudio.features.glcm_formulas import n_log_n
from lbpstudio.features.sliding import extent, slide
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import kernel

_at = np.uint64


def sliding_labels(labels: Array, counted: Array, inside: Array, label: int | None, window: int, step: int) -> Array:
    """Among each window's `counted` pixels. With no label, the entropy in bits."""
    keys = labels.astype(np.uint32) if label is None else (labels == label).astype(np.uint32)
    bins = int(keys.max()) + 2

    def fill(top: int, bottom: int, left: int, right: int, out: Array) -> None:
        tallies = np.zeros(bins, np.int64)
        _slide(keys, counted, label is None, window // 2, step, top, bottom, left, right, tallies, out)

    return slide(inside, window, step, fill)


@kernel
def _slide(
    keys: Array,
    counted: Array,
    entropy: bool,
    half: int,
    step: int,
    top: int,
    bottom: int,
    left: int,
    right: int,
    tallies: Array,
    out: Array,
) -> None:
    rows, columns = keys.shape
    for column in range(left, right):
        (start, stop), old, total, in_use, terms = extent(column * step, half, columns), (0, 0), 0, 0, 0.0
        # A last move past the image leaves the tallies empty for the next column.
        for row in range(top, bottom + 1):
            new = extent(row * step, half, rows) if row < bottom else (rows, rows)
            for sign in (-1, 1):
                first = old[0] if sign < 0 else max(new[0], old[1])
                for line in range(first, min(new[0], old[1]) if sign < 0 else new[1]):
                    for i in range(start, stop):
                        if counted[line, _at(i)]:
                            key = _at(keys[line, _at(i)])
                            before = tallies[key]
                            tallies[key], total = before + sign, total + sign
                            if entropy:
                                terms += n_log_n(before + sign) - n_log_n(before)
                                in_use += (before == 0) - (before + sign == 0)
            old = new
            if total and entropy:
                out[row, column] = (n_log_n(total) - terms) / total if in_use > 1 else 0.0
            elif total:
                out[row, column] = tallies[1] / total
