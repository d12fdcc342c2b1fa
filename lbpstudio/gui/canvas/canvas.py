"""A zoomable picture, one square a pixel."""

import math
from typing import Any, Protocol

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QGraphicsRectItem

from lbpstudio.gui import theme
from lbpstudio.gui.canvas.layers import Hatching, Layer, Photograph
from lbpstudio.gui.theme.palettes import ORANGE, pen
from lbpstudio.gui.widgets import ARROWS
from lbpstudio.reports.overlay import scale_bar
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.workspace.slide_views import Frame

_CLICK_PIXELS = 4
_WIDEST_BRUSH = 4096  # the radius that a project can hold


class Editor(Protocol):
    """Gets the left button and the keys first. `press` and `key` say whether they took it."""

    def press(self, point: QPointF, erasing: bool) -> bool: ...
    def move(self, point: QPointF) -> None: ...
    def release(self) -> None: ...
    def click(self, point: QPointF) -> None: ...
    def finish(self) -> bool: ...
    def key(self, event: QKeyEvent, step: tuple[int, int] | None) -> bool: ...


class _Box(pg.ViewBox):  # type: ignore[misc]
    def itemBoundsChanged(self, item: Any) -> None:
        """pyqtgraph would fit and paint the whole view again, even for an item that has no say in the fit."""
        if item in self.addedItems:
            super().itemBoundsChanged(item)


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    pointed = Signal(object)  # (row, column), or None when the pointer leaves the picture
    picked = Signal(object)  # the same, for a click or the space bar

    def __init__(self, name: str, photograph: bool = False) -> None:
        super().__init__(background=theme.colors().card)
        self.setAccessibleName(name)
        self.box = _Box(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.setCentralItem(self.box)
        self._frame = QGraphicsRectItem()
        self._frame.setPen(pg.mkPen(None))
        self.box.addItem(self._frame)
        self.picture: Layer = self.add(Photograph() if photograph else Layer())
        self.hatching: Layer = self.add(Hatching(), 2)
        self.shape: tuple[int, ...] = (0, 0)
        self.pixel_size: float | None = None  # for the scale bar
        self.shows_slide = False  # for the brush
        self.editor: Editor | None = None
        self.cursor_at: tuple[int, int] | None = None
        self._pressed_at, self._editing = QPointF(), False
        self._cursor = self.add(pg.ScatterPlotItem(symbol="crosshair", size=22, pen=pen("w"), brush=None), 9)
        self._pin = self.add(pg.ScatterPlotItem(symbol="s", size=12, pen=pen(ORANGE, width=2), brush=None), 9)
        self._marked: dict[bool, tuple[int, int] | None] = {False: None, True: None}  # by whether it is the pin
        self.show_marks(True)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and "box" in vars(self):
            self.setBackground(theme.colors().card)
        super().changeEvent(event)

    def add(self, item: Any, level: float = 0) -> Any:
        self.box.addItem(item, ignoreBounds=True)
        item.setZValue(level)
        return item

    def show_shades(
        self,
        shades: Array | None,
        colors: Array | None = None,
        counted: Array | None = None,
        part: tuple[tuple[int, ...], Box, int] | None = None,
        frame: Frame | None = None,
    ) -> None:
        """What is not `counted` is hatched. For a part of an image, give the image's shape, the box and the step."""
        shape = (0, 0) if shades is None else shades.shape[:2]
        shape, box, step = part or (shape, Box.of(shape), 1)
        self.picture.present(shades, colors, box, step, frame)
        self.hatching.present(counted, None, box, step, frame)
        shape = frame.shape if frame else shape
        if shape != self.shape:
            self.shape = shape
            self._frame.setRect(QRectF(0, 0, shape[1], shape[0]))
            self.box.itemBoundsChanged(self._frame)
            self.box.updateAutoRange()

    @property
    def in_view(self) -> Box | None:
        """None while the whole image is fitted."""
        view = self.box.viewRect()
        edges = math.floor(view.top()), math.ceil(view.bottom()), math.floor(view.left()), math.ceil(view.right())
        return None if all(self.box.autoRangeEnabled()) else Box(*edges)

    @property
    def pixels_per_point(self) -> float:
        """How many of the image's go into one of the widget."""
        return float(self.box.viewRect().width() / max(self.box.width(), 1))

    def brush_radius(self, radius: int) -> int:
        """In the image's pixels. While it is shrunk to the screen, a slide's brush keeps its width there."""
        scale = max(self.pixels_per_point, 1) if self.shows_slide else 1
        return min(round(radius * scale), _WIDEST_BRUSH)

    @property
    def picture_area(self) -> QRectF:
        """Where the image is, in the widget."""
        return QRectF(self.mapFromScene(self._frame.sceneBoundingRect()).boundingRect().intersected(self.rect()))

    def fit(self) -> None:
        self.box.enableAutoRange()

    def zoom(self, factor: float) -> None:
        self.box.scaleBy((1 / factor, 1 / factor))

    def mark(self, pixel: tuple[int, int] | None, pinned: bool = False) -> None:
        self.cursor_at = self.cursor_at if pinned else pixel
        if pixel != self._marked[pinned]:  # or each new map would repaint every canvas once more
            self._marked[pinned] = pixel
            if pixel is not None:
                (self._pin if pinned else self._cursor).setData(pos=np.array([pixel[::-1]]) + 0.5)
            self.show_marks(True)

    def show_marks(self, shown: bool) -> None:
        self._cursor.setVisible(shown and self._marked[False] is not None)
        self._pin.setVisible(shown and self._marked[True] is not None)

    def point_at(self, position: QPointF) -> QPointF:
        return QPointF(self.box.mapSceneToView(self.mapToScene(position.toPoint())))

    def pixel_at(self, position: QPointF) -> tuple[int, int] | None:
        point = self.point_at(position)
        row, column = math.floor(point.y()), math.floor(point.x())
        return (row, column) if 0 <= row < self.shape[0] and 0 <= column < self.shape[1] else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at, erasing = event.position(), bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        left = event.button() == Qt.MouseButton.LeftButton
        self._editing = left and self.editor is not None and self.editor.press(self.point_at(event.position()), erasing)
        if not self._editing:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.editor is not None:
            self.editor.move(self.point_at(event.position()))
        if not self._editing:
            super().mouseMoveEvent(event)
        self.pointed.emit(self.pixel_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        editing, self._editing = self._editing, False
        if editing and self.editor is not None:
            self.editor.release()
            return
        super().mouseReleaseEvent(event)
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (event.position() - self._pressed_at).manhattanLength() <= _CLICK_PIXELS
        ):
            if self.editor is not None:
                self.editor.click(self.point_at(event.position()))
            self.picked.emit(self.pixel_at(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = QPointF(-99, -99)
        if self.editor is None or not self.editor.finish():
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        super().wheelEvent(event)
        if self.editor is not None and self.shows_slide:  # the brush's ring keeps its size on the screen
            self.editor.move(self.point_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrow keys move the pointer by a pixel, or by ten with Shift, and the view follows."""
        step, size = ARROWS.get(Qt.Key(event.key())), 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        size = self.brush_radius(size)
        step = step and (size * step[0], size * step[1])
        if self.editor is not None and self.editor.key(event, step):
            return
        if event.key() == Qt.Key.Key_Space:
            self.picked.emit(self.cursor_at)
        elif step is None or not all(self.shape):
            event.ignore()
        else:
            view: QRectF = self.box.viewRect()
            start = self.cursor_at or (int(view.center().y()), int(view.center().x()))
            row, column = (min(max(at + by, 0), end - 1) for at, by, end in zip(start, step, self.shape, strict=True))
            if not view.contains(QPointF(column + 0.5, row + 0.5)):
                self.box.translateBy(QPointF(column, row) - view.center())
            self.pointed.emit((row, column))

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        """The scale bar: a round length of about a quarter of the picture's width."""
        area = self.picture_area
        if self.hasFocus() and self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange):
            painter.setPen(pen(theme.colors().accent, 2))
            painter.drawRect(area.adjusted(1, 1, -1, -1))
        if not self.pixel_size or area.width() < 60:
            return
        per_point = self.pixel_size * self.pixels_per_point
        length, words = scale_bar(per_point * area.width() / 3)
        line = painter.fontMetrics().height()
        bar = QRectF(area.left() + 10, area.bottom() - 14, length / per_point, 4)
        text = QRectF(bar.left(), bar.top() - line, max(bar.width(), 4 * line), line)
        painter.fillRect(bar.united(text).adjusted(-4, -2, 4, 4), QColor(0, 0, 0, 150))
        painter.fillRect(bar, QColor("white"))
        painter.setPen(QColor("white"))
        painter.drawText(text, Qt.AlignmentFlag.AlignLeft, words)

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
        if not all(leader.box.autoRangeEnabled()):
            follower.box.setRange(leader.box.viewRect(), padding=0)
        elif not all(follower.box.autoRangeEnabled()):
            follower.fit()
        following = False

    first.box.sigRangeChanged.connect(lambda: follow(first, second))
    second.box.sigRangeChanged.connect(lambda: follow(second, first))
