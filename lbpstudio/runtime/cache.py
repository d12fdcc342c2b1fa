"""A result cache that is bounded in bytes and applies only where a caller switches it on."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from cachetools import LRUCache

Result = TypeVar("Result")

_ENTRY_BYTES = 1024  # for the key and the bookkeeping, so that tiny results are bounded too


def _size(result: object) -> int:
    return int(getattr(result, "nbytes", 0)) + _ENTRY_BYTES


class ResultCache:
    """Keeps the results used most recently. A result that holds arrays tells its size in `nbytes`."""

    def __init__(self, capacity_bytes: int) -> None:
        self._results: LRUCache[Hashable, Any] = LRUCache(capacity_bytes, _size)
        self._lock = threading.Lock()

    @contextmanager
    def active(self) -> Iterator[None]:
        """Serve `remember` from this cache inside the block, on the threads that it spreads to as well."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    def fetch(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        with self._lock:
            if key in self._results:
                return cast(Result, self._results[key])
        result = compute()
        if _size(result) <= self._results.maxsize:
            with self._lock:
                self._results[key] = result
        return result


_active: ContextVar[ResultCache | None] = ContextVar("cache", default=None)


def remember(key: Callable[[], Hashable], compute: Callable[[], Result]) -> Result:
    """Compute, or take from the active cache. The key is made only if there is one, as it may hash a whole image."""
    cache = _active.get()
    return compute() if cache is None else cache.fetch(key(), compute)
