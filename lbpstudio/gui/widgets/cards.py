"""The card that holds each view, what it shows while it is empty, and a section that folds away."""

from collections.abc import Callable
from itertools import zip_longest

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLayout, QPushButton, QStackedLayout, QWidget

from lbpstudio.gui.theme import GAP, PAD, set_icon
from lbpstudio.gui.widgets.basics import button, column, configured, row, rule
from lbpstudio.gui.widgets.notices import Notice, Remedy
from lbpstudio.gui.widgets.text import caption, plain_label, set_tone

_HEADER_HEIGHT = 32


class EmptyState(QWidget):
    """Says what to do, with the buttons that do it."""

    def __init__(self, heading: str = "", text: str = "", *remedies: Remedy) -> None:
        super().__init__()
        self.heading, self.text = plain_label(heading, role="heading"), plain_label(tone="muted")
        for label in (self.heading, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons: list[QPushButton] = []
        self._remedies: tuple[Remedy, ...] = ()
        self._row = row(None, None)
        self.setLayout(column(None, self.heading, self.text, self._row, None, spacing=PAD if heading else GAP))
        self.setContentsMargins(PAD, 0, PAD, GAP)
        self.heading.setVisible(bool(heading))
        self.say(text, False, *remedies)

    def say(self, text: str, fault: bool = False, *remedies: Remedy) -> None:
        self.text.setText(text)
        set_tone(self.text, "amber" if fault else "muted")
        self._remedies = remedies
        for position in range(len(self.buttons), len(remedies)):
            kind = "primary" if position == 0 and self.heading.text() else "plain"
            self.buttons.append(button("", "", self._remedy(position), kind))
            self._row.insertWidget(position + 1, self.buttons[-1])
        for widget, remedy in zip_longest(self.buttons, remedies):
            widget.setVisible(remedy is not None)
            configured(widget, text=remedy[0] if remedy else "", toolTip=text)

    def _remedy(self, position: int) -> Callable[[], object]:
        return lambda: self._remedies[position][1]()

    def minimumSizeHint(self) -> QSize:
        return QSize(60, 40)  # a long message must not resize its card

    def hasHeightForWidth(self) -> bool:
        return False


class Card(QFrame):
    """A title line, then `controls`, then the content in `column`, for which an empty state can stand in.

    Add the title line's controls to `header`. The notice has its place in that line, so it moves nothing.
    """

    def __init__(self, title: str = "", padded: bool = True) -> None:
        super().__init__()
        configured(self, kind="card", accessibleName=title)
        self.title, self.notice, self.empty = plain_label(title, wrap=False, role="title"), Notice(), EmptyState()
        self.header, self.controls, self.column = row(self.title, self.notice, spacing=6), column(), column(spacing=4)
        self.header.setStretchFactor(self.notice, 1)
        self.header.setContentsMargins(PAD, 0, GAP, 0)
        self.title_line, self.content, self._stack = QWidget(), QWidget(), QStackedLayout()
        self.title_line.setLayout(self.header)
        self.title_line.setMinimumHeight(_HEADER_HEIGHT)
        self.content.setLayout(self.column)
        self._stack.addWidget(self.content)
        self._stack.addWidget(self.empty)
        self.controls.setContentsMargins(PAD, 0, PAD, 0)
        if padded:
            self.column.setContentsMargins(PAD, 0, PAD, GAP)
        self.setLayout(column(self.title_line, self.controls, self._stack, grow=self._stack, spacing=0))

    def show_empty(self, text: str, fault: bool = False, *remedies: Remedy) -> None:
        """With no text, the content comes back."""
        if text or self.empty.text.text():
            self.empty.say(text, fault, *remedies)
            self._stack.setCurrentWidget(self.empty if text else self.content)

    @property
    def message(self) -> str:
        return self.empty.text.text() or self.notice.text()


class Folded(QWidget):
    """Settings that are folded away, with a word on whether they differ from the usual."""

    def __init__(self, title: str, content: QLayout) -> None:
        super().__init__()
        self.toggle = button(title, "Show or hide these settings", lambda: self.unfold(self.sheet.isHidden()), "row")
        self.toggle.setText(f" {title}")
        self.summary = caption()
        self.toggle.setLayout(row(None, self.summary))
        self.sheet = QWidget()
        self.sheet.setLayout(content)
        content.setContentsMargins(0, 4, 0, GAP)
        self.setLayout(column(rule(), self.toggle, self.sheet, spacing=4))
        self.unfold(False)

    def unfold(self, unfolded: bool = True) -> None:
        self.sheet.setVisible(unfolded)
        set_icon(self.toggle, "chevron-down" if unfolded else "chevron-right")
        self.toggle.setAccessibleDescription("Unfolded" if unfolded else "Folded")

    def count_changes(self, count: int, tone: str = "accent") -> None:
        self.summary.setText(f"{count} changed" if count else "")
        set_tone(self.summary, tone)
