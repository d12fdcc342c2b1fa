"""The confusion matrix and the map of a set, as things to click on."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from lbpstudio.gui.theme.palettes import BLUE, ORANGE, RED
from lbpstudio.gui.thumbnails import Thumbnails
from lbpstudio.gui.widgets import ARROWS, plain_tip
from lbpstudio.gui.widgets.plots import Plot, ink
from lbpstudio.project.entries import Entry
from lbpstudio.reports.charts import SERIES, Confusion
from lbpstudio.runtime.arrays import Array

_THUMBNAIL = 40
_MAX_THUMBNAILS = 80


class ConfusionView(QWidget):
    """Rows are true classes and columns predicted ones."""

    chosen = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(accessibleName="Confusion matrix")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.chart: Confusion | None = None
        self.cell: tuple[int, int] | None = None

    def present(self, chart: Confusion | None) -> None:
        self.chart, self.cell = chart, None
        self.update()

    def cell_area(self, row: int, column: int) -> QRectF:
        assert self.chart is not None
        metrics, count = self.fontMetrics(), len(self.chart.classes)
        names = min(max(map(metrics.horizontalAdvance, self.chart.classes)), self.width() // 4) + 8
        left, top = names + metrics.height() + 6, 0.55 * names + 2 * metrics.height()
        width, height = min((self.width() - left - 0.8 * names) / count, 90), min((self.height() - top - 4) / count, 60)
        return QRectF(left + column * width, top + row * height, width, height)

    def _cell_at(self, position: QPointF) -> tuple[int, int] | None:
        if self.chart is None:
            return None
        first = self.cell_area(0, 0)
        cell = int((position.y() - first.top()) // first.height()), int((position.x() - first.left()) // first.width())
        return cell if 0 <= min(cell) <= max(cell) < len(self.chart.classes) else None

    def choose(self, cell: tuple[int, int] | None) -> None:
        if cell is not None:
            self.cell = cell
            self.update()
            self.chosen.emit(*cell)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.choose(self._cell_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = ARROWS.get(Qt.Key(event.key()))
        if self.chart is None or step is None:
            event.ignore()
            return
        (row, column), count = self.cell or (-step[0], -step[1]), len(self.chart.classes)
        self.choose(((row + step[0]) % count, (column + step[1]) % count))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.chart and (cell := self._cell_at(QPointF(event.pos()))):
            true, predicted = (self.chart.classes[n] for n in cell)
            QToolTip.showText(
                event.globalPos(),
                plain_tip(f"{self.chart.counts[cell]} of {true} taken for {predicted}. Click to see them."),
                self,
            )
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.chart is None:
            return
        _, classes, counts = self.chart
        first, last, metrics = (
            self.cell_area(0, 0),
            self.cell_area(len(classes) - 1, len(classes) - 1),
            self.fontMetrics(),
        )
        shares, line, center = self.chart.shares, metrics.height(), Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.fillRect(first.united(last), self.palette().base())
            painter.setPen(ink())
            painter.drawText(QRectF(first.left(), 0, last.right() - first.left(), line), center, "Predicted")
            _turned_text(
                painter,
                QPointF(line, first.united(last).center().y() + metrics.horizontalAdvance("True class") / 2),
                -90,
                "True class",
            )
            font = painter.font()
            font.setPixelSize(max(1, min(self.fontInfo().pixelSize(), int(first.height()) - 1)))
            painter.setFont(font)
            legible, room = first.height() >= 8, int(first.left()) - line - 10
            for row, column in np.argwhere(counts).tolist():
                area, color = (
                    first.translated(column * first.width(), row * first.height()),
                    QColor(BLUE if row == column else RED),
                )
                color.setAlphaF(0.15 + 0.7 * shares[row, column])
                painter.fillRect(area.adjusted(0.5, 0.5, -0.5, -0.5), color)
                if legible:
                    painter.drawText(area, center, str(counts[row, column]))
            for position, name in enumerate(classes if legible else ()):
                name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room)
                beside = QRectF(0, first.top() + position * first.height(), first.left() - 5, first.height())
                painter.drawText(beside, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, name)
                _turned_text(
                    painter, QPointF(first.center().x() + position * first.width(), first.top() - 4), -33, name
                )
            if self.cell is not None:
                painter.setPen(QPen(QColor(ORANGE), 2))
                painter.drawRect(self.cell_area(*self.cell))


def _turned_text(painter: QPainter, start: QPointF, degrees: float, text: str) -> None:
    painter.save()
    painter.translate(start)
    painter.rotate(degrees)
    painter.drawText(0, 0, text)
    painter.restore()


class SetMap(Plot):
    """A dot for each image, and thumbnails wherever there is room. Zooming in brings more."""

    chosen = Signal(object)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__("Principal component 1", "Principal component 2")
        self.setMouseEnabled(x=True, y=True)
        self._thumbnails = thumbnails
        self._entries: list[Entry] = []
        self._points, self._colors = np.empty((0, 2)), list[str]()
        self.dots = pg.ScatterPlotItem(size=7, pen=None, hoverable=True, tip=lambda x, y, data: plain_tip(data[1]))
        self.dots.sigClicked.connect(
            lambda _, spots: self.chosen.emit([self._entries[spot.data()[0]] for spot in spots])
        )
        self.addItem(self.dots)
        thumbnails.arrived.connect(self.viewport().update)

    def present(self, entries: list[Entry], points: Array, classes: list[str], colors: dict[str, str]) -> None:
        self._entries, self._points, self._colors = entries, points, [colors[name] for name in classes]
        brushes = {name: pg.mkBrush(color) for name, color in colors.items()}
        captions = [
            (n, f"{entry.caption}\n{name}") for n, (entry, name) in enumerate(zip(entries, classes, strict=True))
        ]
        self.dots.setData(
            [
                {"pos": point, "brush": brushes[name], "data": caption}
                for point, name, caption in zip(points, classes, captions, strict=True)
            ]
        )
        self.name_items(
            [(pg.ScatterPlotItem(brush=color, pen=None), name) for name, color in colors.items()]
            if len(colors) <= len(SERIES)
            else []
        )
        if entries:
            low, span = points.min(axis=0), np.maximum(np.ptp(points, axis=0), 1e-6)
            self.frame(
                (low[0] - 0.08 * span[0], low[0] + 1.4 * span[0]), (low[1] - 0.1 * span[1], low[1] + 1.1 * span[1])
            )

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        box, placed = self.getViewBox(), list[QRect]()
        inside, order = box.sceneBoundingRect(), np.random.default_rng(0).permutation(len(self._entries))
        (left, right), (bottom, top) = box.viewRange()
        shares = (self._points - (left, top)) / (right - left, bottom - top)
        spots = (shares * (inside.width(), inside.height()) + (inside.left(), inside.top())).clip(-1e6, 1e6).astype(int)
        _, firsts = np.unique(spots[order] // _THUMBNAIL, axis=0, return_index=True)
        for n in order[firsts].tolist():
            area = QRect(QPoint(*spots[n].tolist()), QSize(_THUMBNAIL, _THUMBNAIL)).translated(
                -_THUMBNAIL // 2, -_THUMBNAIL // 2
            )
            if (
                len(placed) < _MAX_THUMBNAILS
                and inside.contains(area)
                and not any(area.adjusted(-14, -14, 14, 14).intersects(other) for other in placed)
            ):
                placed.append(area)
                self._thumbnails.icon(self._entries[n]).paint(painter, area)
                painter.setPen(QPen(QColor(self._colors[n]), 3))
                painter.drawRect(area)
