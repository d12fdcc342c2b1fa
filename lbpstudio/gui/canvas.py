"""A zoomable picture, one square a pixel."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from lbpstudio.gui import plots  # noqa: F401  (sets pyqtgraph's axis order)
from lbpstudio.runtime.arrays import Array

_BACKDROP = "#3a3a3e"
_ARROWS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}


class _Photograph(pg.ImageItem):  # type: ignore[misc]
    """Smoothed only while shrunk, against moiré. Labels are never smoothed: that would invent some."""

    def paint(self, painter: QPainter, *arguments: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, painter.transform().m11() < 1)
        super().paint(painter, *arguments)


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    pointed = Signal(object)  # (row, column), or None when the pointer leaves the picture

    def __init__(self, name: str, photograph: bool = False) -> None:
        super().__init__(background=_BACKDROP)
        self.setAccessibleName(name)
        self.box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0.01)
        self.setCentralItem(self.box)
        self.picture = _Photograph() if photograph else pg.ImageItem()
        self.box.addItem(self.picture)
        self.shape = (0, 0)
        self.cursor_at: tuple[int, int] | None = None
        self._cursor = self.add(pg.ScatterPlotItem(symbol="crosshair", size=22, pen=pg.mkPen("w"), brush=None))

    def add(self, item: Any) -> Any:
        self.box.addItem(item, ignoreBounds=True)
        return item

    def show_shades(self, shades: Array | None, colors: Array | None = None) -> None:
        if shades is None:
            self.picture.clear()
        else:
            self.picture.setImage(shades, autoLevels=False, lut=colors)
        self.shape = (0, 0) if shades is None else shades.shape

    def add_overlay(self) -> Any:
        return self.add(pg.ImageItem())

    def fit(self) -> None:
        self.box.enableAutoRange()

    def zoom(self, factor: float) -> None:
        self.box.scaleBy((1 / factor, 1 / factor))

    def mark(self, pixel: tuple[int, int] | None) -> None:
        self.cursor_at = pixel
        self._cursor.setData(pos=np.array([] if pixel is None else [pixel[::-1]], float).reshape(-1, 2) + 0.5)

    def pixel_at(self, position: QPointF) -> tuple[int, int] | None:
        point = self.box.mapSceneToView(self.mapToScene(position.toPoint()))
        row, column = math.floor(point.y()), math.floor(point.x())
        return (row, column) if 0 <= row < self.shape[0] and 0 <= column < self.shape[1] else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.pointed.emit(self.pixel_at(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrow keys move the pointer by a pixel, or by ten with Shift, and the view follows."""
        step = _ARROWS.get(Qt.Key(event.key()))
        if step is None or not all(self.shape):
            event.ignore()
            return
        view: QRectF = self.box.viewRect()
        start = self.cursor_at or (int(view.center().y()), int(view.center().x()))
        size = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        row, column = (
            min(max(at + size * by, 0), end - 1) for at, by, end in zip(start, step, self.shape, strict=True)
        )
        if not view.contains(QPointF(column + 0.5, row + 0.5)):
            self.box.translateBy(QPointF(column, row) - view.center())
        self.pointed.emit((row, column))

    def sizeHint(self) -> QSize:
        return QSize(360, 300)


def link(first: Canvas, second: Canvas) -> None:
    """Keep two canvases on the same part of the picture."""
    following = False

    def follow(leader: Canvas, follower: Canvas) -> None:
        nonlocal following
        if following:
            return
        following = True
        if all(leader.box.autoRangeEnabled()):
            follower.fit()
        else:
            follower.box.setRange(leader.box.viewRect(), padding=0)
        following = False

    first.box.sigRangeChanged.connect(lambda: follow(first, second))
    second.box.sigRangeChanged.connect(lambda: follow(second, first))
