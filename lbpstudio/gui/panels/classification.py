"""The class of the image on show: the ranking, the nearest references, and the classifier's settings."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import QLabel, QListView, QSpinBox

from lbpstudio.classify.settings import DISTANCES
from lbpstudio.gui.panels.base import LivePanel, Services, Work
from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.widgets import Chooser, button, configured, plain_label, plain_tip, row
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.verdicts import Explanation, Neighbor, RankedClass, explain

MODEL_CHANGES = Change.DESCRIPTOR | Change.CLASSIFIER | Change.REFERENCES
NO_REFERENCES = "To classify, add references: filter or select images in the list and press “As references…”."


class ClassificationPanel(LivePanel):
    classify_all = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Describing the references", MODEL_CHANGES | Change.CURRENT, delay_ms=80)
        self.distance = Chooser("The distance between histograms", DISTANCES)
        self.distance.textActivated.connect(lambda name: self.workspace.configure(distance=name))
        self.k = configured(
            QSpinBox(), minimum=1, maximum=999, keyboardTracking=False, toolTip="How many nearest references vote"
        )
        self.k.valueChanged.connect(lambda k: self.workspace.configure(k=k))
        self.verdict = plain_label(wrap=False)
        self.verdict.setStyleSheet("QLabel { font-weight: bold }")
        self.all_button = button("Classify all", "Classify every open image (Ctrl+Return)", self.classify_all.emit)
        self.classes = RowsModel[RankedClass](
            self,
            [
                Column("Class", lambda ranked: ranked.label),
                Column("Distance", lambda ranked: ranked.distance),
                Column("Votes", lambda ranked: ranked.votes or None),
            ],
        )
        self.ranking = table_view(self.classes, "Classes, nearest first")
        self.ranking.setMinimumHeight(60)
        roles = {
            Role.DecorationRole: lambda neighbor: services.thumbnails.icon(neighbor.reference.entry),
            Role.ToolTipRole: lambda near: plain_tip(f"{near.reference.entry.name}\ndistance {near.distance:.4g}"),
        }
        self.nearest = RowsModel[Neighbor](self, [Column("Nearest", lambda neighbor: neighbor.reference.label, roles)])
        self.pictures = configured(QListView(), iconSize=QSize(52, 52), accessibleName="Nearest references")
        self.pictures.setModel(self.nearest)
        self.pictures.setViewMode(QListView.ViewMode.IconMode)
        self.pictures.setMovement(QListView.Movement.Static)
        self.pictures.setResizeMode(QListView.ResizeMode.Adjust)
        self.pictures.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pictures.setGridSize(QSize(64, 60 + self.fontMetrics().height()))
        self.pictures.setFixedHeight(self.pictures.gridSize().height() + 2)
        self.pictures.setToolTip("The nearest references. Double-click one to look at it.")
        self.pictures.activated.connect(
            lambda index: self.workspace.show(self.nearest.rows[index.row()].reference.entry)
        )
        services.thumbnails.arrived.connect(self.pictures.viewport().update)

        self.column.insertLayout(0, row(QLabel("Distance"), self.distance, QLabel("k"), self.k, grow=self.distance))
        self.column.addLayout(row(self.verdict, self.all_button, grow=self.verdict))
        self.column.addWidget(self.ranking, 1)
        self.column.addWidget(self.pictures)
        self.workspace.listen(Change.CLASSIFIER | Change.REFERENCES | Change.IMAGES, self._show_settings)
        self._show_settings()

    def _show_settings(self) -> None:
        settings = self.workspace.settings
        self.distance.offer(DISTANCES, settings.distance)
        with QSignalBlocker(self.k):
            self.k.setValue(settings.k)
        self.all_button.setEnabled(bool(self.workspace.references and self.workspace.images))

    def work(self) -> Work | str:
        workspace = self.workspace
        if not workspace.references:
            return NO_REFERENCES
        if workspace.current is None:
            return "Open an image to classify."
        return partial(explain, workspace.current, workspace.settings, workspace.references)

    def display(self, explanation: Explanation | None) -> None:
        self.classes.fill(explanation.classes if explanation else [])
        self.nearest.fill(explanation.nearest if explanation else [])
        self.verdict.clear()
        if explanation is not None:
            self.verdict.setText(explanation.classes[0].label + " (is a reference)" * explanation.is_reference)
