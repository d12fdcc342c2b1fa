"""The job runner: all computing and file reading goes through it, so the window never waits."""

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QThread, QThreadPool, QTimer, Signal

from lbpstudio.runtime.cache import ResultCache
from lbpstudio.runtime.tasks import Cancelled, Task

_PATIENCE_MS = 300  # an outdated job that has run this long is cancelled; a quicker one still gets painted
_LONG_SECONDS = 0.5
_TURN_SECONDS = 0.06  # a job that has run this long holds up no other
_STACK_BYTES = 16 << 20  # macOS gives a worker 512 KB, which numba's compiler overflows

Result = TypeVar("Result")

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    task: Task
    started: float = 0.0  # 0 while it waits for its turn
    result: Any = None
    error: Exception | None = None


class Channel(QObject):
    """One consumer's jobs: at most one running and one waiting, which is always the newest request.

    A moving slider therefore paints as fast as results come, and an old answer can never follow a newer one.
    """

    finished = Signal(object)  # the result; it is already outdated if the channel is still busy
    failed = Signal(object)  # the exception of the newest request
    cancelled = Signal()
    busy_changed = Signal()
    _returned = Signal(object)

    def __init__(self, runner: "JobRunner", title: str) -> None:
        super().__init__(runner)
        self.title = title  # for the status bar; empty for housekeeping
        self._runner = runner
        self._running: _Job | None = None
        self._waiting: _Job | None = None
        self._returned.connect(self._queue_delivery, Qt.ConnectionType.QueuedConnection)
        self._patience = QTimer(self, singleShot=True)
        self._patience.timeout.connect(self._abandon_running)

    @property
    def busy(self) -> bool:
        return self._running is not None

    @property
    def seconds(self) -> float:
        job = self._running  # read once, since worker threads call this too
        return time.monotonic() - job.started if job and job.started else 0.0

    @property
    def progress(self) -> tuple[int, int]:
        return self._running.task.progress if self._running else (0, 0)

    def request(self, work: Callable[[], Any]) -> None:
        if self._runner.closed:
            return
        if (job := self._running) is not None and not job.started and not job.task.cancelled:
            job.work = work
            return
        self._waiting = _Job(work, Task(self._gives_way))
        if self._running is None:
            self._start_waiting()
            self.busy_changed.emit()
        else:
            self._patience.start(max(0, _PATIENCE_MS - round(1000 * self.seconds)))

    def _gives_way(self) -> bool:
        urgent = self._runner.urgent
        return self not in urgent and self.seconds > _LONG_SECONDS and any(channel.busy for channel in urgent)

    def drop(self) -> None:
        """Forget all requests; nothing more is delivered for them."""
        self._waiting = None
        self._abandon_running()

    def cancel(self) -> None:
        if self.busy:
            self.drop()
            self.cancelled.emit()

    def _abandon_running(self) -> None:
        if self._running is not None:
            self._running.task.cancelled = True

    def _start_waiting(self) -> None:
        self._patience.stop()
        job, self._running, self._waiting = self._waiting, self._waiting, None
        if job is not None:
            self._runner.line.join(job, partial(self._run, job))

    def _run(self, job: _Job) -> None:
        try:
            with job.task.running(), self._runner.cache.active():
                try:
                    job.result = job.work()
                except ImportError:  # Two threads that enter SciPy at once can each find the other's half of it.
                    job.result = job.work()
        except Exception as error:
            job.error = error
            if not isinstance(error, Cancelled | ValueError | OSError):
                _log.exception("Unexpected failure in %r", self.title)
        self._returned.emit(job)

    def _queue_delivery(self, job: _Job) -> None:
        self._runner.line.leave(job)
        self._runner.in_turn(partial(self._deliver, job))

    def _deliver(self, job: _Job) -> None:
        self._start_waiting()
        if not job.task.cancelled:
            if job.error is None:
                self.finished.emit(job.result)
            elif not self.busy:
                self.failed.emit(job.error)
        if not self.busy:
            self.busy_changed.emit()


class _Line(QObject):
    """Lets only a few quick jobs run at once, in the order of their coming.

    Each spreads over all cores. Together they would finish no sooner, and the window's thread would wait for a core.
    """

    def __init__(self, pool: QThreadPool) -> None:
        super().__init__(pool)
        self._pool, self._at_once = pool, max(1, QThread.idealThreadCount() // 2)
        self._waiting: deque[tuple[_Job, Callable[[], None]]] = deque()
        self._running: set[_Job] = set()
        self._timer = QTimer(self, singleShot=True, interval=10)
        self._timer.timeout.connect(self._advance)

    def join(self, job: _Job, run: Callable[[], None]) -> None:
        self._waiting.append((job, run))
        self._advance()

    def leave(self, job: _Job) -> None:
        self._running.discard(job)
        self._advance()

    def start_all(self) -> None:
        while self._waiting:
            self._start_next()

    def _advance(self) -> None:
        self._running = {job for job in self._running if time.monotonic() - job.started < _TURN_SECONDS}
        while self._waiting and len(self._running) < self._at_once:
            self._start_next()
        if self._waiting:
            self._timer.start()

    def _start_next(self) -> None:
        job, run = self._waiting.popleft()
        job.started = time.monotonic()
        self._running.add(job)
        self._pool.start(run)


class JobRunner(QObject):
    busy_changed = Signal()

    def __init__(self, cache: ResultCache, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.cache, self.pool = cache, QThreadPool(self)
        self.pool.setStackSize(_STACK_BYTES)
        self.line = _Line(self.pool)
        self.channels: list[Channel] = []
        self.urgent: list[Channel] = []  # the pictures that the user is looking at; long jobs give way to them
        self.closed = False
        self._due: deque[Callable[[], None]] = deque()
        self._turns = QTimer(self, singleShot=True, interval=0)
        self._turns.timeout.connect(self._take_turn)

    def in_turn(self, deliver: Callable[[], None]) -> None:
        """One result is painted in each round of the event loop, so that input never waits for several."""
        self._due.append(deliver)
        self._turns.start()

    def _take_turn(self) -> None:
        deliver = self._due.popleft()
        if self._due:
            self._turns.start()
        deliver()

    def channel(self, title: str = "") -> Channel:
        channel = Channel(self, title)
        channel.busy_changed.connect(self.busy_changed)
        self.channels.append(channel)
        # One thread for each channel, so that no long job can keep an interactive one waiting.
        self.pool.setMaxThreadCount(len(self.channels))
        return channel

    @property
    def busy(self) -> bool:
        return any(channel.busy for channel in self.channels)

    def close(self) -> None:
        self.closed = True
        self.line.start_all()  # a save must not be lost for having waited
        for channel in self.channels:
            channel.drop()
        self.pool.waitForDone()


def describe_error(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Try a smaller image or a simpler descriptor."
    return str(error) if isinstance(error, ValueError | OSError) else f"Unexpected {type(error).__name__}: {error}"


class JobQueue(QObject):
    """Runs jobs one after another. Unlike a channel, it drops none of them."""

    failed = Signal(str)

    def __init__(self, runner: JobRunner) -> None:
        super().__init__(runner)
        self._queue: list[tuple[str, Callable[[], Any], Callable[[Any], object]]] = []
        self._channel = runner.channel()
        self._channel.finished.connect(self._finished)
        self._channel.failed.connect(self._failed)
        self._channel.cancelled.connect(self._queue.clear)

    def add(self, title: str, work: Callable[[], Result], use: Callable[[Result], object]) -> None:
        self._queue.append((title, work, use))
        if len(self._queue) == 1:
            self._start_next()

    def _start_next(self) -> None:
        if self._queue:
            self._channel.title, work, _ = self._queue[0]
            self._channel.request(work)

    def _finished(self, result: object) -> None:
        *_, use = self._queue.pop(0)
        self._start_next()
        use(result)

    def _failed(self, error: Exception) -> None:
        self._queue.pop(0)
        self._start_next()
        self.failed.emit(describe_error(error))
