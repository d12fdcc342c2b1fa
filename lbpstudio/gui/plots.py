"""pyqtgraph set up as every plot here wants it."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

# Row-major uint8 with a lookup table is wrapped for display without a copy.
pg.setConfigOptions(imageAxisOrder="row-major", antialias=True)


def ink() -> QColor:
    return QApplication.palette().color(QPalette.ColorRole.Text)


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A plot in the theme's colors. The wheel zooms along x, and a double click shows everything again."""

    def __init__(self, x_label: str, y_label: str, **axes: Any) -> None:
        super().__init__(enableMenu=False, axisItems=axes)
        self._home: dict[str, tuple[float, float]] = {}
        self.hideButtons()
        self.setMouseEnabled(x=True, y=False)
        self.plotItem.layout.setContentsMargins(2, 8, 10, 2)
        self.name_axes(x_label, y_label)
        self._apply_theme()

    def name_axes(self, x_label: str, y_label: str) -> None:
        for side, text in (("bottom", x_label), ("left", y_label)):
            axis = self.getAxis(side)
            if axis.labelText != text:
                axis.setLabel(text)
                axis.enableAutoSIPrefix(False)

    def frame(self, x: tuple[float, float], y: tuple[float, float]) -> None:
        self._home = {"xRange": x, "yRange": y}
        self.setLimits(xMin=x[0], xMax=x[1])
        self.setRange(**self._home, padding=0)

    def mouseDoubleClickEvent(self, event: QEvent) -> None:
        if self._home:
            self.setRange(**self._home, padding=0)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and "plotItem" in vars(self) and self.plotItem is not None:
            self._apply_theme()
        super().changeEvent(event)

    def sizeHint(self) -> QSize:
        return QSize(320, 180)

    def _apply_theme(self) -> None:
        self.setBackground(QApplication.palette().color(QPalette.ColorRole.Base))
        for side in ("bottom", "left"):
            self.getAxis(side).setPen(QApplication.palette().color(QPalette.ColorRole.PlaceholderText))
            self.getAxis(side).setTextPen(ink())
