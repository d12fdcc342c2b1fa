"""Looking for a better recipe, on request."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from PySide6.QtWidgets import QWidget

from lbpstudio.experiments.improve import Improvement, improve
from lbpstudio.gui.classify.sweep import Search, SweepPanel
from lbpstudio.gui.jobs import describe_error
from lbpstudio.gui.tables import Column, RowsModel, table_view
from lbpstudio.gui.views.base import Services, Work
from lbpstudio.gui.widgets import Segmented, column, plain_label, row
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change


class ImprovePanel(Search):
    invitation = (
        "Press Run to try other recipes, channels and rules. A change is offered only if it is reliably better."
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Other recipes", "Trying other recipes")
        self.summary = plain_label(role="lead")
        columns: list[Column[Sequence[Any]]] = [
            Column("Recipe", itemgetter(0)),
            Column("Accuracy in folds", itemgetter(1), style=".1%"),
        ]
        self.model = RowsModel[Sequence[Any]](self, columns)
        self.column.addWidget(self.summary)
        self.column.addWidget(table_view(self.model, "The recipes that were tried"), 1)
        self.workspace.listen(Change.DESCRIPTOR | Change.CLASSIFIER, self.forget)

    def search(self) -> Work | str:
        project = self.workspace.project
        return lambda: improve(
            project.dataset(), project.settings, max(3, project.splitter.folds), project.splitter.seed
        )

    def _failed(self, error: Exception) -> None:
        scope = "This looks only at the references, so that the test images stay unseen. "
        self._show(None, (scope if self.workspace.references else "") + describe_error(error))

    def display(self, result: Improvement | None) -> None:
        super().display(result)
        self.model.fill(list(result.table.rows) if result else [])
        self.summary.setText(result.summary if result else "")
        self.adopt.setVisible(result is not None and result.better is not None)
        if result is not None and result.dataset.references and not result.dataset.problems:
            self.notice.say("Among the references only, so that the test images stay unseen.", False)

    def use(self) -> None:
        better = self.result.better
        edits.adopt_recipe(self.workspace, better.settings, better.preparation)
        self.show_empty(f"Adopted: {better.name}. Undo brings the earlier recipe back.")


class ImproveTab(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self.improve, self.sweep = ImprovePanel(services), SweepPanel(services)
        self.switch = Segmented("How to search", {"improve": "Automatic", "sweep": "Sweep, for experts"})
        self.switch.chosen.connect(self.open)
        self.setLayout(layout := column(row(self.switch, None)))
        for panel in (self.improve, self.sweep):
            layout.addWidget(panel, 1)
        self.open("improve")

    def open(self, name: str) -> None:
        self.switch.select(name)
        self.improve.setVisible(name == "improve")
        self.sweep.setVisible(name == "sweep")
