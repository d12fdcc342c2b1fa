"""The reference set, by class."""

from collections import Counter

from PySide6.QtGui import QDragEnterEvent, QDropEvent

from lbpstudio.gui.opening import local_paths
from lbpstudio.gui.tables import Column, Role, RowsModel, list_view
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import action, button, plain_label, plain_tip, row
from lbpstudio.models.labels import class_order
from lbpstudio.project.entries import LabelledImage
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change


class ReferencesPanel(View):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "References")
        self.setAcceptDrops(True)
        self._sizes: Counter[str] = Counter()
        roles = {
            Role.DecorationRole: lambda reference: services.thumbnails.icon(reference.entry),
            Role.ToolTipRole: lambda reference: plain_tip(f"{reference.label}: {self._sizes[reference.label]} in all"),
        }
        self.model = RowsModel[LabelledImage](
            self, [Column("Reference", lambda r: f"{r.label}\n{r.entry.caption}", roles)]
        )
        self.list = list_view(self.model, "References", 32)
        self.list.pressed.connect(lambda index: self.workspace.show(self.model.rows[index.row()].entry))
        self.list.activated.connect(lambda index: self.workspace.show(self.model.rows[index.row()].entry))
        action(self.list, "Set classes…", lambda: services.opener.correct_classes(self._chosen()), "F2", local=True)
        action(self.list, "Remove", self._remove, "Del", local=True)
        self.summary = plain_label(wrap=False)
        add = button(
            "Add folder…", "Class folders, or files named after their class", services.opener.ask_for_references
        )
        self.remove_button = button(
            "Clear", "Remove the selected references, or all. No file is deleted.", self._remove
        )

        self.column.addWidget(self.list, 1)
        self.column.addWidget(self.summary)
        self.column.addLayout(row(add, self.remove_button))
        self.list.selectionModel().selectionChanged.connect(self._name_button)
        self.workspace.listen(Change.REFERENCES, self._fill)
        services.thumbnails.arrived.connect(self.list.viewport().update)
        self._fill()

    def _chosen(self) -> list[LabelledImage]:
        return [self.model.rows[index.row()] for index in self.list.selectedIndexes()] or self.model.rows

    def _remove(self) -> None:
        edits.remove_references(self.workspace, [entry for entry, _ in self._chosen()])

    def _name_button(self) -> None:
        self.remove_button.setText("Remove" if self.list.selectionModel().hasSelection() else "Clear")

    def _fill(self) -> None:
        references = self.workspace.references
        self._sizes = Counter(label for _, label in references)
        order = {label: position for position, label in enumerate(sorted(self._sizes, key=class_order))}
        self.model.fill(sorted(references, key=lambda reference: order[reference.label]))
        self.summary.setText(f"{len(references):,} in {len(order):,} class{'' if len(order) == 1 else 'es'}")
        self.notice.say("" if references else "Drop a folder here.", False)
        self.remove_button.setEnabled(bool(references))
        self._name_button()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(local_paths(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        self.services.opener.open_references(local_paths(event.mimeData()))
