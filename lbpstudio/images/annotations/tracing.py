"""From pixels to the polygons that enclose exactly them. It works on runs, so a slide need not be in memory."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from lbpstudio.images.scanlines import expanded
from lbpstudio.runtime.arrays import Array

MAX_RUNS = 4_000_000


def runs_of(bands: Iterable[Array]) -> Array:
    """The row, first column, end column and value of each stretch of equal values from 0 up, as 4 × runs."""
    runs, top, count = [np.empty((4, 0), np.int64)], 0, 0
    for band in bands:
        width, is_start = band.shape[1], np.ones(band.shape, bool)
        np.not_equal(band[:, 1:], band[:, :-1], out=is_start[:, 1:])
        starts = np.flatnonzero(is_start)
        rows, columns = np.divmod(starts, width)
        values = band[rows, columns].astype(np.int64)
        runs.append(
            np.array([rows + top, columns, columns + np.diff(starts, append=band.size), values])[:, values >= 0]
        )
        top, count = top + len(band), count + runs[-1].shape[1]
        if count > MAX_RUNS:
            raise ValueError(f"The outlines are past the limit of {MAX_RUNS:,} runs of pixels. Save a label image.")
    return np.concatenate(runs, axis=1)


def trace(rows: Array, starts: Array, ends: Array) -> list[list[Array]]:
    """For each piece its outline and then its holes, as corners × 2. The runs come in reading order.

    Pixels that touch only at a corner are separate pieces, or separate holes, so that no outline touches itself.
    That is what makes a polygon valid for QuPath's geometry library.
    """
    if not len(rows):
        return []
    # Each run has two upright edges. The left one, which comes first, leads up, and the right one down.
    pieces, xs = _pieces(rows, starts, ends).repeat(2), np.column_stack([starts, ends]).ravel()
    count, is_right = len(xs), np.arange(len(xs)) % 2
    heads, tails = rows.repeat(2) + is_right, rows.repeat(2) + 1 - is_right
    # Along each line between two rows, a piece's edge ends pair up from the left.
    order = np.lexsort((np.tile(2 * xs + is_right, 2), np.concatenate([heads, tails]), np.tile(pieces, 2)))
    pairs = np.sort(order.reshape(-1, 2), axis=1)
    following = np.empty(count, np.int64)
    following[pairs[:, 0]] = pairs[:, 1] - count
    walk, ring_starts = _cycles(following)
    turns = xs[walk] != xs[following[walk]]
    edges = walk[turns]
    corners = np.column_stack([xs[edges], heads[edges], xs[following[edges]], heads[edges]]).reshape(-1, 2)
    limits = [*(2 * (turns.cumsum() - turns)[ring_starts]).tolist(), len(corners)]
    polygons: dict[int, list[Array]] = {}
    for piece, (start, end) in zip(pieces[walk[ring_starts]].tolist(), pairwise(limits), strict=True):
        polygons.setdefault(piece, []).append(corners[start:end])  # a piece's first edge is on its outline
    return list(polygons.values())


def _pieces(rows: Array, starts: Array, ends: Array) -> Array:
    """For each run, the number of the piece that it belongs to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    width = ends.max() + 1
    firsts, lasts = rows * width + starts, rows * width + ends
    links = expanded(np.searchsorted(lasts, firsts + width, "right"), np.searchsorted(firsts, lasts + width))
    graph = coo_array((np.ones(len(links[0]), bool), links), shape=(len(rows),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def _cycles(following: Array) -> tuple[Array, Array]:
    """All positions, cycle after cycle, and where each cycle starts among them."""
    remaining, walk, starts = following.tolist(), list[int](), []
    for position in range(len(remaining)):
        if remaining[position] >= 0:
            starts.append(len(walk))
            while (after := remaining[position]) >= 0:
                walk.append(position)
                remaining[position], position = -1, after
    return np.array(walk), np.array(starts)
