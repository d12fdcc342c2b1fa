"""Pictures in a grid, each with its caption, as large as the room allows."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from lbpstudio.gui import theme
from lbpstudio.gui.views.patch_view import write
from lbpstudio.runtime.arrays import Array


class Tile(NamedTuple):
    shades: Array  # uint8, grey or RGB
    caption: str
    tone: str = ""  # of the frame and the caption


def as_picture(shades: Array) -> QImage:
    shades = np.ascontiguousarray(shades)
    kind = QImage.Format.Format_RGB888 if shades.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(shades.data, shades.shape[1], len(shades), shades.strides[0], kind).copy()


class Gallery(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name)
        self.columns: list[list[Tile]] = []
        self.headings: list[str] = []
        self.setMinimumSize(200, 100)

    def present(self, columns: list[list[Tile]], headings: list[str]) -> None:
        self.columns, self.headings = columns, headings
        captions = ("; ".join(tile.caption for tile in tiles) for tiles in columns)
        self.setAccessibleDescription(". ".join(map(": ".join, zip(headings, captions, strict=True))))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.columns:
            return
        tones, line, size = theme.colors(), self.fontMetrics().height() + 6, self.fontInfo().pixelSize()
        rows, width = max(map(len, self.columns)), self.width() / len(self.columns)
        side = max(8, min(width - theme.PAD, (self.height() - line) / rows - line))
        top = (self.height() - line - rows * (side + line)) / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for position, (heading, tiles) in enumerate(zip(self.headings, self.columns, strict=True)):
                left = position * width
                write(painter, QRectF(left, top, width, line - 2), heading, 1.1 * size, tones.text, True)
                for number, (shades, caption, tone) in enumerate(tiles):
                    picture, y = as_picture(shades), top + line + number * (side + line)
                    fitted = QSizeF(picture.size()).scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio)
                    area = QRectF(left + (width - fitted.width()) / 2, y, fitted.width(), fitted.height())
                    painter.drawImage(area, picture)
                    color = getattr(tones, tone or "muted")
                    painter.setPen(QPen(QColor(color if tone else tones.line), 3 if tone else 1))
                    painter.drawRect(area)
                    write(painter, QRectF(left + 3, y + side, width - 6, line), caption, size, color, bool(tone))
