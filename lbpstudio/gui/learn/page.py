"""The list of lessons, or the one that is playing."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from lbpstudio.gui.learn.glossary import show_glossary
from lbpstudio.gui.learn.lesson import Player
from lbpstudio.gui.learn.question import LETTERS
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.theme import PAD
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.lesson_list import lesson_list
from lbpstudio.gui.widgets import action, button, column, plain_label, row
from lbpstudio.project.bundled import bundled_lessons

_Key = Qt.Key
_INVITATION = (
    "Short lessons that start from nine numbers and end with maps of texture. They assume nothing. "
    "F11 plays them full screen, and Page Down or a clicker goes on."
)


class LearnPage(Page):
    id = "learn"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.lesson = Player(services)
        self._body, self._choice = QStackedWidget(), QWidget()
        self.leave_full_screen = button(
            "Leave full screen (F11)", "Go back to the window", partial(services.run, "present"), "link"
        )
        buttons = row(
            button("Start the first lesson", "Start (Page Down)", self.advance, "primary"),
            button("Open a lesson…", "Play a lesson file", partial(services.run, "lesson.open")),
            button("Glossary", "What the terms mean (G)", partial(show_glossary, self)),
            None,
        )
        heading, invitation = (
            plain_label("How LBP works", role="display"),
            plain_label(_INVITATION, True, "lead", "muted"),
        )
        way_out = row(None, self.leave_full_screen, None)
        middle = column(None, heading, invitation, buttons, lesson_list(services), way_out, None, spacing=2 * PAD)
        self._choice.setLayout(row(None, middle, None, grow=middle))
        self._body.addWidget(self._choice)
        self._body.addWidget(self.lesson)
        self.set_body(self._body)
        self.lesson.begun.connect(lambda: self._body.setCurrentWidget(self.lesson))
        self.lesson.ended.connect(lambda: self._body.setCurrentWidget(self._choice))
        for keys in ("PgDown", "Alt+Right"):
            action(self, "Next step", self.advance, keys)
        for keys in ("PgUp", "Alt+Left"):
            action(self, "Step before", self.retreat, keys)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def advance(self) -> None:
        if self.lesson.lesson is None:
            self.services.opener.lesson_wanted.emit(bundled_lessons()[0])
        else:
            self.lesson.advance()

    def retreat(self) -> None:
        if self.lesson.lesson is not None:
            self.lesson.retreat()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.leave_full_screen.setVisible(self.window().isFullScreen())

    def showEvent(self, event: QShowEvent) -> None:
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """These keys come here only if the focused control has no use for them.

        Page keys and F11 come when shortcuts are off: some window managers leave the window inactive after a dialog.
        """
        letter = event.text().upper()
        if event.key() in (_Key.Key_Right, _Key.Key_Down, _Key.Key_Space, _Key.Key_PageDown):
            self.advance()
        elif event.key() in (_Key.Key_Left, _Key.Key_Up, _Key.Key_PageUp):
            self.retreat()
        elif event.key() == _Key.Key_F11:
            self.services.run("present")
        elif letter == "G":
            show_glossary(self)
        elif letter and letter in LETTERS and self.lesson.lesson is not None:
            self.lesson.question.answer(LETTERS.index(letter))
        else:
            event.ignore()
