"""Tables of predicted classes."""

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from lbpstudio.experiments.classify import Classification, Prediction, classify
from lbpstudio.gui import theme
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.tables import Column, Role, RowsModel, sortable, table_view
from lbpstudio.gui.views.base import NO_REFERENCES, LiveView, Services, View, Work
from lbpstudio.gui.widgets import button, plain_label, plain_tip
from lbpstudio.project.words import counted
from lbpstudio.workspace.scoring import Scoring
from lbpstudio.workspace.state import Change


def _remark(row: Prediction) -> str:
    if row.error:
        return "Could not be used"
    known = (
        "Same as a reference" if row.is_reference else f"Is {row.label}" if row.label not in ("", row.predicted) else ""
    )
    return ". ".join(filter(None, [known, "Unlike every reference" if row.unlike else "", row.note.capitalize()]))


def _color(row: Prediction) -> QColor | None:
    if row.error or row.label not in ("", row.predicted):
        return QColor(theme.colors().danger)
    return QColor(theme.colors().amber) if row.unlike else None


def _tip(row: Prediction) -> str:
    return plain_tip(row.error or f"{row.entry.caption}\nNearest: {row.nearest}, at a distance of {row.distance:.3g}")


def _add_table(view: View) -> tuple[RowsModel[Prediction], QTableView]:
    roles = {Role.ToolTipRole: _tip, Role.ForegroundRole: _color}
    pictured = {**roles, Role.DecorationRole: lambda row: view.services.thumbnails.icon(row.entry)}
    model = RowsModel[Prediction](
        view,
        [
            Column("Image", lambda row: row.entry.caption, pictured),
            Column("Called", lambda row: row.predicted, roles),
            Column("Probability", lambda row: row.probability, roles, style=".0%"),
            Column("Remark", _remark, roles),
        ],
    )

    def show(index: QModelIndex) -> None:
        if index.isValid():
            view.workspace.show(model.rows[index.row()].entry)

    table = sortable(table_view(model, "Predicted classes"))
    header = table.horizontalHeader()
    for position, letters in ((1, 22), (2, 16)):
        header.setSectionResizeMode(position, header.ResizeMode.Interactive)
        header.resizeSection(position, letters * view.fontMetrics().averageCharWidth())
    table.selectionModel().currentRowChanged.connect(show)
    view.services.thumbnails.arrived.connect(table.viewport().update)
    view.header.addWidget(button("Export…", "Save every image's class as CSV", view.services.exporter.results, "link"))
    view.column.addWidget(table, 1)
    return model, table


class NewImages(View):
    """Those without a class or, for a model from a file, all."""

    def __init__(self, services: Services) -> None:
        super().__init__(services, "New images")
        self.model, self.table = _add_table(self)

    def present(self, scoring: Scoring | None) -> None:
        rows = scoring.classification.predictions if scoring and scoring.classification else []
        self.model.fill(rows := [row for row in rows if self.workspace.model_file or not row.label])
        unlike = sum(row.unlike for row in rows)
        self.notice.say(f"{counted(len(rows), 'image')}, {unlike:,} unlike every reference" if rows else "", False)
        opener = self.services.opener
        text = "Drop images of unknown class here, and each gets the class that it looks most like."
        self.show_empty(
            "" if rows else text,
            False,
            ("Open a folder…", opener.ask_for_folder),
            ("Open images…", opener.ask_for_files),
        )


class ResultsPanel(LiveView):
    """Every open image against the references, for a lesson."""

    def __init__(self, services: Services) -> None:
        costly = Change.MODEL | Change.IMAGES | Change.REGIONS | Change.CLASSES | Change.SPLITTER
        super().__init__(services, "Results", "Classifying", Change(0), costly)
        self.summary = plain_label()
        self.column.addWidget(self.summary)
        self.model, self.table = _add_table(self)

    def work(self) -> Work | str:
        project = self.workspace.project
        if not project.references:
            return NO_REFERENCES
        if not project.images:
            return "Open images to classify."
        return lambda: classify(project.dataset(), project.settings)

    def display(self, result: Classification | None) -> None:
        self.model.fill(result.predictions if result else [])
        self.summary.setText(result.summary if result else "")
        if result is not None:
            self.notice.say(first_problems(result.dataset.problems))
