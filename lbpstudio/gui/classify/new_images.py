"""The table of new images, with the classes that they were given."""

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QColor

from lbpstudio.experiments.classify import Prediction
from lbpstudio.gui import theme
from lbpstudio.gui.names import of_probability
from lbpstudio.gui.tables import Column, Role, RowsModel, sortable, table_view
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import button, plain_tip
from lbpstudio.project.words import counted
from lbpstudio.workspace.scoring import Scoring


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


class NewImages(View):
    """Those without a class or, for a model from a file, all."""

    def __init__(self, services: Services) -> None:
        super().__init__(services, "New images")
        roles = {Role.ToolTipRole: _tip, Role.ForegroundRole: _color}
        pictured = {**roles, Role.DecorationRole: lambda row: self.services.thumbnails.icon(row.entry)}
        self.model = model = RowsModel[Prediction](
            self,
            [
                Column("Image", lambda row: row.entry.caption, pictured),
                Column("Called", lambda row: row.predicted, roles),
                Column("Probability", lambda row: row.probability, roles, style=of_probability),
                Column("Remark", _remark, roles),
            ],
        )

        def show(index: QModelIndex) -> None:
            if index.isValid():
                self.workspace.show(model.rows[index.row()].entry)

        self.table = table = sortable(table_view(model, "Predicted classes"))
        header = table.horizontalHeader()
        for position, letters in ((1, 22), (2, 16)):
            header.setSectionResizeMode(position, header.ResizeMode.Interactive)
            header.resizeSection(position, letters * self.fontMetrics().averageCharWidth())
        table.selectionModel().currentRowChanged.connect(show)
        self.services.thumbnails.arrived.connect(table.viewport().update)
        self.header.addWidget(
            button("Export…", "Save every image's class as CSV", self.services.exporter.results, "link")
        )
        self.column.addWidget(table, 1)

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
