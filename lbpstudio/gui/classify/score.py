"""The one score, in a sentence that says how it was tested."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressBar

from lbpstudio.experiments.evaluate import Study
from lbpstudio.gui.classify.reading import Reading
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.theme import GAP, PAD
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import Notice, Popover, button, caption, column, configured, plain_label, row, set_tone
from lbpstudio.workspace.scoring import Scoring, score
from lbpstudio.workspace.state import Change

NO_CLASSES = "These images have no classes. Point at the class in their names, add references, or drop a model here."


class ScoreCard(LiveView):
    scored = Signal(object)  # a Scoring, or None

    def __init__(self, services: Services) -> None:
        costly = Change.MODEL | Change.IMAGES | Change.CLASSES | Change.REGIONS | Change.SPLITTER | Change.MODEL_FILE
        super().__init__(services, "Score", "Testing", Change(0), costly)
        self._source: object = None
        self._reason, self._asked = "", False
        self._popover: Popover | None = None
        self.title_line.hide()
        self.number = plain_label("–", wrap=False, role="display")
        self.summary, self.details, self.notes = plain_label(role="lead"), caption(wrap=True), Notice()
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.change = button(
            "Classes and groups…", "See how they were read, and correct it (Ctrl+G)", self._open, "link"
        )
        self.progress = configured(QProgressBar(), textVisible=False, accessibleName="Progress of the test")
        self.progress.setFixedSize(120, 5)
        self.progress.hide()
        foot = row(self.notes, self.progress, self.retry, self.change, grow=self.notes)
        words = column(self.summary, self.details, foot, spacing=2)
        self.column.addLayout(row(self.number, words, grow=words, spacing=PAD + 6))
        self.column.setContentsMargins(PAD + 4, GAP + 2, GAP, 4)
        self._ticker = QTimer(self, interval=200)
        self._ticker.timeout.connect(self._report)
        self.channel.busy_changed.connect(self._ticker.start)

    @property
    def study(self) -> Study | None:
        return self.result.study if self.result else None

    @property
    def message(self) -> str:
        return self._reason

    @property
    def reading(self) -> Reading:
        if self._popover is None:
            self._reading = Reading(self.services)
            self._popover = Popover(self, self._reading)
            self._reading.filled.connect(self._show_reading)
            self.scored.connect(self._reading.present)
            self._reading.present(self.result)
        return self._reading

    def _open(self) -> None:
        self.reading.refill()

    def _show_reading(self) -> None:
        if self._popover is not None and self.isVisible():
            self._popover.open()

    def work(self) -> Work | str:
        workspace, model_file = self.workspace, self.workspace.model_file
        if self._source != (source := (workspace.generation, model_file and id(model_file))):
            self._source = source
            self._show(None)
        if model_file is None and not any(workspace.project.classes.values()):
            return NO_CLASSES
        if self.result is None:
            self.summary.setText(f"Classifying by {model_file.path.name}…" if model_file else "Testing the recipe…")
            self.details.setText("You can look at the images meanwhile.")
        self._asked = True
        return partial(score, workspace.project, model_file.model if model_file else None)

    def _outdate(self) -> None:
        self._asked = False
        super()._outdate()

    def set_on_show(self, on_show: bool) -> None:
        """A test goes on while the user is elsewhere, and is not started again on their return."""
        if self._asked and self.channel.busy:
            self._on_show = on_show
        else:
            super().set_on_show(on_show)

    def show_empty(self, text: str, fault: bool = False, *remedies: object) -> None:
        """The card stays, since its button is what mends most faults."""
        self._reason = text
        set_tone(self.summary, "amber" if text and fault else "text")

    def _cancelled(self) -> None:
        self._show(None, "The test was cancelled.", fault=False)
        self.retry.show()

    def _report(self) -> None:
        done, due = self.channel.progress
        self.progress.setMaximum(due if done < due else 0)
        self.progress.setValue(done)
        self.progress.setVisible(self.channel.busy)
        for label in (self.number, self.summary, self.details):
            label.setEnabled(not self.channel.busy or self.result is None)
        if not self.channel.busy:
            self._ticker.stop()

    def display(self, scoring: Scoring | None) -> None:
        accuracy = scoring.accuracy if scoring else None
        self.number.setText("" if accuracy is None else "100%" if accuracy == 1 else f"{accuracy:.1%}")
        self.number.setVisible(accuracy is not None)
        self.summary.setText(scoring.sentence if scoring else self._reason)
        self.details.setText("  ·  ".join(scoring.details) if scoring else "")
        problems = first_problems(scoring.dataset.problems) if scoring else ""
        evaluation = scoring.study.evaluation if scoring and scoring.study else None
        notes = evaluation.notes if evaluation else scoring.dataset.notes if scoring else ()
        self.notes.say("\n".join(filter(None, [problems, *notes])), bool(problems))
        self._report()
        self.scored.emit(scoring)
