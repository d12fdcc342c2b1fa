"""The array type, and work buffers that are reused between calls."""

import threading
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_CACHE_LINE = 64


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
