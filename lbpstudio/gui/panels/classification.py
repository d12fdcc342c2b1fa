"""The class of the image on show: the ranking, the nearest references, and the classifier's settings."""

from functools import partial

from PySide6.QtWidgets import QLabel

from lbpstudio.gui.panels.base import NO_REFERENCES, LivePanel, Services, Work
from lbpstudio.gui.tables import Column, PictureStrip, Role, RowsModel, table_view
from lbpstudio.gui.widgets import Chooser, button, plain_label, plain_tip, row, set_quietly, spin_box
from lbpstudio.models.settings import DISTANCES, SCALES
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.verdicts import Explanation, Neighbor, RankedClass, explain

_SCALE_COLUMNS = {"adaptive": "Radius", "augmented": "Zoom"}


class ClassificationPanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Describing the references", Change.SUBJECT, costly=Change.MODEL)
        self.distance = Chooser("The distance between histograms", DISTANCES)
        self.distance.textActivated.connect(lambda name: self.workspace.configure(distance=name))
        self.scale = Chooser("How to cope with a change of magnification", SCALES)
        self.scale.textActivated.connect(self._choose_scale)
        self.k = spin_box("How many nearest references vote", 1, 999, 1, lambda k: self.workspace.configure(k=k))
        self.verdict = plain_label(wrap=False, bold=True)
        self.all_button = button(
            "Classify all", "Classify every open image (Ctrl+Return)", lambda: services.bring_up("Results")
        )
        self._columns = [
            Column[RankedClass]("Class", lambda ranked: ranked.label),
            Column[RankedClass]("Distance", lambda ranked: ranked.distance),
            Column[RankedClass]("Votes", lambda ranked: ranked.votes or None),
        ]
        self.classes = RowsModel(self, self._columns)
        self.ranking = table_view(self.classes, "Classes, nearest first")
        self.ranking.setMinimumHeight(44)
        roles = {
            Role.DecorationRole: lambda neighbor: services.thumbnails.icon(neighbor.reference.entry),
            Role.ToolTipRole: lambda near: plain_tip(f"{near.reference.entry.caption}\ndistance {near.distance:.4g}"),
        }
        self.nearest = RowsModel[Neighbor](self, [Column("Nearest", lambda neighbor: neighbor.reference.label, roles)])
        self.pictures = PictureStrip(self.nearest, "The nearest references. Double-click one to look at it.")
        self.pictures.activated.connect(
            lambda index: self.workspace.show(self.nearest.rows[index.row()].reference.entry)
        )
        services.thumbnails.arrived.connect(self.pictures.viewport().update)

        settings = row(self.distance, self.scale, QLabel("k"), self.k, grow=self.distance)
        settings.setStretch(1, 1)
        self.column.insertLayout(0, settings)
        self.column.addLayout(row(self.verdict, self.all_button, grow=self.verdict))
        self.column.addWidget(self.ranking, 1)
        self.column.addWidget(self.pictures)
        self.workspace.listen(Change.CLASSIFIER | Change.REFERENCES | Change.IMAGES, self._show_settings)
        self._show_settings()

    def _choose_scale(self, name: str) -> None:
        distance = self.workspace.settings.distance
        self.workspace.configure(
            scale=name, distance="hellinger" if (name, distance) == ("adaptive", "learned") else distance
        )

    def _show_settings(self) -> None:
        settings = self.workspace.settings
        self.distance.offer(DISTANCES, settings.distance)
        self.scale.offer(SCALES, settings.scale)
        set_quietly(self.k, settings.k)
        self.all_button.setEnabled(bool(self.workspace.references and self.workspace.images))

    def work(self) -> Work | str:
        workspace = self.workspace
        if not workspace.references:
            return NO_REFERENCES
        if workspace.subject is None:
            return "Open an image to classify."
        return partial(explain, workspace.subject, workspace.settings, workspace.references)

    def display(self, explanation: Explanation | None) -> None:
        title = _SCALE_COLUMNS.get(self.workspace.settings.scale)
        self.classes.columns = self._columns + ([Column(title, lambda ranked: ranked.scale)] if title else [])
        self.classes.fill(explanation.classes if explanation else [])
        self.nearest.fill(explanation.nearest if explanation else [])
        self.pictures.setVisible(explanation is not None)
        self.verdict.clear()
        if explanation is not None:
            found, notes = explanation.row, explanation.notes
            self.verdict.setText(found.predicted + " (is a reference)" * found.is_reference)
            doubts = ["Unlike every reference: this is only the least distant class."] * found.unlike + notes
            self.notice.say(" ".join(doubts[:1]) + f" And {len(doubts) - 1} more." * (len(doubts) > 1), found.unlike)
            self.notice.setToolTip(plain_tip("\n".join(doubts)))
