"""The part of a slide that is in view, read in the background as finely as the screen shows it."""

import math
from functools import partial

from PySide6.QtCore import QObject, QTimer

from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.layers import Photograph
from lbpstudio.gui.jobs import JobRunner
from lbpstudio.runtime.arrays import Box
from lbpstudio.workspace.views import ImageView

_REST_MS = 40
_GRID = 256  # in the pixels that are read; a small pan then needs nothing new


class Detail(QObject):
    """It lies over the slide's overview, which shows through until it arrives."""

    def __init__(self, canvas: Canvas, runner: JobRunner, level: float = 0.5) -> None:
        super().__init__(canvas)
        self._canvas, self.layer = canvas, canvas.add(Photograph(), level)
        self._view: ImageView | None = None
        self._wanted: tuple[Box, int] | None = None
        self._channel = runner.channel()
        runner.urgent.append(self._channel)
        self._channel.finished.connect(lambda part: self.layer.present(part[0], frame=part[1]))
        self._soon = QTimer(self, singleShot=True, interval=_REST_MS)
        self._soon.timeout.connect(self._request)
        canvas.box.sigRangeChanged.connect(self._moved)
        canvas.box.sigResized.connect(self._moved)

    def follow(self, view: ImageView | None) -> None:
        if view is self._view:
            return
        if not (view and self._view and view.entry is self._view.entry):
            self.layer.present(None)
        self._channel.drop()
        self._view, self._wanted = view, None
        self._moved()

    def _moved(self) -> None:
        if self._view and self._view.detail and not self._soon.isActive():
            self._soon.start()

    def _request(self) -> None:
        canvas, view = self._canvas, self._view
        if view is None or view.detail is None or view.frame is None:
            return
        downsample = 1 << math.floor(math.log2(max(canvas.pixels_per_point / canvas.devicePixelRatioF(), 1)))
        whole, grid = Box.of(canvas.shape), _GRID * downsample
        top, bottom, left, right = (edge // grid * grid for edge in canvas.in_view or whole)
        box = Box(top, bottom + grid, left, right + grid).within(whole)
        if downsample > view.frame.scale / 1.5 or not all(box.shape):
            self._wanted = None
            self._channel.drop()
            self.layer.present(None)
        elif (box, downsample) != self._wanted:
            self._wanted = box, downsample
            self._channel.request(partial(view.detail, box, downsample))
