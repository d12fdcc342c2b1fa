"""The answer of a comparison in a sentence, and what cannot be concluded."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication

from lbpstudio.experiments.compare import Comparison
from lbpstudio.gui.measure.base import DATA, follow_choices
from lbpstudio.gui.measure.design import DesignCard
from lbpstudio.gui.measure.marks import Interval
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.theme import GAP, PAD
from lbpstudio.gui.views.base import WORKING, LiveView, Services, Work
from lbpstudio.gui.widgets import Notice, button, caption, column, plain_label, row
from lbpstudio.gui.widgets.notices import Remedy
from lbpstudio.reports.findings import p_text
from lbpstudio.reports.report import write_folder, write_page
from lbpstudio.workspace.conditions import design_of
from lbpstudio.workspace.differences import Outcome, findings_of, is_regression, outcome_of, remarks_of
from lbpstudio.workspace.measurements import has_masks
from lbpstudio.workspace.state import Change

NO_CONDITIONS = (
    "To see whether your specimens differ, say which condition each image belongs to: with a column of a class list, "
    "or with a part of the file names or folders."
)
TOO_FEW = "A comparison takes at least two conditions. Tick another, or say where the conditions are to be read."


class Answer(LiveView):
    answered = Signal()

    def __init__(self, services: Services, design: DesignCard) -> None:
        super().__init__(services, "Answer", "Comparing", Change(0), DATA)
        follow_choices(self, "compared", "objects", "by", "specimen", "kind", "left_out", "paired", "imaged_alike")
        self._design = design
        self.title_line.hide()
        self.number, self.effect = plain_label(wrap=False, role="heading"), Interval()
        self.number.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.sentence, self.details, self.notes = plain_label(role="lead"), caption(wrap=True), Notice()
        self.caveats = plain_label(role="small", tone="amber")
        for label in (self.sentence, self.details, self.caveats):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.name_them = button("Name the specimens…", "Point at them in the names", design.point_at_names, "link")
        foot = row(self.name_them, self.notes, None, self.retry)
        foot.setStretchFactor(self.notes, 100)
        words = column(self.sentence, self.details, self.caveats, foot, spacing=3)
        self.column.addLayout(
            row(column(None, self.number, self.effect, None, spacing=4), words, grow=words, spacing=PAD + 6)
        )
        self.column.setContentsMargins(PAD + 4, GAP + 2, PAD, GAP)

    def work(self) -> Work | str:
        project = self.workspace.project
        if (design := design_of(project)).variable is None:
            return NO_CONDITIONS
        if not is_regression(project, design) and len(set(design.conditions) - set(project.measuring.left_out)) < 2:
            return TOO_FEW
        if self.result is None:
            self.show_empty(WORKING)
        return partial(outcome_of, project, design, self.workspace.path)

    def _mark(self, stale: bool) -> None:
        super()._mark(stale)
        for widget in (self.number, self.sentence, self.details, self.caveats):
            widget.setEnabled(not stale)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """A splitter does not ask wrapped text for its height."""
        self.column.activate()
        self.setMinimumHeight(max(self.column.totalHeightForWidth(self.width()), 0) if self.result else 0)

    def _cancelled(self) -> None:
        self._show(None, "The comparison was cancelled.", fault=False)
        self.show_empty(self.message, False, ("Compare again", self.refresh))

    def remedies(self, message: str) -> list[Remedy]:
        if not message:
            return []
        project, change = self.workspace.project, self.workspace.set_measuring
        chosen, is_refused = project.measuring, message not in (NO_CONDITIONS, TOO_FEW)
        offers: list[tuple[object, Remedy]] = [
            (chosen.left_out, ("Compare all conditions", partial(change, left_out=()))),
            (
                is_refused and is_regression(project, design_of(project)),
                ("Compare as conditions", partial(change, kind="categories")),
            ),
            (is_refused and chosen.compared, ("Compare the usual features", partial(change, compared=None))),
            (
                is_refused and has_masks(project) and chosen.objects != "image",
                ("Compare whole images", partial(change, objects="image")),
            ),
            (True, ("Point at the names…", self._design.point_at_names)),
            (True, ("Open a class list…", self.services.opener.ask_for_list)),
        ]
        return [remedy for applies, remedy in offers if applies][:3]

    def display(self, outcome: Outcome | None) -> None:
        is_comparison = isinstance(outcome, Comparison)
        differently = is_comparison and outcome is not None and outcome.described.ways
        self._design.alike.setVisible(bool(differently or self.workspace.project.measuring.imaged_alike))
        if outcome is not None:
            if isinstance(outcome, Comparison):
                self.number.setText("No test" if outcome.p_value is None else p_text(outcome.p_value))
            else:
                self.number.setText(f"R² = {outcome.r_squared:.2f}")
            self.effect.present(outcome.effect if isinstance(outcome, Comparison) else None)
            self.sentence.setText(outcome.sentences[0])
            self.details.setText(findings_of(outcome))
            self.caveats.setText(" ".join(outcome.caveats))
            self.caveats.setVisible(bool(outcome.caveats))
            self.name_them.setVisible(bool(outcome.described.unit))
            problems = outcome.dataset.problems
            notes = remarks_of(outcome)
            self.notes.say("\n".join(filter(None, [first_problems(problems), *notes])), bool(problems))
            self.notes.setVisible(bool(self.notes.text()))
        self._fit()
        self.answered.emit()

    def copy_methods(self) -> None:
        QApplication.clipboard().setText(self.result.methods)
        self.services.exporter.say("The paragraph of methods is on the clipboard.", False)

    def export(self) -> None:
        outcome: Outcome = self.result

        def write(path: Path) -> None:
            write_page(path, write_folder(path.with_name(f"{path.name}.files"), outcome.report, outcome.dataset.files))

        title = "Save the report; its tables and figures go in a folder beside it"
        self.services.exporter.save(title, "comparison", {".html": "Web page"}, write)
