"""The textbook figure: values, bits, weights and their sum."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from lbpstudio.gui import theme
from lbpstudio.gui.theme.tokens import LIGHT, Colors
from lbpstudio.gui.views.patch_view import Cell, PatchView, draw_cells, grey_cell, write
from lbpstudio.gui.views.working import Working, shade_range, work_out

if TYPE_CHECKING:
    from lbpstudio.patterns.inspection import Inspection

_LARGE = QSize(560, 230)  # from this size on, the sum stands beside the panels


class CodeFigure(QWidget):
    """While `covered`, the bits and the sum are left for the reader to work out."""

    laid_out = Signal()

    def __init__(self) -> None:
        super().__init__(accessibleName="How the pixel's code comes about")
        self.inspection: Inspection | None = None
        self.working: Working | None = None
        self.covered = self._typed = False
        self.patch = PatchView(self)
        self._panels: dict[str, QRectF] = {}
        self.setMinimumSize(200, 80)

    def present(self, inspection: "Inspection | None", typed: bool = False) -> None:
        self.inspection, self._typed = inspection, typed
        working = self.working = work_out(inspection) if inspection else None
        self.patch.present(inspection, marked=not self._on_pixels)
        text = f"{working.rule}: {', '.join(working.values)}." if working else ""
        if working and not self.covered:
            text += f"\n{working.total} = {working.result}. {working.outcome}"
        self.setAccessibleDescription(text)
        self.setToolTip(text)
        self._lay_out()

    @property
    def _on_pixels(self) -> bool:
        """Whether the patch itself shows the values that are compared."""
        if self.inspection is None or self.working is None:
            return False
        probe = self.inspection.stage.probe
        whole = not (np.asarray(probe.offsets) % 1).any() and not probe.filters
        return whole and len(self.inspection.patch) == 3 and self.working.are_samples

    @property
    def is_large(self) -> bool:
        return self.width() >= _LARGE.width() and self.height() >= _LARGE.height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A small figure has no room for the pixels until they are asked for."""
        values = self._panels.get("values", QRectF())
        if self.inspection is not None and self.patch.isHidden() and values.contains(event.position()):
            self.patch.edited.emit(self.inspection.patch)

    def _lay_out(self) -> None:
        shares = {"pixels": 1.0, "values": 1.0, "bits": 1.0, "weights": 1.0}
        if not self.is_large:
            shares = {"pixels": 1.2, "values": 1.5, "bits": 0.75, "weights": 1.05}
        if self._on_pixels:
            del shares["values"]
        elif not self.is_large:
            del shares["weights" if self._typed else "pixels"]
        if self.inspection is None or self.inspection.test is None:
            shares = {name: share for name, share in shares.items() if name in ("pixels", "values")}
        line, count = self.fontMetrics().height(), len(shares)
        if self.is_large:
            unit = min(self.width() / (1.2 * count + 0.75), self.height() - 4.8 * line)
            gap, height, top = 0.2 * unit, unit, (self.height() - unit) / 2
            left = (self.width() - unit * (1.2 * count + 0.75)) / 2
        else:
            gap, height, top, left = 12, self.height() - 2 * line - 6, line, 0
            unit = (self.width() - gap * (count - 1)) / max(sum(shares.values()), 3)
            height = min(height, 1.3 * unit)
        self._panels = {}
        for name, share in shares.items():
            self._panels[name] = QRectF(left, top, share * unit, height)
            left += share * unit + gap
        if self.is_large:
            self._panels["sum"] = QRectF(left, top, 0.75 * unit, height)
        self.patch.setVisible("pixels" in shares and self.inspection is not None)
        self.patch.setGeometry(self._panels.get("pixels", QRectF()).toRect())
        self.update()
        self.laid_out.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.inspection is None or self.working is None:
            return
        working, large, line = self.working, self.is_large, self.fontMetrics().height()
        tones = LIGHT if self.property("onPaper") else theme.colors()
        size = self.fontInfo().pixelSize() * (1.3 if large else 0.92)
        titles = {"pixels": "Grey values" if self._on_pixels else "Pixels", "values": working.heading, "sum": ""}
        notes = {
            "pixels": "Shades are stretched" if shade_range(self.inspection.patch) != (0, 255) else "",
            "bits": working.rule,
        }
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            before = None
            for name, area in self._panels.items():
                above = QRectF(
                    area.left(), area.top() - line * (2 if large else 1), area.width(), line * (1 + large / 2)
                )
                write(painter, above, titles.get(name, name.title()), size, tones.text if large else tones.muted, large)
                if before is not None:
                    between = QRectF(before.topRight(), area.bottomLeft())
                    write(painter, between, "→", 2 * size, tones.muted)
                if large:
                    below = QRectF(area.left(), area.bottom() + 6, area.width(), 1.5 * line)
                    write(painter, below.adjusted(-20, 0, 20, 0), notes.get(name, ""), 0.85 * size, tones.muted)
                if name in ("values", "bits", "weights"):
                    draw_cells(painter, self._cells(name, area, tones))
                before = area
            self._draw_sum(painter, working, size, tones)

    def _draw_sum(self, painter: QPainter, working: Working, size: float, tones: Colors) -> None:
        total, result, outcome = ("", "?", "") if self.covered else (working.total, working.result, working.outcome)
        if (area := self._panels.get("sum")) is None:
            line = self.fontMetrics().height()
            below = QRectF(0, max(area.bottom() for area in self._panels.values()) + 4, self.width(), line + 2)
            total = total if len(total) <= 36 else "Sum"
            write(painter, below, f"{total} = {result}" if total else result, 1.1 * size, tones.text, True)
            return
        side, top = area.height(), area.top()
        font = painter.font()
        font.setPixelSize(round(size * (1.15 if len(total) < 30 else 0.85)))
        font.setBold(False)
        painter.setFont(font)
        painter.setPen(QColor(tones.muted))
        wrapped = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        above, below = area.adjusted(0, -top, 0, -0.64 * side), area.adjusted(0, 0.68 * side, 0, top)
        painter.drawText(above, wrapped | Qt.AlignmentFlag.AlignBottom, total)
        painter.drawText(below, wrapped | Qt.AlignmentFlag.AlignTop, outcome.replace(" → ", "\n"))
        write(painter, area.adjusted(0, 0.36 * side, 0, -0.34 * side), result, 0.25 * side, tones.text, True)

    def _cells(self, name: str, area: QRectF, tones: Colors) -> list[Cell]:
        assert self.inspection is not None
        assert self.working is not None
        inspection, working = self.inspection, self.working
        *places, middle = _places(area, len(working.values), inspection.stage.probe.offsets)
        if name == "values":
            texts, boxes = [*working.values, working.middle], [*places, middle]
            if not working.are_samples:
                cells = [Cell(box, text, tones.hover, tones.text) for box, text in zip(boxes, texts, strict=True)]
            else:
                limits, numbers = shade_range(inspection.patch), [*inspection.samples, inspection.center]
                cells = [grey_cell(*cell, limits) for cell in zip(boxes, texts, numbers, strict=True)]
            return [*cells[:-1], cells[-1]._replace(is_center=True)]
        lit = (tones.text, tones.card) if name == "bits" else (tones.accent, tones.on_accent)
        return [
            Cell(
                place,
                str(1 << p) if name == "weights" else "?" if self.covered else str(bit),
                *(lit if bit and not self.covered else (tones.hover, tones.muted)),
            )
            for p, (place, bit) in enumerate(zip(places, inspection.bits, strict=True))
        ]


def _places(area: QRectF, count: int, offsets: Sequence[Sequence[float]]) -> list[QRectF]:
    """A box for each value, in its direction from the center, and then the center's box."""
    if count == len(offsets):
        angles = [math.atan2(down, right) for down, right in offsets]
    else:
        angles = [-2 * math.pi * p / count for p in range(count)]
    # Evenly along the rim of a square grid, which for eight values is the 3 × 3 of the textbooks.
    reach = math.ceil(count / 8)
    width, height = area.width() / (2 * reach + 1), area.height() / (2 * reach + 1)
    rim = [(x, y) for x in range(-reach, reach + 1) for y in range(-reach, reach + 1) if reach in (abs(x), abs(y))]
    rim.sort(key=lambda cell: math.atan2(-cell[1], cell[0]) % (2 * math.pi))
    taken: list[tuple[int, int]] = []
    for angle in angles:
        wanted = round(-angle / (2 * math.pi) * len(rim))
        taken.append(
            next(rim[n % len(rim)] for n in range(wanted, wanted + len(rim)) if rim[n % len(rim)] not in taken)
        )
    box = QRectF(-width / 2, -height / 2, width, height).translated(area.center())
    return [box.translated(QPointF(x * width, y * height)) for x, y in (*taken, (0, 0))]
