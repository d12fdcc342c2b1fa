"""Messages. Each has a line of its own that is always there, so it never moves or covers a control."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from lbpstudio.gui.widgets.basics import button, configured, icon_button, row
from lbpstudio.gui.widgets.chips import Popover
from lbpstudio.gui.widgets.text import Line, set_tone

Remedy = tuple[str, Callable[[], object]]  # a button's text, and what it does

_FADE_MS = 8000


class Notice(Line):
    """A click, or the tooltip, gives the whole of a long message."""

    def __init__(self, role: str = "small", at_right: bool = False) -> None:
        super().__init__()
        configured(self, role=role, tone="muted")
        if at_right:
            self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._popover: Popover | None = None
        self._whole: QPlainTextEdit | None = None

    def say(self, text: str, fault: bool = True) -> None:
        if text:
            set_tone(self, "amber" if fault else "muted")
        self.setText(text)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.show_whole()

    def show_whole(self) -> None:
        if not self.text():
            return
        if self._popover is None or self._whole is None:
            self._whole = configured(QPlainTextEdit(), readOnly=True, accessibleName="The whole message")
            self._popover = Popover(self, self._whole, QSize(560, 170))
        self._whole.setPlainText(self.text())
        self._popover.open()


class Banner(QWidget):
    """A message for the whole window, with what can be done about it. One that is no error times out."""

    def __init__(self) -> None:
        super().__init__()
        self.notice = Notice("body", at_right=True)
        self._remedies: list[Remedy] = []
        self.buttons = [button("", "Act on this message", partial(self._apply, n), "link") for n in range(2)]
        self.more = button("Details", "Show the whole message", self._show_whole, "link")
        self._fading = QTimer(self, singleShot=True, interval=_FADE_MS)
        self._fading.timeout.connect(self.hide)
        close = icon_button("x", "Hide this message", self.hide)
        self.setLayout(row(self.notice, self.more, *self.buttons, close, grow=self.notice, spacing=4))
        self.hide()

    def say(self, text: str, fault: bool = True, *remedies: Remedy | None) -> None:
        self.notice.say(text, fault)
        self._remedies = list(filter(None, remedies))
        for widget, remedy in zip_longest(self.buttons, self._remedies):
            widget.setVisible(remedy is not None)
            widget.setText(remedy[0] if remedy else "")
        self.more.setVisible(self.fontMetrics().horizontalAdvance(text) > self.window().width() // 2)
        self._fading.stop() if fault or self._remedies else self._fading.start()
        self.setVisible(bool(text))

    def _show_whole(self) -> None:
        self._fading.stop()
        self.notice.show_whole()

    def _apply(self, position: int) -> None:
        self.hide()
        self._remedies[position][1]()
