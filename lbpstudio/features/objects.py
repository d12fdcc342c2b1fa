"""The objects of a label image, as runs of pixels, so that all of them can be measured in one pass."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from lbpstudio.runtime.arrays import Array, Box

_PIXELS_IN_BATCH = 1 << 18


class Rows(NamedTuple):
    """The features of each object. One that cannot be measured has NaN, and a reason under its position."""

    values: Array
    reasons: dict[int, str]

    @classmethod
    def of(cls, values: Array, is_empty: Array, reason: str) -> "Rows":
        values[is_empty] = np.nan
        return cls(values, dict.fromkeys(np.flatnonzero(is_empty).tolist(), reason))

    @classmethod
    def side_by_side(cls, parts: "list[Rows]", weights: list[float] | None = None) -> "Rows":
        """An object that one part cannot measure has no features at all."""
        if len(parts) == 1:
            return parts[0]
        weighted = zip(parts, weights or [1.0] * len(parts), strict=True)
        values = np.hstack([part.values * weight for part, weight in weighted])
        reasons = {position: reason for part in reversed(parts) for position, reason in part.reasons.items()}
        values[list(reasons)] = np.nan
        return cls(values, reasons)

    def only_row(self) -> Array:
        if self.reasons:
            raise ValueError(self.reasons[0])
        return np.asarray(self.values[0])


@dataclass(frozen=True, eq=False)
class Objects:
    """Runs along the last axis of an array of any dimensions, ordered by object. No object is empty."""

    shape: tuple[int, ...]
    labels: Array  # each object's value, ascending
    edges: Array  # object n has the runs from edges[n] to edges[n + 1]
    starts: Array  # of each run, in the flattened array
    lengths: Array

    @classmethod
    def of(cls, labels: Array) -> Self:
        """One object for each value but 0."""
        flat = labels.ravel()
        begins = np.ones(flat.size + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=begins[1:-1])
        begins[:: labels.shape[-1]] = True
        bounds = np.flatnonzero(begins)
        values = flat[bounds[:-1]]
        runs = np.flatnonzero(values != 0)
        values = values[runs]
        # NumPy sorts 16-bit keys by radix, which is several times faster.
        is_narrow = values.dtype.kind in "iu" and values.min(initial=0) >= 0 and values.max(initial=0) < 1 << 16
        order = np.argsort(values.astype(np.uint16) if is_narrow else values, kind="stable")
        runs, values = runs[order], values[order]
        firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1])[: len(values)])
        starts = bounds[runs]
        return cls(labels.shape, values[firsts], np.append(firsts, len(runs)), starts, bounds[runs + 1] - starts)

    @classmethod
    def whole(cls, shape: tuple[int, ...], mask: Array | None) -> Self:
        """All that counts, as one object."""
        return cls.of(np.ones(shape, bool) if mask is None else mask)

    def __len__(self) -> int:
        return len(self.labels)

    def _sums(self, of_runs: Array) -> Array:
        return np.add.reduceat(of_runs, self.edges[:-1])

    @cached_property
    def areas(self) -> Array:
        return self._sums(self.lengths)

    @cached_property
    def owners(self) -> Array:
        """Each run's object."""
        return np.repeat(np.arange(len(self)), np.diff(self.edges))

    @cached_property
    def places(self) -> tuple[Array, ...]:
        """Where each run starts, along each axis."""
        rest, places = self.starts, []
        for length in self.shape[:0:-1]:
            outer = rest // length
            places.append(rest - outer * length)
            rest = outer
        return rest, *places[::-1]

    @property
    def centroids(self) -> tuple[Array, ...]:
        """The mean position of each object, along each axis."""
        (*others, columns), lengths = self.places, self.lengths
        doubled_middles = 2 * columns + lengths - 1
        means = [self._sums(places * lengths) / self.areas for places in others]
        return *means, self._sums(doubled_middles * lengths) / (2 * self.areas)

    def block(self, position: int) -> tuple[tuple[slice, ...], Array]:
        """The smallest block around one object, in any dimensions, and the object's mask in it."""
        runs = slice(*self.edges[position : position + 2])
        *others, lefts = (places[runs] for places in self.places)
        rights, left = lefts + self.lengths[runs], int(lefts.min())
        block = [slice(int(places.min()), int(places.max()) + 1) for places in others]
        lines = [places - part.start for places, part in zip(others, block, strict=True)]
        changes = np.zeros((*(part.stop - part.start for part in block), int(rights.max()) - left + 1), bool)
        changes[*lines, lefts - left] = changes[*lines, rights - left] = True
        return (*block, slice(left, int(rights.max()))), np.logical_xor.accumulate(changes[..., :-1], axis=-1)

    def piece(self, position: int, context: int, grid: int = 1) -> tuple[Box, Array]:
        """A box around one object, with its corner on a multiple of `grid`, and the object's mask in it."""
        (rows, columns), inside = self.block(position)
        tight = Box(rows.start, rows.stop, columns.start, columns.stop)
        box = tight.grown(context).within(Box.of(self.shape))
        box = box._replace(top=box.top - box.top % grid, left=box.left - box.left % grid)
        mask = np.zeros(box.shape, bool)
        mask[tight.seen_from(box).slices] = inside
        return box, mask

    def batches(self) -> list[tuple[int, int]]:
        """Ranges of objects, each enough work for a thread and little enough to be cancelled soon."""
        firsts = np.flatnonzero(np.diff(np.cumsum(self.areas) // _PIXELS_IN_BATCH, prepend=-1))
        return list(pairwise([*firsts.tolist(), len(self)]))

    def values_in(self, grey: Array, first: int, stop: int) -> Array:
        """The pixels of a range of objects, one object after another."""
        runs = slice(self.edges[first], self.edges[stop])
        lengths = self.lengths[runs]
        positions = np.repeat(self.starts[runs] - (np.cumsum(lengths) - lengths), lengths)
        positions += np.arange(len(positions))
        return np.asarray(grey.ravel()[positions])
