"""Small drawings: a pattern as an icon, a color bar, and an interval."""

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from lbpstudio.gui import theme
from lbpstudio.gui.theme.palettes import GREY, heat_colors
from lbpstudio.gui.views.glyphs import draw_pattern
from lbpstudio.models.statistics.effects import Estimate
from lbpstudio.models.statistics.patterns import Bin
from lbpstudio.patterns.plan import Stage
from lbpstudio.runtime.arrays import Array

_SIDE = 72
_BAR = 10
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


def pattern_icon(stage: Stage, code: int | None) -> QIcon:
    """A bin of many patterns is a dotted ring."""
    picture, middle = QPixmap(_SIDE, _SIDE), QPointF(_SIDE / 2, _SIDE / 2)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(middle)
        painter.scale(3, 3)
        if code is None:
            painter.setPen(QPen(QColor(GREY), 2.5, Qt.PenStyle.DotLine))
            painter.drawEllipse(QPointF(), 8.5, 8.5)
        else:
            draw_pattern(painter, QPointF(), _SIDE / 3 - 1, stage, code)
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon


def bin_icon(source: Bin | None) -> QIcon | None:
    return pattern_icon(source.section.stage, source.code) if source and source.section.parts[0].bits else None


def overlay_colors(opacity: float) -> Array:
    """For `heat_shades`, whose 0 is clear."""
    table = heat_colors(opacity)
    table[0] = 0
    return table


class ColorBar(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Color bar")
        self.texts: tuple[str, str, str] | None = None

    def say(self, title: str, limits: tuple[float, float] | None, style: str = ".4g") -> None:
        self.texts = None if limits is None else (f"≤ {limits[0]:{style}}", title, f"≥ {limits[1]:{style}}")
        self.setAccessibleDescription(", ".join(self.texts or ()))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, _BAR + 2 + self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.texts is None:
            return
        (low, title, high), cell = self.texts, self.width() / 256
        with QPainter(self) as painter:
            for shade, color in enumerate(heat_colors().tolist()):
                painter.fillRect(QRectF(shade * cell, 0, cell + 1, _BAR), QColor(*color))
            painter.setFont(theme.font("small"))
            painter.setPen(QColor("black" if self.property("onPaper") else theme.colors().muted))
            metrics, line = painter.fontMetrics(), self.rect().adjusted(0, _BAR + 2, 0, 0)
            room = self.width() - 2 * max(map(metrics.horizontalAdvance, (low, high))) - 16
            painter.drawText(
                line, Qt.AlignmentFlag.AlignHCenter, metrics.elidedText(title, Qt.TextElideMode.ElideRight, room)
            )
            painter.drawText(line, _LEFT, low)
            painter.drawText(line, _RIGHT, high)


class Interval(QWidget):
    """A share with its interval, on a line from 0% to 100%."""

    def __init__(self) -> None:
        super().__init__(accessibleName="The effect and its 95% interval")
        self._effect: Estimate | None = None

    def present(self, effect: Estimate | None) -> None:
        self._effect = effect
        self.setVisible(effect is not None)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(150, 12 + self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._effect is None:
            return
        tones, (value, low, high) = theme.colors(), (5 + share * (self.width() - 10) for share in self._effect)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for color, start, end in ((tones.line, 5, self.width() - 5), (tones.accent, low, high)):
                painter.setPen(QPen(QColor(color), 3, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QLineF(start, 6, end, 6))
            painter.setBrush(QColor(tones.accent))
            painter.drawEllipse(QPointF(value, 6), 3.5, 3.5)
            painter.setFont(theme.font("small"))
            painter.setPen(QColor(tones.muted))
            texts = {_LEFT: "0%", Qt.AlignmentFlag.AlignHCenter: f"Effect {self._effect.value:.0%}", _RIGHT: "100%"}
            for side, text in texts.items():
                painter.drawText(self.rect().adjusted(0, 12, 0, 0), side, text)
