"""Patterns drawn as rings of dots: white where a neighbor's bit is set."""

from collections.abc import Callable
from itertools import groupby

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lbpstudio.gui.colors import GREY
from lbpstudio.gui.plots import Plot, ink
from lbpstudio.patterns.bins import bin_name, example_code
from lbpstudio.patterns.plan import Part, Stage

_SMALLEST, _LARGEST = 15, 30


def draw_pattern(painter: QPainter, middle: QPointF, side: float, stage: Stage, code: int) -> None:
    offsets = stage.probe.offsets
    reach = max(max(map(abs, offset)) for offset in offsets)
    dot = side * min(0.13, 1.15 / len(offsets) + 0.015)
    painter.setPen(QColor(GREY))
    for p, (down, right) in enumerate(offsets):
        painter.setBrush(QColor("white" if code >> p & 1 else "black"))
        painter.drawEllipse(middle + QPointF(right, down) * (side / 2 - dot) / reach, dot, dot)


class GlyphStrip(QWidget):
    """Under a histogram, each bin's pattern and name, as far as there is room."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(
            toolTip="A pattern of each bin; white neighbors have their bit set. Zoom with the wheel to see more."
        )
        self._plot = plot
        self._shown: tuple[Stage, Part] | None = None
        plot.getViewBox().sigRangeChanged.connect(self._moved)
        plot.getViewBox().sigResized.connect(self._moved)

    def show_part(self, stage: Stage, part: Part) -> None:
        self._shown = stage, part
        self.update()

    def _moved(self) -> None:
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, _LARGEST + self.fontMetrics().height() + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._shown is None:
            return
        (stage, part), box = self._shown, self._plot.getViewBox()

        def x_of(label: float) -> float:
            return float(self._plot.mapFromScene(box.mapViewToScene(QPointF(label, 0))).x())

        low, high = box.viewRange()[0]
        spacing, text = box.width() / (high - low), QColor("black") if self.property("onPaper") else ink()
        with QPainter(self) as painter:
            if not self.property("onPaper"):
                painter.fillRect(self.rect(), self.palette().base())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._small_font())
            if spacing < _SMALLEST:
                painter.setPen(text)
                painter.drawText(
                    self.rect(),
                    Qt.AlignmentFlag.AlignCenter,
                    "Label" if self.property("onPaper") else "Label (zoom with the wheel to see the patterns)",
                )
                return
            labels = range(max(0, round(low + 0.4)), min(part.bins, round(high - 0.4) + 1))
            for label in labels:
                if (code := example_code(part, label)) is not None:
                    draw_pattern(
                        painter, QPointF(x_of(label), _LARGEST / 2 + 1), min(spacing - 3, _LARGEST), stage, code
                    )
            painter.setPen(text)
            self._write_names(painter, [(label, bin_name(stage, part, label)) for label in labels], x_of, part)

    def _small_font(self) -> QFont:
        font = self.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        return font

    def _write_names(
        self, painter: QPainter, names: list[tuple[int, str]], x_of: Callable[[float], float], part: Part
    ) -> None:
        """Adjacent bins with the same name get one caption."""
        for name, group in groupby(names, lambda named: named[1]):
            labels = [label for label, _ in group]
            left, right = x_of(labels[0] - 0.5), x_of(labels[-1] + 0.5)
            if example_code(part, labels[0]) is None:
                fits = painter.fontMetrics().horizontalAdvance("uniform") <= right - left + 14
                room = QRectF(left - 8, 0, right - left + 20, self.height() if fits else _LARGEST)
                painter.drawText(room, Qt.AlignmentFlag.AlignCenter, name.replace("-", "-\n") if fits else "U>2")
            elif painter.fontMetrics().horizontalAdvance(name) <= right - left + 2:
                painter.drawText(
                    QRectF(left - 4, _LARGEST + 1, right - left + 8, self.height() - _LARGEST),
                    Qt.AlignmentFlag.AlignHCenter,
                    name,
                )
