"""The two ways that functions are compiled, and the cache of compiled kernels.

The cache only saves time: whatever is wrong with it, the kernel is compiled again.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., object])

# Kernels never allocate, so numba's reference counting (_nrt) is off: its atomic operations stall inner loops.
# They are serial, because numba's own threads abort the process when two callers use them at once.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _ingredients(code: CodeType, namespace: dict[str, Any], seen: set[CodeType]) -> Iterator[object]:
    """The code and the constants that numba compiles into a function, from whichever file."""
    if code in seen:
        return
    seen.add(code)
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield from _ingredients(constant, namespace, seen) if isinstance(constant, CodeType) else [constant]
    modules = [vars(namespace[name]) for name in code.co_names if inspect.ismodule(namespace.get(name))]
    for value in (scope[name] for scope in (namespace, *modules) for name in code.co_names if name in scope):
        if isinstance(value, np.ndarray):
            yield value.dtype, value.tolist()
        elif isinstance(value, int | float | str | tuple | np.generic | type):
            yield value
        elif type(value).__module__.startswith("numba.") and inspect.isfunction(helper := inspect.unwrap(value)):
            yield helper.__defaults__
            yield from _ingredients(helper.__code__, helper.__globals__, seen)


def _verify(path: str) -> None:
    content = Path(path).read_bytes()
    if hashlib.sha256(content[:-_CHECKSUM_BYTES]).digest() != content[-_CHECKSUM_BYTES:]:
        raise OSError(f"{path} is damaged.")


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """numba's index and data files, each ending in a checksum: damaged machine code would crash the process."""

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[BytesIO]:
        yield (content := BytesIO())
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + hashlib.sha256(content.getvalue()).digest())

    def _load_index(self) -> object:
        try:
            _verify(self._index_path)
            return super()._load_index()
        except Exception:  # Unpickling can raise anything, as when the index names a module that has moved.
            return {}

    def _load_data(self, name: str) -> object:
        _verify(self._data_path(name))
        return super()._load_data(name)

    # numba writes the index first and reuses the names of data files, so the index may point at another entry's code.
    def save(self, key: object, data: object) -> None:
        super().save(key, (key, data))

    def load(self, key: object) -> object:
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )

    def _index_key(self, signature: Any, codegen: object) -> object:
        """numba's own key misses edits outside the kernel's file, and the order of a named tuple's fields."""
        ingredients = list(_ingredients(self._py_func.__code__, self._py_func.__globals__, set()))
        fields = [getattr(argument, "fields", None) for argument in signature]
        digest = hashlib.sha256(repr((numba.__version__, _OPTIONS, ingredients, fields)).encode()).digest()
        return super()._index_key(signature, codegen), digest

    def load_overload(self, signature: object, context: object) -> object:
        """numba's own method first readies the whole compiler, which takes a third of a second and loads SciPy."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # The data file is a pickle too.
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls: on first use, without the GIL, and cached on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # raised when no folder is writable; the kernel then compiles once a process
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
