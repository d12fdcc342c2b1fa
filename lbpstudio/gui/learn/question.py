"""A question that asks for a prediction, and then gives the answer with its reason."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QPushButton

from lbpstudio.gui import theme
from lbpstudio.gui.learn.glossary import Prose
from lbpstudio.gui.widgets import button, column, configured, plain_label, row, set_tone

if TYPE_CHECKING:
    from lbpstudio.project.lessons import Question

LETTERS = "ABCDE"


class QuestionCard(QFrame):
    revealed = Signal()

    def __init__(self) -> None:
        super().__init__()
        configured(self, kind="card", accessibleName="Prediction")
        self.question: Question | None = None
        self.is_open = False
        self._room_for: Sequence[str] = ()
        self.heading, self.verdict = plain_label(role="heading"), plain_label(wrap=False, role="lead", tone="muted")
        self.explanation = Prose("The reason for the answer")
        self.choices: list[QPushButton] = [
            button("", f"Choose this answer ({letter})", partial(self.answer, n)) for n, letter in enumerate(LETTERS)
        ]
        answers = row(*self.choices, self.verdict, grow=self.verdict, spacing=theme.PAD)
        self.setLayout(column(self.heading, answers, self.explanation))
        self.setContentsMargins(20, theme.PAD, 20, theme.PAD)

    def ask(self, question: "Question | None", room_for: Sequence[str]) -> None:
        """Room is kept for the longest of these explanations."""
        self._room_for = room_for
        self.question, self.is_open = question, question is not None
        self.setVisible(self.is_open)
        if question is None:
            return
        self.heading.setText(question.question)
        self.verdict.setText("Choose one, or go on to see the answer.")
        set_tone(self.verdict, "muted")
        self.explanation.say("", room_for)
        for position, choice in enumerate(self.choices):
            choice.setVisible(position < len(question.choices))
        for letter, choice, text in zip(LETTERS, self.choices, question.choices, strict=False):
            choice.setText(f"{letter}    {text}".replace("&", "&&"))
            self._dress(choice, "plain")

    def answer(self, position: int | None = None) -> None:
        """With no position, the answer is shown without a guess."""
        question = self.question
        if question is None or not self.is_open or (position or 0) >= len(question.choices):
            return
        self.is_open, right = False, question.choices.index(question.answer)
        lead = "" if position is None else "Right. " if position == right else f"Not {LETTERS[position]}. "
        self.verdict.setText(f"{lead}The answer is {LETTERS[right]}.")
        set_tone(self.verdict, "accent" if position in (None, right) else "amber")
        self._dress(self.choices[right], "primary")
        self.explanation.say(question.explanation, self._room_for)
        self.revealed.emit()

    def _dress(self, choice: QPushButton, kind: str) -> None:
        configured(choice, kind=kind)
        choice.setStyleSheet("padding: 8px 18px; font-weight: bold")
        choice.style().unpolish(choice)
        choice.style().polish(choice)
