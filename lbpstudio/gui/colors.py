"""Colors that people with any common color blindness can tell apart (Paul Tol's muted and vibrant schemes)."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor, QPixmap

from lbpstudio.patterns.bins import is_catch_all
from lbpstudio.patterns.plan import CONTRAST, Part
from lbpstudio.runtime.arrays import Array

BLUE, ORANGE, RED, GREY = "#3388cc", "#ee7733", "#dd4422", "#999999"

_CATEGORIES = ("#332288", "#88ccee", "#44aa99", "#117733", "#ddcc77", "#999933", "#cc6677", "#882255", "#aa4499")
_CATCH_ALL = (221, 221, 221)
_TINTS = (0.0, 0.45, -0.45, 0.7)  # later rounds of the same hues, toward white or black
_MAX_CATEGORIES = 64


def is_categorical(part: Part | None) -> bool:
    """Counts, contrasts and hundreds of codes read better as a ramp."""
    return part is not None and part.name != CONTRAST and part.bits > 0 and part.bins <= _MAX_CATEGORIES


def label_colors(part: Part | None, categorical: bool) -> Array:
    """256 × RGB, indexed by a map's shades."""
    shades = np.arange(256)
    if part is None or not categorical:
        top = 255 if part is None else min(part.bins - 1, 255)
        return np.repeat(np.minimum(shades * 255 // top, 255), 3).reshape(256, 3).astype(np.uint8)
    hues = np.array([QColor(name).toTuple() for name in _CATEGORIES], float)[shades % len(_CATEGORIES), :3]
    tints = np.array(_TINTS)[shades // len(_CATEGORIES) % len(_TINTS), None]
    colors: Array = np.where(tints > 0, hues + (255 - hues) * tints, hues * (1 + tints)).astype(np.uint8)
    if is_catch_all(part, part.bins - 1):
        colors[shade_of(part, part.bins - 1)] = _CATCH_ALL
    return colors


def shade_of(part: Part, label: int) -> int:
    return label // -(-part.bins // 256)


def lookup_table(colors: Sequence[str]) -> Array:
    """256 × RGBA, transparent past the colors given."""
    table = np.zeros((256, 4), np.uint8)
    for position, name in enumerate(colors[:256]):
        table[position] = *QColor(name).getRgb()[:3], 255  # type: ignore[index]
    return table


def heat_colors() -> Array:
    return np.asarray(pg.colormap.get("viridis").getLookupTable(nPts=256))


def swatch(color: str) -> QPixmap:
    square = QPixmap(12, 12)
    square.fill(QColor(color))
    return square


def ink_on(background: QColor) -> QColor:
    red, green, blue = background.red(), background.green(), background.blue()
    return QColor("black" if 299 * red + 587 * green + 114 * blue > 140_000 else "white")
