"""The two ways that functions are compiled.

numba's cache notices edits only in a kernel's own file, so a kernel and its helpers always share one.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# Kernels never allocate, so numba's reference counting (_nrt) is off: its atomic operations stall inner loops.
# They are serial, because numba's own threads abort the process when two callers use them at once.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls: on first use, without the GIL, and cached on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # raised when no folder is writable; the kernel then compiles once a process
        compiled.enable_caching()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
