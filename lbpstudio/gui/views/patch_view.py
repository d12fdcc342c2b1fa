"""A pixel's neighborhood, enlarged, with the sampling points on it. Its values can be typed over."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from lbpstudio.gui.theme.palettes import BLUE, ORANGE, ink_on
from lbpstudio.gui.theme.tokens import DARK
from lbpstudio.gui.views.working import shade_range, usual_decimals, written
from lbpstudio.gui.widgets import ARROWS, configured
from lbpstudio.workspace.shading import to_shades

if TYPE_CHECKING:
    from lbpstudio.patterns.inspection import Inspection

_LEAST_TYPE = 6  # pixels
_MOST_CELLS = 9  # along a side; a larger patch is drawn as a picture


class Cell(NamedTuple):
    area: QRectF
    text: str
    fill: str
    ink: str
    is_center: bool = False


def grey_cell(area: QRectF, text: str, value: float, limits: tuple[float, float]) -> Cell:
    fill = QColor(*[int(to_shades(np.array([[value]]), *limits)[0, 0])] * 3)
    return Cell(area, text, fill.name(), QColor(ink_on(fill)).name())


def write(painter: QPainter, area: QRectF, text: str, size: float, color: str, bold: bool = False) -> None:
    """Centered, and smaller than `size` pixels where it would not fit."""
    font = QApplication.font()
    font.setBold(bold)
    for pixels in range(round(size), _LEAST_TYPE - 1, -1):
        font.setPixelSize(pixels)
        if QFontMetricsF(font).horizontalAdvance(text) <= area.width():
            painter.setFont(font)
            painter.setPen(QColor(color))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
            return


def draw_cells(painter: QPainter, cells: list[Cell]) -> None:
    for area, text, fill, ink, is_center in cells:
        side = min(area.width(), area.height())
        gap = max(0.75, side / 45)
        inner = area.adjusted(gap, gap, -gap, -gap)
        painter.setPen(QPen(QColor(DARK.amber), 1.5 * gap + 0.5) if is_center else QPen(QColor(128, 128, 128, 50)))
        painter.setBrush(QColor(fill))
        painter.drawRoundedRect(inner, side / 12, side / 12)
        write(painter, inner.adjusted(gap, 0, -gap, 0), text, max(0.29 * side, min(12, 0.7 * side)), ink, side > 40)


class PatchView(QWidget):
    edited = Signal(object)  # the patch with one value changed

    def __init__(self, parent: QWidget) -> None:
        super().__init__(
            parent, toolTip="Click a pixel and type a value, or turn the wheel over it", accessibleName="Neighborhood"
        )
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._marked = False
        self._focused_before: QWidget | None = None
        self._inspection: Inspection | None = None
        self._cell = (0, 0)
        self.field = configured(
            QLineEdit(self), visible=False, alignment=Qt.AlignmentFlag.AlignCenter, toolTip="This pixel's value"
        )
        self.field.editingFinished.connect(self._typed)

    def present(self, inspection: "Inspection | None", marked: bool) -> None:
        """If `marked`, the sampling points are drawn."""
        self._inspection, self._marked = inspection, marked
        if inspection is None or max(self._cell) >= len(inspection.patch):
            self._cell = (0, 0)
            self.field.hide()
        self.update()

    def cell_area(self, row: float, column: float) -> QRectF:
        assert self._inspection is not None
        width, height = (length / len(self._inspection.patch) for length in (self.width(), self.height()))
        return QRectF(column * width, row * height, width, height)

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
        count, limits, decimals = len(patch), shade_range(patch), usual_decimals(patch)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if count > _MOST_CELLS:
                shades = to_shades(patch, *limits)
                painter.drawImage(
                    self.rect(), QImage(shades.data, count, count, count, QImage.Format.Format_Grayscale8)
                )
            else:
                cells = [
                    grey_cell(self.cell_area(*cell), self._text(value, decimals), value, limits)
                    for cell, value in np.ndenumerate(patch)
                ]
                middle = cells.pop(len(cells) // 2)
                draw_cells(painter, [*cells, middle._replace(is_center=True)])
            if self._marked:
                self._draw_samples(painter, self._inspection)
            if self.hasFocus():
                painter.setPen(QPen(QColor(BLUE), 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.cell_area(*self._cell).adjusted(2, 2, -2, -2))

    def _text(self, value: float, decimals: int) -> str:
        """Pixels that differ never read alike."""
        assert self._inspection is not None
        center = self._inspection.center
        while decimals < 12 and value != center and round(value, decimals) == round(center, decimals):
            decimals += 1
        return written(value, decimals)

    def _draw_samples(self, painter: QPainter, inspection: "Inspection") -> None:
        """As rings, so that the number under a point stays legible."""
        middle = self.cell_area(*[len(inspection.patch) // 2] * 2)
        offsets, side = inspection.stage.probe.offsets, min(middle.width(), middle.height())
        radius = max(2.5, min(0.42 * side, 0.9 * self.height() / len(offsets)))
        painter.setPen(QPen(QColor(ORANGE), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for down, right in offsets:
            painter.drawEllipse(
                middle.center() + QPointF(right * middle.width(), down * middle.height()), radius, radius
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (cell := self._cell_at(event.position())) is not None:
            self._typed()
            self._cell = cell
            self._edit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = ARROWS.get(Qt.Key(event.key()))
        if self.field.isVisible():  # a key that the field passed on
            return
        if self._inspection is not None and step is not None:
            self._cell = (
                (self._cell[0] + step[0]) % len(self._inspection.patch),
                (self._cell[1] + step[1]) % len(self._inspection.patch),
            )
            self.update()
        elif self._inspection is not None and event.text() and event.text() in "0123456789-. ":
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
        font = self.font()
        font.setPixelSize(max(self.fontInfo().pixelSize(), round(0.25 * self.cell_area(0, 0).height())))
        self.field.setFont(font)
        self.field.resize(max(round(self.cell_area(0, 0).width()), 48), self.field.sizeHint().height())
        self.field.move(self.cell_area(*self._cell).center().toPoint() - self.field.rect().center())
        self.field.setText(typed or f"{self._inspection.patch[self._cell]:g}")
        self.field.setModified(bool(typed))
        self._focused_before = QApplication.focusWidget()
        self.field.show()
        self.field.setFocus()
        if not typed:
            self.field.selectAll()

    def _typed(self) -> None:
        modified = self.field.isVisible() and self.field.isModified()
        self.field.setModified(False)
        if self.field.hasFocus():
            (self._focused_before or self).setFocus()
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
