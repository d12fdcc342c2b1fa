"""A lesson's steps, each of which sets up the window."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QTextBrowser

from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import button, configured, plain_label, row
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.project import Project
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change, Step

if TYPE_CHECKING:
    from lbpstudio.project.lessons import Lesson

_NO_LESSON = "Choose a lesson in the Learn menu."


class LessonPanel(View):
    stepped = Signal(object)  # the new step, so that other panels can follow it
    ended = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__(services, _NO_LESSON)
        self.lesson: Lesson | None = None
        self.position = self._generation = 0
        self.text = configured(QTextBrowser(), openLinks=False, accessibleName="The lesson's text")
        self.back = button("Back", "The step before (Alt+Left)", lambda: self.go(self.position - 1))
        self.next = button("Next", "The next step (Alt+Right)", lambda: self.go(self.position + 1), "primary")
        self.count = plain_label(wrap=False)
        for widget, keys in ((self.back, "Alt+Left"), (self.next, "Alt+Right")):
            widget.setShortcut(keys)
            widget.setEnabled(False)
        self.column.addWidget(self.text, 1)
        self.column.addLayout(row(self.back, self.count, self.next, grow=self.count))
        self.workspace.listen(Change.HISTORY, self._check_project)

    def _check_project(self) -> None:
        """A step replaces the settings and the references, which it must never do in another project."""
        if self.lesson is not None and self.workspace.generation != self._generation:
            self.lesson = None
            self.title.setText(_NO_LESSON)
            self.text.clear()
            self.count.clear()
            for widget in (self.back, self.next):
                widget.setEnabled(False)
            self.ended.emit()

    def begin(self, lesson: "Lesson") -> None:
        self.lesson = None
        self.workspace.start(Project())
        self.lesson, self.position, self._generation = lesson, 0, self.workspace.generation
        edits.add_images(self.workspace, Dataset(tuple(lesson.images)))
        self.go(0)

    def go(self, position: int) -> None:
        assert self.lesson is not None
        workspace, steps = self.workspace, self.lesson.steps
        self.position, step, had_work = position, steps[position], workspace.unsaved
        self.title.setText(self.lesson.title)
        self.text.document().setMarkdown(
            f"### {step.given.title}\n\n{step.given.text}", QTextDocument.MarkdownFeature.MarkdownNoHTML
        )
        self.count.setText(f" {position + 1} of {len(steps)}")
        self.back.setEnabled(position > 0)
        self.next.setEnabled(position < len(steps) - 1)
        project = edits.with_references(
            replace(workspace.project, references=(), settings=step.settings, operator=step.settings), step.references
        )
        workspace.commit(Step.LESSON, project, step.image)
        if not had_work and workspace.path is None:
            workspace.mark_saved(workspace.project, None)
        workspace.perturb(step.perturbation)
        workspace.show_part(step.given.part)
        workspace.light(step.given.bins)
        if step.given.pin:
            workspace.pin()
        self.services.pointer.set(pinned=step.given.pixel and step.given.pixel[::-1])
        self.stepped.emit(step.given)
