"""Python's cycle collector, kept on the window's thread."""

import gc

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 20


class Collector(QObject):
    """A collection may destroy Qt objects, which is safe only on this thread. pyqtgraph's own is slow to import."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.generations = 3  # how many of them may be collected, from the youngest
        gc.disable()
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        for generation in range(self.generations):
            if gc.get_count()[generation] <= gc.get_threshold()[generation]:
                break
            gc.collect(generation)
