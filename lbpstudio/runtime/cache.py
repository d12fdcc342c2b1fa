"""A result cache that is bounded in bytes and applies only where a caller switches it on."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from lbpstudio.runtime.tasks import check_cancelled

Result = TypeVar("Result")

CAPACITY = 1 << 30
_ENTRY_BYTES = 1024  # for the key and the bookkeeping, so that tiny results are bounded too
_POLL_SECONDS = 0.02


def _size(result: object) -> int:
    return int(getattr(result, "nbytes", 0)) + _ENTRY_BYTES


class ResultCache:
    """Keeps the results used most recently. A result that holds arrays tells its size in `nbytes`.

    Pixels are cached separately, so that reading a large set never evicts its histograms. The latest result that is
    too large for the cache is kept as well, since every panel needs the image that is on show.
    """

    def __init__(self, capacity_bytes: int = CAPACITY) -> None:
        self._results: LRUCache[Hashable, Any] = LRUCache(capacity_bytes * 3 // 4, _size)
        self._pixels: LRUCache[Hashable, Any] = LRUCache(capacity_bytes // 4, _size)
        self._outsize: dict[bool, dict[Hashable, Any]] = {True: {}, False: {}}
        self._under_way: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    @contextmanager
    def active(self) -> Iterator[None]:
        """Serve `cached` from this cache inside the block, on the threads that it starts as well."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    def fetch(self, key: Hashable, compute: Callable[[], Result], pixels: bool = False) -> Result:
        """A second caller waits for the first, and takes over if that one fails or is cancelled."""
        store = self._pixels if pixels else self._results
        while True:
            with self._lock:
                for kept in (store, self._outsize[pixels]):
                    if key in kept:
                        return cast(Result, kept[key])
                done = self._under_way.get(key)
                if done is None:
                    done = self._under_way[key] = threading.Event()
                    break
            while not done.wait(_POLL_SECONDS):
                check_cancelled()
        try:
            result = compute()
            with self._lock:
                if _size(result) <= store.maxsize:
                    store[key] = result
                else:
                    self._outsize[pixels] = {key: result}
            return result
        finally:
            with self._lock:
                del self._under_way[key]
            done.set()


_active: ContextVar[ResultCache | None] = ContextVar("cache", default=None)


def cached(key: Callable[[], Hashable], compute: Callable[[], Result], pixels: bool = False) -> Result:
    """Compute, or take from the active cache. The key is made only if there is one, as it may hash a whole image."""
    cache = _active.get()
    return compute() if cache is None else cache.fetch(key(), compute, pixels)


def is_caching() -> bool:
    return _active.get() is not None


@contextmanager
def uncached() -> Iterator[None]:
    """Keep nothing that is computed inside the block."""
    token = _active.set(None)
    try:
        yield
    finally:
        _active.reset(token)


@contextmanager
def caching() -> Iterator[None]:
    """Use the active cache inside the block, or a new one if there is none."""
    with (_active.get() or ResultCache()).active():
        yield
