"""Python's cycle collector, kept on the window's thread."""

import gc
import time

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QGuiApplication

_INTERVAL_MS = 20
_REST = 300  # times as long as a full collection took, which grows with the number of open images


class Collector(QObject):
    """A collection may destroy Qt objects, which is safe only on this thread. pyqtgraph's own is slow to import."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.loaded = True  # there is no full collection while libraries are still loading
        self._rested_at = 0.0
        gc.disable()
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        start = time.monotonic()
        may_stall = self.loaded and start > self._rested_at and not QGuiApplication.mouseButtons()
        for generation in range(3 if may_stall else 2):
            if gc.get_count()[generation] <= gc.get_threshold()[generation]:
                break
            gc.collect(generation)
            if generation == 2:
                self._rested_at = start + _REST * (time.monotonic() - start)
