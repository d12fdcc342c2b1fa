"""Playing a lesson: each step sets up the workspace, and says what to look at."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from lbpstudio.gui import names, theme
from lbpstudio.gui.learn.glossary import Prose, show_glossary
from lbpstudio.gui.learn.question import QuestionCard
from lbpstudio.gui.learn.stage import Stage
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.chips import matching_chip, operator_chip, perturbation_chip, preparation_chip
from lbpstudio.gui.widgets import button, column, plain_label, row
from lbpstudio.images.channels import parse_channels
from lbpstudio.images.regions import Rectangle
from lbpstudio.project.bundled import bundled_lessons
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.project import Project
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change, Step

if TYPE_CHECKING:
    from lbpstudio.project import lessons

_DOT = 20  # the room for one, in pixels
_MOST_DOTS = 20


class Progress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._position = self._count = 0

    def place(self, position: int, count: int) -> None:
        self._position, self._count = position, count
        self.setAccessibleName(f"Step {position + 1} of {count}")
        self.setToolTip(self.accessibleName())
        self.setFixedSize(QSize(min(count, _MOST_DOTS) * _DOT, _DOT))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        tones, room = theme.colors(), self.width() / max(self._count, 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for position in range(self._count):
                painter.setBrush(QColor(tones.accent if position == self._position else tones.line))
                painter.drawEllipse(QRectF((position + 0.25) * room, (_DOT - room / 2) / 2, room / 2, room / 2))


class Player(QWidget):
    begun = Signal()
    ended = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services, self.workspace = services, services.workspace
        self.lesson: lessons.Lesson | None = None
        self.position = self._generation = 0
        self.name, self.progress = plain_label(wrap=False, role="title", tone="muted"), Progress()
        self.title, self.text = plain_label(wrap=False, role="display"), Prose("The step's text")
        self.stage, self.question = Stage(services), QuestionCard()
        self.question.revealed.connect(self._reveal)
        self.back = button("←  Back", "The step before (Page Up)", self.retreat)
        self.next = button("Next  →", "Go on (Page Down)", self.advance, "primary")
        self.glossary = button("Glossary", "What the terms mean (G)", partial(show_glossary, self), "link")
        self.full_screen = button("", "Start or end full screen", partial(services.run, "present"), "link")
        self.leave = button("All lessons", "End this lesson", partial(services.run, "lesson.end"), "link")
        self._settings = [preparation_chip(services), operator_chip(services), matching_chip(services)]
        header = row(self.name, None, *self._settings, perturbation_chip(services), self.progress)
        header.addStrut(32)
        footer = row(self.back, None, self.leave, self.glossary, self.full_screen, None, self.next)
        heading = column(header, self.title, self.text, spacing=4)
        self.setLayout(column(heading, self.stage, self.question, footer, grow=self.stage, spacing=theme.PAD))
        self.setContentsMargins(theme.PAD, 0, theme.PAD, 4)
        self.workspace.listen(Change.HISTORY, self._check_project)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.full_screen.setText("Leave full screen (F11)" if self.window().isFullScreen() else "Full screen (F11)")

    def _check_project(self) -> None:
        """A step replaces the settings and the references, which it must never do in another project."""
        if self.lesson is not None and self.workspace.generation != self._generation:
            self.lesson = None
            self.ended.emit()

    def begin(self, lesson: "lessons.Lesson", position: int = 0) -> None:
        self.lesson = None
        self.workspace.start(Project())
        self.lesson, self._generation = lesson, self.workspace.generation
        edits.add_images(self.workspace, Dataset(tuple(lesson.images)))
        self.go(position)
        self.begun.emit()
        self.setFocus()

    @property
    def _following(self) -> Path | None:
        """The bundled lesson after this one."""
        paths = bundled_lessons()
        return dict(pairwise(paths)).get(self.lesson.path) if self.lesson else None

    def advance(self) -> None:
        """An open question is answered first, so that one key plays everything."""
        assert self.lesson is not None
        if self.question.is_open:
            self.question.answer()
        elif self.position + 1 < len(self.lesson.steps):
            self.go(self.position + 1)
        elif self._following is not None:
            self.services.opener.lesson_wanted.emit(self._following)
        else:
            self.services.run("lesson.end")

    def retreat(self) -> None:
        if self.position:
            self.go(self.position - 1)

    def go(self, position: int) -> None:
        assert self.lesson is not None
        self.position, step = position, self.lesson.steps[position]
        bundled = self.lesson.path in bundled_lessons()
        self.name.setText(names.of_lesson(self.lesson.path).replace(". ", " · ") if bundled else self.lesson.title)
        self.progress.place(position, len(self.lesson.steps))
        self.title.setText(step.given.title)
        alike = [other.given for other in self.lesson.steps if other.views == step.views]  # their views stay put
        self.text.say(step.given.text, [given.text for given in alike])
        self.question.ask(step.given.predict, [given.predict.explanation for given in alike if given.predict])
        for chip in self._settings:  # the first lessons speak of settings that they do not bring up
            chip.setVisible(step.version == 1)
        self._set_up(step)
        self.stage.present(step)
        self._name_buttons()
        self.setFocus()

    def _name_buttons(self) -> None:
        assert self.lesson is not None
        self.back.setEnabled(self.position > 0)
        if self.question.is_open:
            words = "Show the answer"
        elif self.position + 1 < len(self.lesson.steps):
            words = "Next"
        else:
            words = f"Next lesson: {names.of_lesson(self._following)}" if self._following else "Finish"
        self.next.setText(f"{words}  →")

    def _set_up(self, step: "lessons.Step") -> None:
        workspace, given, had_work = self.workspace, step.given, self.workspace.unsaved
        project = replace(workspace.project, references=(), settings=step.settings, operator=step.settings)
        if step.version > 1:
            reading = {"channel": parse_channels(given.channel), "crop": given.crop}
            project = replace(project, regions=(), window=given.window).with_entries(
                lambda entry: entry if reading.items() <= vars(entry.sample).items() else entry.amended(**reading)
            )
        workspace.commit(Step.LESSON, edits.with_references(project, step.references), step.image)
        if given.examples and (image := workspace.current) is not None:
            edits.add_regions(
                workspace, [edits.region_of(image, Rectangle(*one.box), one.label) for one in given.examples]
            )
            workspace.show(workspace.current)
        if not had_work and workspace.path is None:
            workspace.mark_saved(workspace.project, None)
        workspace.classify_by_recipe(False)
        workspace.perturb(step.perturbation)
        workspace.show_part(given.part)
        workspace.light(given.bins)
        if given.pin:
            workspace.pin()
        self.services.pointer.set(pinned=given.pixel and given.pixel[::-1])

    def _reveal(self) -> None:
        from lbpstudio.project.lessons import perturbation_of

        assert self.lesson is not None
        given = self.lesson.steps[self.position].given
        assert given.predict is not None
        if given.predict.perturbation is not None:
            self.workspace.perturb(perturbation_of(given.predict.perturbation))
        self.stage.show_patch(given.predict.patch or given.patch)
        self._name_buttons()
