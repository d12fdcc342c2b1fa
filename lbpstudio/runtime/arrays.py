"""The array type, boxes of pixels, and work buffers that are reused between calls."""

import threading
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_CACHE_LINE = 64


def evenly_spaced(length: int, most: int) -> Array:
    """Up to `most` distinct positions in a sequence, from its first to its last."""
    return np.linspace(0, length - 1, min(length, most)).astype(np.intp)


class Box(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> "Box":
        return cls(0, shape[0], 0, shape[1])

    @classmethod
    def around(cls, mask: Array) -> "Box":
        """The smallest box that holds all of a mask; an empty one if nothing is set."""
        rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
        return cls(rows[0], rows[-1] + 1, columns[0], columns[-1] + 1) if rows else cls(0, 0, 0, 0)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)

    def grown(self, by: int) -> "Box":
        return Box(self.top - by, self.bottom + by, self.left - by, self.right + by)

    def moved(self, down: int, right: int) -> "Box":
        return Box(self.top + down, self.bottom + down, self.left + right, self.right + right)

    def within(self, other: "Box") -> "Box":
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Box(top, max(top, min(self.bottom, other.bottom)), left, max(left, min(self.right, other.right)))

    def seen_from(self, other: "Box") -> "Box":
        """This box, counted from the other's corner."""
        return self.moved(-other.top, -other.left)


class Scratch(threading.local):
    """One thread's work buffers. Fresh memory costs page faults that take longer than the kernels that fill it."""

    def __init__(self) -> None:
        self._buffers: dict[tuple[type, int], Array] = {}
        self.taken = 0  # set back to an earlier value to release all that was taken since

    def take(self, length: int, dtype: type) -> Array:
        """A 1-D buffer with arbitrary contents, aligned to a cache line."""
        self.taken += 1
        buffer = self._buffers.get((dtype, self.taken))
        if buffer is None or len(buffer) < length:
            padded: Array = np.zeros(length + _CACHE_LINE, dtype)
            buffer = self._buffers[dtype, self.taken] = padded[-padded.ctypes.data % _CACHE_LINE // padded.itemsize :]
        return buffer[:length]
