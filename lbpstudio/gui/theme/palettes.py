"""The colors of data, which are the same in both themes and on paper."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QApplication

from lbpstudio.patterns.bins import is_catch_all
from lbpstudio.patterns.plan import CONTRAST, Part
from lbpstudio.runtime.arrays import Array

BLUE, ORANGE, RED, GREY = "#4c8df6", "#e8a020", "#e5534b", "#8b909a"

# From red through pale yellow to blue: brighter than its neighbors, on an edge, darker than its neighbors.
_DIVERGING = ("#b5152b", "#e65036", "#fa9b58", "#fdd985", "#fbf8c4", "#d3ebf2", "#97c8e0", "#5c90c2", "#364b9f")
_CATCH_ALL = (74, 78, 90)


def pen(color: str | QColor, width: float = 1, dashed: bool = False) -> QPen:
    """pyqtgraph counts widths in device pixels, which would halve a line on a screen at 2× scale."""
    ratio = max(screen.devicePixelRatio() for screen in QApplication.screens())
    return QPen(pg.mkPen(color, width=width * ratio, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))


def is_colored(part: Part | None) -> bool:
    """Raw codes, single bits and measures are drawn in grey, as in the textbooks."""
    return part is not None and 2 < part.bins <= 256 and not (part.bits and part.mapping == "none")


def label_colors(part: Part | None, colored: bool) -> Array:
    """256 × RGB, indexed by a map's shades. Labels that are next to each other get colors that are too."""
    catch_all = part is not None and colored and is_catch_all(part, part.bins - 1)
    top = 255 if part is None else min(part.bins - (2 if catch_all else 1), 255)
    places = np.minimum(np.arange(256) / top, 1)
    if part is not None and colored and part.name == CONTRAST:
        return heat_colors().take((255 * places).astype(int), axis=0)
    stops = np.array([QColor(name).toTuple() for name in (_DIVERGING if colored else ("black", "white"))])[:, :3]
    table: Array = np.column_stack([np.interp(places, np.linspace(0, 1, len(stops)), values) for values in stops.T])
    if catch_all:
        table[top + 1] = _CATCH_ALL
    return table.astype(np.uint8)


def lookup_table(colors: Sequence[str]) -> Array:
    """256 × RGBA, transparent past the colors given."""
    table = np.zeros((256, 4), np.uint8)
    for position, name in enumerate(colors[:256]):
        table[position] = *QColor(name).getRgb()[:3], 255  # type: ignore[index]
    return table


def outlined_colors(colors: Sequence[str], opacity: float) -> Array:
    """Translucent in the table's first half, and solid in the second, which is for outlines."""
    table = np.tile(lookup_table(colors[:127])[:128], (2, 1))
    table[:128, 3] = table[:128, 3] * opacity
    return table


def heat_colors(opacity: float | None = None) -> Array:
    table = np.asarray(pg.colormap.get("viridis").getLookupTable(nPts=256))
    return table if opacity is None else np.insert(table, 3, round(255 * opacity), axis=1)


def doubt_colors() -> Array:
    """From clear to a strong yellow."""
    table = np.tile(np.array([255, 225, 0, 0], np.uint8), (256, 1))
    table[:, 3] = 220 * np.linspace(0, 1, 256) ** 1.5
    return table


def swatch(color: str) -> QPixmap:
    dot = QPixmap(24, 24)
    dot.fill(Qt.GlobalColor.transparent)
    with QPainter(dot) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(color))
        painter.drawEllipse(1, 1, 22, 22)
    dot.setDevicePixelRatio(2)
    return dot


def ink_on(background: QColor) -> QColor:
    red, green, blue = background.red(), background.green(), background.blue()
    return QColor("black" if 299 * red + 587 * green + 114 * blue > 140_000 else "white")
