"""Patterns drawn as rings of dots: white where a neighbor's bit is set."""

import math
from collections.abc import Callable
from itertools import groupby

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from lbpstudio.gui import theme
from lbpstudio.gui.theme.palettes import GREY, ORANGE
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.patterns.bins import bin_name, example_code, is_catch_all
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.neighborhoods import Offsets
from lbpstudio.patterns.plan import Part, Stage

_SMALLEST, _LARGEST = 15, 24
_NUDGE = 5  # captions keep this far apart, and may move as far for it


def draw_pattern(painter: QPainter, middle: QPointF, side: float, stage: Stage, code: int) -> None:
    offsets = stage.probe.offsets
    reach = max(max(map(abs, offset)) for offset in offsets)
    dot = side * min(0.12, 1.15 / len(offsets) + 0.015)
    painter.setPen(QPen(QColor(GREY), 0.7))
    for p, (down, right) in enumerate(offsets):
        painter.setBrush(QColor("white" if code >> p & 1 else "#17181c"))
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
        spacing, text = (
            box.width() / (high - low),
            QColor("black") if self.property("onPaper") else QColor(theme.colors().muted),
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font("small"))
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
                        painter, QPointF(x_of(label), _LARGEST / 2 + 1), min(spacing - 6, _LARGEST), stage, code
                    )
            painter.setPen(text)
            self._write_names(painter, [(label, bin_name(stage, part, label)) for label in labels], x_of, part)

    def _write_names(
        self, painter: QPainter, names: list[tuple[int, str]], x_of: Callable[[float], float], part: Part
    ) -> None:
        """Adjacent bins with the same name get one caption."""
        written: list[QRectF] = []
        groups = [(name, [label for label, _ in group]) for name, group in groupby(names, lambda named: named[1])]
        for name, labels in sorted(groups, key=lambda group: len(group[0])):
            text = "other" if is_catch_all(part, labels[0]) else name
            width = painter.fontMetrics().horizontalAdvance(text) + 4
            left, top = x_of((labels[0] + labels[-1]) / 2) - width / 2, float(_LARGEST)
            if is_catch_all(part, labels[0]):  # it stands in the line of patterns, clear of the last
                left, top = max(left, x_of(labels[0] - 0.5)), _LARGEST / 4
            room = QRectF(min(left, self.width() - width), top, width, painter.fontMetrics().height())
            places = (room.translated(nudge, 0) for nudge in (0, -_NUDGE, _NUDGE))
            if free := next((place for place in places if not any(map(place.intersects, written))), None):
                written.append(free.adjusted(-_NUDGE, 0, _NUDGE, 0))
                painter.drawText(free, Qt.AlignmentFlag.AlignHCenter, text)


class NeighborhoodPicture(QWidget):
    """Where an operator samples, on the grid of pixels."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Where the neighbors are sampled")
        self._rings: list[Offsets] = []
        self.setFixedHeight(132)

    def present(self, descriptor: PatternExtractor) -> None:
        self._rings = [stage.probe.offsets for stage in descriptor.plan.stages]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        reach = math.ceil(max(abs(at) for ring in self._rings for offset in ring for at in offset)) + 1
        half, tones = self.height() / 2 - 1, theme.colors()
        cell = half / (reach + 0.5)
        with QPainter(self) as painter:
            painter.translate(self.width() / 2, self.height() / 2)
            painter.setPen(QColor(tones.line))
            for at in np.linspace(-half, half, 2 * reach + 2 if cell > 3 else 2).tolist():
                painter.drawLines([QLineF(at, -half, at, half), QLineF(-half, at, half, at)])
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(tones.accent))
            for ring in self._rings:
                dot = min(5, max(2, 2.4 * cell * math.hypot(*ring[0]) / len(ring)))
                for down, right in ring:
                    painter.drawEllipse(QPointF(right, down) * cell, dot, dot)
            painter.setBrush(QColor(ORANGE))
            painter.drawEllipse(QPointF(), min(5, max(2, cell / 2)), min(5, max(2, cell / 2)))
