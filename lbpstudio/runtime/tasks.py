"""Spreading work over threads, with progress and cancellation."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_PAUSE_SECONDS = 0.05
_JOBS_AT_ONCE = 4  # the pool has enough threads for this many jobs to use every core


class Cancelled(Exception):
    """Raised inside a computation whose task was cancelled."""


class Task:
    """The handle on a running computation: another thread can read its progress and cancel it."""

    def __init__(self, gives_way: Callable[[], bool] | None = None) -> None:
        self.gives_way = gives_way  # while this returns True, the computation pauses between steps
        self.cancelled = False
        self.progress = (0, 0)  # items done and due

    @contextmanager
    def running(self) -> Iterator[None]:
        """Attach this task to all that is computed inside the block."""
        token, stepping = _task.set(self), _stepping.set(False)
        try:
            yield
        finally:
            _stepping.reset(stepping)
            _task.reset(token)


_task: ContextVar[Task | None] = ContextVar("task", default=None)
_inside_parallel_map = ContextVar("inside_parallel_map", default=False)
_stepping = ContextVar("stepping", default=False)


def check_cancelled() -> None:
    task = _task.get()
    if task is not None and task.cancelled:
        raise Cancelled
    if task is not None and task.gives_way is not None and task.gives_way():
        time.sleep(_PAUSE_SECONDS)  # only a pause, since the other job may need a result from this one


def in_steps(items: Sequence[Item]) -> Iterator[Item]:
    """Yield the items, and report them as the task's progress. Loops nested inside report none."""
    task, outermost = _task.get(), not _stepping.get()
    _stepping.set(True)
    try:
        for position, item in enumerate(items):
            check_cancelled()
            if task is not None and outermost:
                task.progress = (position, len(items))
            yield item
    finally:
        _stepping.set(not outermost)


@cache
def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """All cores, or fewer if LBPSTUDIO_THREADS says so."""
    cap = os.environ.get("LBPSTUDIO_THREADS", "").strip()
    if not cap:
        return _core_count()
    if not cap.isdecimal() or int(cap) < 1:
        raise ValueError(f"LBPSTUDIO_THREADS is {cap!r}. Set it to a whole number from 1 up, or unset it.")
    return min(int(cap), _core_count())


@cache
def _helpers(process_id: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits the parent's pool but none of its threads."""
    return ThreadPoolExecutor(_JOBS_AT_ONCE * _core_count(), thread_name_prefix=f"lbpstudio-{process_id}")


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[function(item) for item in items]` on all threads. Calls nested inside it stay on their own thread."""

    def run(item: Item) -> Result:
        check_cancelled()
        return function(item)

    if len(items) < 2 or _inside_parallel_map.get():
        return [run(item) for item in items]

    task = _task.get()
    waiting = iter(range(len(items)))
    lock = threading.Lock()
    results: dict[int, Result] = {}
    failures: dict[int, BaseException] = {}

    def work() -> None:
        _inside_parallel_map.set(True)
        while not failures:
            with lock:
                position = next(waiting, None)
            if position is None:
                return
            try:
                results[position] = run(items[position])
            except BaseException as failure:
                failures[position] = failure
            if task is not None and not _stepping.get():
                task.progress = (len(results), len(items))

    # The caller works too and never waits for a helper to start, so a long job that holds the pool blocks nobody.
    pool = _helpers(os.getpid())
    helpers = [pool.submit(copy_context().run, work) for _ in range(min(thread_count(), len(items)) - 1)]
    copy_context().run(work)
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if failures:
        raise failures[min(failures)]
    return [results[position] for position in range(len(items))]
