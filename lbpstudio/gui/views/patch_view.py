"""A pixel's neighborhood, enlarged, with the sampling points on it. Its values can be typed over."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from lbpstudio.gui.theme.palettes import BLUE, ORANGE, ink_on
from lbpstudio.gui.widgets import ARROWS, configured
from lbpstudio.workspace.views import finite_range, to_shades

if TYPE_CHECKING:
    from lbpstudio.patterns.inspection import Inspection


class PatchView(QWidget):
    edited = Signal(object)  # the patch with one value changed

    def __init__(self) -> None:
        super().__init__(
            toolTip="Click a pixel and type a value, or turn the wheel over it", accessibleName="Neighborhood"
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(90, 90)
        self._inspection: Inspection | None = None
        self._cell = (0, 0)
        self.field = configured(
            QLineEdit(self), visible=False, alignment=Qt.AlignmentFlag.AlignCenter, toolTip="This pixel's value"
        )
        self.field.editingFinished.connect(self._typed)

    def present(self, inspection: "Inspection | None") -> None:
        self._inspection = inspection
        if inspection is None or max(self._cell) >= len(inspection.patch):
            self._cell = (0, 0)
            self.field.hide()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(190, 190)

    def cell_area(self, row: float, column: float) -> QRectF:
        assert self._inspection is not None
        side = min(self.width(), self.height())
        size = side / len(self._inspection.patch)
        return QRectF((self.width() - side) / 2 + column * size, row * size, size, size)

    def _cell_at(self, position: QPointF) -> tuple[int, int] | None:
        if self._inspection is None:
            return None
        first = self.cell_area(0, 0)
        cell = math.floor(position.y() / first.height()), math.floor((position.x() - first.left()) / first.width())
        return cell if 0 <= min(cell) <= max(cell) < len(self._inspection.patch) else None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._inspection is None:
            return
        patch = self._inspection.patch
        count, (low, high) = len(patch), finite_range(patch)
        shades = (
            45 + (to_shades(patch, low, high) * 0.72).astype(np.uint8)
            if high > low
            else np.full(patch.shape, 140, np.uint8)
        )
        with QPainter(self) as painter:
            picture = QImage(shades.data, count, count, count, QImage.Format.Format_Grayscale8)
            painter.drawImage(self.cell_area(0, 0).united(self.cell_area(count - 1, count - 1)), picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font, size = painter.font(), self.cell_area(0, 0).width()
            font.setPixelSize(max(1, round(min(size / 2.9, 1.1 * self.fontInfo().pixelSize()))))
            painter.setFont(font)
            for (row, column), value in np.ndenumerate(patch) if size >= 22 else ():
                painter.setPen(ink_on(QColor(*[int(shades[row, column])] * 3)))
                edge = Qt.AlignmentFlag.AlignBottom if row > count // 2 else Qt.AlignmentFlag.AlignTop
                painter.drawText(
                    self.cell_area(row, column),
                    edge | Qt.AlignmentFlag.AlignHCenter,
                    f"{value:.5g}" if abs(value) >= 1000 else f"{value:.3g}",
                )
            self._draw_samples(painter, self._inspection, size)
            if self.hasFocus():
                painter.setPen(QPen(QColor(BLUE), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.cell_area(*self._cell))

    def _draw_samples(self, painter: QPainter, inspection: "Inspection", size: float) -> None:
        middle, offsets = self.cell_area(*[len(inspection.patch) // 2] * 2).center(), inspection.stage.probe.offsets
        points = [middle + QPointF(right, down) * size for down, right in offsets]
        gap = (
            min((math.dist(offsets[p], offsets[p - 1]) for p in range(len(offsets)) if len(offsets) > 1), default=1)
            * size
        )
        dot = max(2.5, min(0.45 * gap, max(0.19 * size, 5), 11))
        painter.setPen(QPen(QColor(ORANGE), 1.5))
        painter.setBrush(QColor(ORANGE))
        painter.drawEllipse(middle, 3, 3)
        font = painter.font()
        font.setPixelSize(round(1.3 * dot))
        painter.setFont(font)
        for p, point in enumerate(points):
            color = QColor(
                ORANGE if len(inspection.bits) != len(points) else "white" if inspection.bits[p] else "black"
            )
            painter.setPen(QPen(QColor(ORANGE), 1.5))
            painter.setBrush(color)
            painter.drawEllipse(point, dot, dot)
            if dot >= 6:
                painter.setPen(ink_on(color))
                painter.drawText(QRectF(point.x() - 20, point.y() - 20, 40, 40), Qt.AlignmentFlag.AlignCenter, str(p))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (cell := self._cell_at(event.position())) is not None:
            self._typed()
            self._cell = cell
            self._edit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = ARROWS.get(Qt.Key(event.key()))
        if self._inspection is not None and step is not None:
            self._cell = (
                (self._cell[0] + step[0]) % len(self._inspection.patch),
                (self._cell[1] + step[1]) % len(self._inspection.patch),
            )
            self.update()
        elif self._inspection is not None and event.text() and event.text() in "0123456789-.\r":
            self._edit(event.text().strip())
        else:
            event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if (
            self._inspection is not None
            and (cell := self._cell_at(event.position())) is not None
            and event.angleDelta().y()
        ):
            unit = 1 if (self._inspection.patch % 1 == 0).all() else 1 / 255
            self._set(cell, self._inspection.patch[cell] + math.copysign(unit, event.angleDelta().y()))

    def _edit(self, typed: str = "") -> None:
        assert self._inspection is not None
        self.field.resize(max(round(self.cell_area(0, 0).width()), 48), self.field.sizeHint().height())
        self.field.move(self.cell_area(*self._cell).center().toPoint() - self.field.rect().center())
        self.field.setText(typed or f"{self._inspection.patch[self._cell]:g}")
        self.field.setModified(bool(typed))
        self.field.show()
        self.field.setFocus()
        if not typed:
            self.field.selectAll()

    def _typed(self) -> None:
        modified = self.field.isVisible() and self.field.isModified()
        self.field.setModified(False)
        if self.field.hasFocus():
            self.setFocus()
        self.field.hide()
        with suppress(ValueError):
            if modified and abs(value := float(self.field.text().replace(",", "."))) < 1e15:
                self._set(self._cell, value)

    def _set(self, cell: tuple[int, int], value: float) -> None:
        if self._inspection is not None:
            patch = self._inspection.patch.copy()
            patch[cell] = value
            self._inspection = self._inspection._replace(patch=patch)
            self.edited.emit(patch)
