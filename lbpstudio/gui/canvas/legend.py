"""The strip under a map that says what its colors mean."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QToolTip, QWidget

from lbpstudio.gui import theme
from lbpstudio.gui.theme.palettes import ink_on, swatch
from lbpstudio.gui.widgets import plain_label, row
from lbpstudio.patterns.bins import bin_name, is_catch_all
from lbpstudio.patterns.plan import Part
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.views import MapView


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Legend of the label map")
        self._view: MapView | None = None
        self._part: Part | None = None  # None for a raw measure
        self._colors: list[QColor] = []

    def show_map(self, view: MapView | None, colors: Array | None = None) -> None:
        self._view, self._part = view, None if view is None or view.measure else view.part
        used = 256 if view is None or view.measure else min(view.part.bins, 256)
        self._colors = [] if colors is None else [QColor(*color) for color in colors[:used].tolist()]
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _cells(self) -> list[QRectF]:
        """Equal cells, but the non-uniform bin has room for its name."""
        assert self._view is not None
        part, count = self._part, len(self._colors)
        named = part is not None and part.bins <= 256 and is_catch_all(part, count - 1)
        last = self.fontMetrics().horizontalAdvance("non-uniform") + 4 if named else self.width() / count
        width = (self.width() - last) / (count - 1)
        return [QRectF(n * width, 0, width if n < count - 1 else last, self.height()) for n in range(count)]

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._view is None:
            return
        part, cells = self._part, self._cells()
        with QPainter(self) as painter:
            painter.setFont(theme.font("small"))
            for cell, color in zip(cells, self._colors, strict=True):
                painter.fillRect(cell.adjusted(0, 0, 1, 0), color)
            numbered = part is not None and cells[0].width() > self.fontMetrics().horizontalAdvance(str(part.bins))
            for label, (cell, color) in enumerate(zip(cells, self._colors, strict=True)):
                catch_all = part is not None and is_catch_all(part, label)
                if numbered or catch_all:
                    painter.setPen(ink_on(color))
                    painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, "non-uniform" if catch_all else str(label))
            if not numbered:
                self._write_limits(painter, cells)

    def _write_limits(self, painter: QPainter, cells: list[QRectF]) -> None:
        assert self._view is not None
        part, (low, high) = self._part, self._view.limits
        last = len(cells) - 1
        if part is not None and is_catch_all(part, last):
            last, high = last - 1, high - 1
        span = cells[0].united(cells[last]).adjusted(3, 0, -3, 0)
        for value, shade, side in ((low, 0, Qt.AlignmentFlag.AlignLeft), (high, last, Qt.AlignmentFlag.AlignRight)):
            text, color = f"{self._view.measure} {value:.3g}" if part is None else f"{value:,}", self._colors[shade]
            painter.fillRect(painter.boundingRect(span, side | Qt.AlignmentFlag.AlignVCenter, text), color)
            painter.setPen(ink_on(color))
            painter.drawText(span, side | Qt.AlignmentFlag.AlignVCenter, text)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._view and self._part and self._part.bins <= 256:
            label = sum(cell.right() < event.x() for cell in self._cells()[:-1])
            QToolTip.showText(event.globalPos(), f"{label} {bin_name(self._view.stage, self._view.part, label)}", self)
            return True
        return super().event(event)


class ClassKey(QWidget):
    """The classes beside their colors, in as many lines as they need, for a saved figure."""

    def __init__(self, named: Sequence[tuple[str, str]], width: int) -> None:
        super().__init__()
        grid = QGridLayout(self)
        across = max(1, width // (max(self.fontMetrics().horizontalAdvance(name) for name, _ in named) + 36))
        for position, (name, color) in enumerate(named):
            grid.addLayout(row(QLabel(pixmap=swatch(color)), plain_label(name, False), None), *divmod(position, across))
        self.resize(width, self.sizeHint().height())
