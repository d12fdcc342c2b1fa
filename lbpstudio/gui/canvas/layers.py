"""Pictures on a canvas. Of a large one, only what is in view is handed to Qt, and no finer than the screen."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from lbpstudio.gui.widgets import plots  # noqa: F401  (sets pyqtgraph's axis order)
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.workspace.slide_views import Frame

_SMALL = 1 << 22  # pixels
_SIDE = 1600  # the longest side that is handed to Qt
_STRIPES = 90  # across the view


class Layer(pg.ImageItem):  # type: ignore[misc]
    """uint8 values through a color table. Shrinking drops pixels and never averages, which would invent labels."""

    always_cut = False
    starts_at: float | None = None  # the column left of which it is not painted

    def __init__(self) -> None:
        self._source: tuple[Array, Array | None, float, float, float] | None = None
        self._cut: tuple[Box, int] | None = None
        super().__init__()
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def present(
        self,
        values: Array | None,
        colors: Array | None = None,
        box: Box | None = None,
        step: float = 1,
        frame: Frame | None = None,
    ) -> None:
        """Each value covers `step` pixels, from the corner of `box` on. On a slide, those are pixels of the frame."""
        if values is None and self._source is None:
            self.hide()
            return
        top, left = (box.top, box.left) if box else (0.0, 0.0)
        if frame is not None:
            (top, left), step = frame.to_canvas(top, left), step * frame.scale
        self._source, self._cut = None if values is None else (values, colors, top, left, step), None
        self.setVisible(values is not None)
        if values is None:
            self.clear()
        self.viewRangeChanged()

    def viewRangeChanged(self) -> None:
        if self._source is None or self.getViewBox() is None:
            return
        values, colors, top, left, step = self._source
        part, skip = Box.of(values.shape), 1
        if values.size > _SMALL or self.always_cut:
            view = self.getViewBox().viewRect().translated(-left, -top)
            edges = (view.top(), view.bottom() + step, view.left(), view.right() + step)
            seen = Box(*(math.floor(edge / step) for edge in edges)).within(part)
            skip = max(1, math.ceil(max(seen.shape) / _SIDE))
            # On a fixed grid, so that panning does not make the picture shimmer.
            part = (
                seen._replace(top=seen.top // skip * skip, left=seen.left // skip * skip)
                if all(seen.shape)
                else Box(0, 1, 0, 1)
            )
        if (part, skip) != self._cut:
            self._cut, shown = (part, skip), values[part.slices][::skip, ::skip]
            drawn, colors = self._drawn(shown, colors)
            self.setImage(np.ascontiguousarray(drawn), autoLevels=False, lut=colors)
            size = step * skip
            self.setRect(
                QRectF(left + step * part.left, top + step * part.top, size * shown.shape[1], size * len(shown))
            )

    def paint(self, painter: QPainter, *arguments: Any) -> None:
        area = self.boundingRect()
        if self.starts_at is not None:
            area.setLeft(min(self.mapFromParent(QPointF(self.starts_at, 0)).x(), area.right()))
            painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        super().paint(painter, *arguments)

    def _drawn(self, values: Array, colors: Array | None) -> tuple[Array, Array | None]:
        return values.view(np.uint8), colors


class Photograph(Layer):
    """Smoothed only while shrunk, against moiré."""

    def paint(self, painter: QPainter, *arguments: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, painter.transform().m11() < 1)
        super().paint(painter, *arguments)


class Hatching(Layer):
    """Stripes wherever a mask is False. With no `shade` between them, the picture still shows well."""

    always_cut = True

    def __init__(self, shade: int = 130) -> None:
        colors = np.array([[0, 0, 0, 0], [20, 20, 24, shade], [255, 255, 255, 130]], np.uint8)
        self._colors = colors.take(range(256), 0, mode="clip")
        super().__init__()

    def _drawn(self, values: Array, colors: Array | None) -> tuple[Array, Array | None]:
        finer = math.ceil(_SIDE / 2 / max(values.shape))
        values = values.repeat(finer, axis=0).repeat(finer, axis=1)
        period = max(4, 2 * max(values.shape) // _STRIPES)
        diagonal = (1 + (np.arange(sum(values.shape)) % period < period // 3)).astype(np.uint8)
        stripes = np.lib.stride_tricks.sliding_window_view(diagonal, values.shape[1])[: len(values)]
        return stripes * ~values, self._colors
