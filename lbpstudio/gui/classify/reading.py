"""How classes and groups were read, corrected by pointing at a part of a path."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QPushButton, QWidget

from lbpstudio.gui.theme import GAP, PAD
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import button, caption, column, configured, plain_label, plain_tip, row, rule
from lbpstudio.project.entries import LabelledImage
from lbpstudio.project.words import counted, some
from lbpstudio.workspace import edits
from lbpstudio.workspace.pointing import Part, Present, Survey, classes_and_groups, name_part, survey
from lbpstudio.workspace.scoring import Scoring
from lbpstudio.workspace.state import Change


class PathParts(QWidget):
    """One path as buttons. Shift joins a part of the name to the one chosen before."""

    def __init__(self, noun: tuple[str, str], use: Callable[[Part], None]) -> None:
        super().__init__()
        self._noun, self._use = noun, use
        self.buttons: list[QPushButton] = []
        self._parts: list[Part] = []
        self._files: list[Path] = []
        self._chosen: Part | None = None
        self._line = row(None, spacing=4)
        self.setLayout(self._line)

    def offer(self, parts: list[Part], files: list[Path]) -> None:
        for old in self.buttons:
            old.hide()
            old.deleteLater()
        self._parts, self._files, self._chosen, self.buttons = parts, files, None, []
        for part in parts:
            text = self.fontMetrics().elidedText(part.text, Qt.TextElideMode.ElideMiddle, 160).replace("&", "&&")
            words = f"{text}{'' if part.span else ' /'}\n{counted(len(part.distinct), *self._noun)}"
            made = configured(
                button(words, plain_tip(some(part.distinct, 8)), partial(self._point, part)), checkable=True
            )
            self._line.insertWidget(len(self.buttons), made)
            self.buttons.append(made)

    def _point(self, part: Part) -> None:
        joins = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier
        if joins and part.span and self._chosen and self._chosen.span:
            ends = (*part.span, *self._chosen.span)
            part = name_part(self._files, min(ends), max(ends)) or part
        self._chosen = part
        self._use(part)

    def mark(self, values: list[str]) -> None:
        """Light the parts that give these values."""
        joined = self._chosen.span if self._chosen and self._chosen.values == values else None
        for part, widget in zip(self._parts, self.buttons, strict=True):
            lit = part.values == values or bool(joined and part.span and joined[0] <= part.span[0] < joined[1])
            configured(widget, checked=lit, kind="primary" if lit else "plain")
            widget.style().unpolish(widget)
            widget.style().polish(widget)


class Reading(View):
    filled = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Classes and groups")
        self.setMinimumWidth(760)
        self._survey = Survey([], [], [])
        self._surveying, self._marking = services.runner.channel("Reading the names"), services.runner.channel()
        self._surveying.finished.connect(self._offer)
        self._marking.finished.connect(self._light)
        self.example, self.class_list, self.group_list = caption(), caption(), caption()
        self.classes = PathParts(("class", "classes"), self._use_as_class)
        self.groups = PathParts(("group", "groups"), self._use_as_group)
        self.notes = configured(QPlainTextEdit(), readOnly=True, accessibleName="How the images were read")
        configured(self.notes, tabChangesFocus=True, maximumHeight=7 * self.fontMetrics().height())
        self.notes.setPlaceholderText("Notes on how the images were read appear here once the test is done.")
        by_hand = button("Edit by hand…", "A table of the files and their classes", self._edit, "link")
        group = self.workspace.set_splitter
        listed = button("As first read", "From the class list or the folders", partial(group, groups="listed"), "link")
        none = button(
            "No groups", "Only the pages and regions of a file stay together", partial(group, groups="none"), "link"
        )
        why = "A group is never tested against itself. With Shift, several parts of the name make one."
        self.column.addLayout(
            column(
                self.example,
                row(plain_label("Point at the class", False, "title"), None, by_hand),
                self.classes,
                self.class_list,
                rule(),
                row(plain_label("Point at the patient, slide or specimen", False, "title"), None, listed, none),
                self.groups,
                self.group_list,
                caption(why),
                rule(),
                self.notes,
            )
        )
        self.column.setContentsMargins(PAD, 0, PAD, GAP)
        self.workspace.listen(Change.CLASSES | Change.SPLITTER, lambda: self._mark() if self.isVisible() else None)

    def present(self, scoring: Scoring | None) -> None:
        self.notes.setPlainText("\n".join([*scoring.dataset.problems, *scoring.dataset.notes]) if scoring else "")

    def refill(self) -> None:
        project = self.workspace.project
        self._marking.drop()
        self._surveying.request(lambda: (surveyed := survey(project), classes_and_groups(project, surveyed)))

    def _offer(self, result: tuple[Survey, tuple[Present, Present]]) -> None:
        self._survey, present = result
        _, files, parts = self._survey
        example = "/".join(files[0].parts[-3:]) if files else ""
        self.example.setText(f"The parts of {example}" if parts else "No part of the paths tells these images apart.")
        for choices in (self.classes, self.groups):
            choices.offer(parts, files)
        self._light(present)
        self.filled.emit()

    def _mark(self) -> None:
        self._marking.request(partial(classes_and_groups, self.workspace.project, self._survey))

    def _light(self, present: tuple[Present, Present]) -> None:
        for choices, line, now in zip(
            (self.classes, self.groups), (self.class_list, self.group_list), present, strict=True
        ):
            choices.mark(now.values)
            line.setText(f"Now: {some(now.distinct, 6) or 'none'}")

    def _use_as_class(self, part: Part) -> None:
        edits.set_classes(self.workspace, map(LabelledImage, self._survey.entries, part.values))
        self._mark()

    def _use_as_group(self, part: Part) -> None:
        self.workspace.set_splitter(groups=part.rule.groups, level=part.rule.level, pattern=part.rule.pattern)
        self._mark()

    def _edit(self) -> None:
        self.window().hide()
        self.services.opener.correct_classes(self.workspace.project.labelled or self.workspace.references)
