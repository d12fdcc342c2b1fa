"""Filling outlines row by row, at a cost that depends on the box that is asked for and not on their extent."""

from typing import NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array, Box

_CROSSINGS_AT_ONCE = 1 << 21
_TIE = 1e-8  # rounding errors must not decide about a center that lies on an edge


def expanded(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every number of every range, after the position of its range."""
    lengths = ends - starts
    positions = np.repeat(np.arange(len(starts)), lengths)
    return positions, np.arange(len(positions)) - (lengths.cumsum() - ends)[positions]


class Edges(NamedTuple):
    """The edges that cross the middle of some row of pixels."""

    tops: Array  # the first row that each crosses
    bottoms: Array  # the row after the last
    xs: Array  # where it crosses the first
    slopes: Array  # how far it moves from row to row
    parts: Array
    lefts: Array  # of its whole part
    rights: Array

    @classmethod
    def of(cls, corners: Array, corner_counts: Array, outline_counts: Array) -> "Edges":
        ends, following = corner_counts.cumsum(), np.arange(1, len(corners) + 1)
        following[ends - 1] = ends - corner_counts
        parts = np.arange(len(outline_counts)).repeat(outline_counts).repeat(corner_counts)
        part_starts = np.searchsorted(parts, np.arange(len(outline_counts)))
        lefts, rights = (extreme.reduceat(corners[:, 0], part_starts) for extreme in (np.minimum, np.maximum))
        rows = np.floor(corners[:, 1] + 0.5).astype(np.int64)
        kept = np.flatnonzero(rows != rows[following])
        following, parts = following[kept], parts[kept]
        (x0, y0), (x1, y1) = corners[kept].T, corners[following].T
        tops, bottoms = np.minimum(rows[kept], rows[following]), np.maximum(rows[kept], rows[following])
        slopes = (x1 - x0) / (y1 - y0)
        return cls(tops, bottoms, x0 + (tops + 0.5 - y0) * slopes, slopes, parts, lefts[parts], rights[parts])

    def paint(self, box: Box) -> Array:
        height, width = box.shape
        in_rows = (self.tops < box.bottom) & (self.bottoms > box.top)
        near = np.flatnonzero(in_rows & (self.lefts < box.right) & (self.rights > box.left))
        if not (len(near) and height and width):
            return np.zeros(box.shape, bool)
        tops, bottoms = np.maximum(self.tops[near], box.top), np.minimum(self.bottoms[near], box.bottom)
        if height > 1 and (bottoms - tops).sum() > _CROSSINGS_AT_ONCE:
            middle = box.top + height // 2
            return np.concatenate([self.paint(box._replace(bottom=middle)), self.paint(box._replace(top=middle))])
        positions, rows = expanded(tops, bottoms)
        edges = near[positions]
        xs = self.xs[edges] + (rows - self.tops[edges]) * self.slopes[edges]
        columns = (np.floor(xs + (0.5 + _TIE)) - box.left).clip(0, width).astype(np.int64)
        # In order, the crossings of one part pair up as the starts and ends of runs of pixels.
        span = height * width + 1
        crossings = np.sort(self.parts[edges] * span + (rows - box.top) * width + columns) % span
        starts, ends = np.sort(crossings[::2]), np.sort(crossings[1::2])
        starts[1:] = np.maximum(starts[1:], ends[:-1])  # where parts overlap
        lengths = np.diff(np.column_stack([starts, ends]).ravel(), prepend=0, append=height * width)
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(box.shape)
