"""Labels, which never take a file or class name for markup."""

from html import escape

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QToolTip, QVBoxLayout, QWidget

from lbpstudio.gui.widgets.basics import column, configured


class Line(QLabel):
    """One line of text. What does not fit gives way to an ellipsis, and is in the tooltip."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)

    @property
    def _joined(self) -> str:
        return self.text().replace("\n", "  ")

    @property
    def is_cut(self) -> bool:
        return self.fontMetrics().horizontalAdvance(self._joined) > self.contentsRect().width()

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self._joined) + 2, self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self._joined, Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment() | Qt.AlignmentFlag.AlignVCenter, text)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.is_cut:
            QToolTip.showText(event.globalPos(), plain_tip(self.text()), self)
            return True
        return super().event(event)


def plain_label(text: str = "", wrap: bool = True, role: str = "body", tone: str = "text") -> QLabel:
    """It never widens its card. The roles are those of `tokens.TYPE`; the tones are muted, accent, amber and danger."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True) if wrap else Line(text)
    if wrap:
        policy = label.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        label.setSizePolicy(policy)
    return configured(label, role=role, tone=tone)


def caption(text: str = "", wrap: bool = False) -> QLabel:
    return plain_label(text, wrap, "small", "muted")


def labelled(text: str, control: QWidget) -> QVBoxLayout:
    """A control under its name."""
    control.setAccessibleName(text)
    return column(caption(text), control, spacing=3)


def set_tone(widget: QWidget, tone: str) -> None:
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def plain_tip(text: str) -> str:
    """Tooltips are always open to markup, so users' text is escaped."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"
