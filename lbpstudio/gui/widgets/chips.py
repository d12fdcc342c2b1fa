"""A chip says a setting in words, and opens its controls in a popover."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QStyle, QStyleOptionButton, QWidget

from lbpstudio.gui.theme import set_icon
from lbpstudio.gui.widgets.basics import PushButton, column, configured, icon_button
from lbpstudio.gui.widgets.reading_order import order_tab_stops

_WIDEST = 52  # letters


class Popover(QFrame):
    """Opens under its anchor. Esc or a click elsewhere closes it."""

    def __init__(self, anchor: QWidget, content: QWidget, size: QSize | None = None) -> None:
        super().__init__(anchor, Qt.WindowType.Popup)
        configured(self, kind="popover")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)  # or a click on the anchor would open it again
        self._anchor, self._size = anchor, size
        self.setLayout(column(content))

    def open(self) -> None:
        window, screen = self._anchor.window().geometry(), self._anchor.screen().availableGeometry()
        corner = self._anchor.mapToGlobal(QPoint(0, self._anchor.height() + 4))
        self.ensurePolished()
        self.resize((self._size or self.sizeHint().expandedTo(QSize(300, 0))).boundedTo(screen.size() * 0.85))
        left = max(min(corner.x(), window.right() - self.width()), window.left())
        self.move(left, min(corner.y(), screen.bottom() - self.height()))
        self.show()
        self.focusNextChild()

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tab_stops(self)
        return super().focusNextPrevChild(forward)


class Chip(PushButton):
    """`build` makes the popover's content when it is first wanted. A chip that can be cleared is amber, with a ×."""

    def __init__(self, name: str, build: Callable[[], QWidget], clear: Callable[[], object] | None = None) -> None:
        super().__init__()
        configured(self, kind="chip", toolTip=name, accessibleName=name, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.setMinimumWidth(60)
        self.words, self._build = "", build
        self._made: tuple[QWidget, Popover] | None = None
        self.clicked.connect(lambda: self.popover.open())
        self.clear_button = None if clear is None else icon_button("x", f"Clear: {name}", clear)
        if self.clear_button is not None:
            configured(self, tone="amber")
            set_icon(self.clear_button, "x", "amber", 12)
            self.clear_button.setParent(self)
            self.clear_button.setFixedSize(18, 18)

    def _parts(self) -> tuple[QWidget, Popover]:
        if self._made is None:
            content = self._build()
            self._made = content, Popover(self, content)
        return self._made

    @property
    def content(self) -> QWidget:
        return self._parts()[0]

    @property
    def popover(self) -> Popover:
        return self._parts()[1]

    def say(self, words: str) -> None:
        if words != self.words:
            self.words = words
            self.setText(words.replace("&", "&&"))
            self.setAccessibleDescription(words)

    def sizeHint(self) -> QSize:
        hint = super().sizeHint()
        return hint.boundedTo(QSize(_WIDEST * self.fontMetrics().horizontalAdvance("n"), hint.height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Words that do not fit lose their middle."""
        option, metrics = QStyleOptionButton(), self.fontMetrics()
        self.initStyleOption(option)
        if (lacking := super().sizeHint().width() - self.width()) > 0:
            room = metrics.horizontalAdvance(self.words) - lacking
            option.text = metrics.elidedText(self.words, Qt.TextElideMode.ElideMiddle, room).replace("&", "&&")
        with QPainter(self) as painter:
            self.style().drawControl(QStyle.ControlElement.CE_PushButton, option, painter, self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.clear_button is not None:
            self.clear_button.move(self.width() - 24, (self.height() - 18) // 2)
