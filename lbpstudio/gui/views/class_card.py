"""The class of the image on show: the ranking and the nearest references."""

from functools import partial
from typing import Any

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPainterPath, Qt
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from lbpstudio.gui import names, theme
from lbpstudio.gui.tables import Column, Index, Role, RowsModel, table_view
from lbpstudio.gui.theme import GAP
from lbpstudio.gui.views.base import NO_REFERENCES, LiveView, Services, View, Work
from lbpstudio.gui.views.images import ThumbnailList
from lbpstudio.gui.widgets import (
    Chooser,
    Notice,
    labelled,
    plain_label,
    row,
    set_quietly,
    spin_box,
)
from lbpstudio.models.settings import DISTANCES, SCALES
from lbpstudio.project.entries import Entry
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.verdicts import Explanation, RankedClass, explain

_SOURCES = {"operator": "By the operator on show", "recipe": "By Classify's recipe"}


class _Bar(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        width = max(3, option.rect.width() * float(index.data(Role.UserRole)))
        area = QRectF(option.rect.left(), option.rect.center().y() - 3, width, 7)
        path = QPainterPath()
        path.addRoundedRect(area, 3, 3)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(path, QColor(theme.colors().disabled if index.row() else theme.colors().accent))


class ClassCard(LiveView):
    def __init__(self, services: Services) -> None:
        costly = Change.MODEL | Change.OPERATOR | Change.MATCHING
        super().__init__(services, "Class", "Describing the references", Change.SUBJECT, costly)
        self.source = Chooser("Which settings decide the class", _SOURCES, _SOURCES, quiet=True)
        self.source.chosen.connect(lambda name: self.workspace.classify_by_recipe(name == "recipe"))
        self.header.addWidget(self.source)
        self.verdict, self.remark = plain_label(wrap=False, role="heading"), Notice(at_right=True)
        tip = {Role.ToolTipRole: lambda ranked: f"Distance {ranked.distance:.4g}. Votes: {ranked.votes}."}
        self._columns = [
            Column[RankedClass]("Class", lambda ranked: ranked.label, tip),
            Column[RankedClass]("Bar", lambda _: None, {Role.UserRole: lambda ranked: ranked.probability, **tip}),
            Column[RankedClass]("Probability", lambda ranked: names.of_probability(ranked.probability), tip),
        ]
        self.classes = RowsModel(self, self._columns)
        self.ranking = table_view(self.classes, "Classes and their probabilities, likeliest first")
        self.ranking.horizontalHeader().hide()
        self.ranking.setItemDelegateForColumn(1, _Bar(self))
        self.ranking.setMinimumHeight(40)
        self.ranking.verticalHeader().setMaximumSectionSize(self.fontMetrics().height() + 4)
        self.nearest = RowsModel[Entry](self, [Column("Nearest", lambda entry: entry.caption)])
        self.pictures = ThumbnailList(services, self.nearest, "The nearest references", 44, captions=False)
        self.pictures.setWrapping(False)
        self.pictures.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pictures.setFixedHeight(self.pictures.gridSize().height())
        self.pictures.activated.connect(lambda index: self.workspace.show(self.nearest.rows[index.row()]))
        self.column.addLayout(row(self.verdict, self.remark, grow=self.remark))
        self.column.addWidget(self.ranking, 1)
        self.column.addWidget(self.pictures)

    def work(self) -> Work | str:
        workspace = self.workspace
        titles = {
            "operator": f"Operator: {names.of_recipe(workspace.operator)}",
            "recipe": f"Classify: {names.of_recipe(workspace.settings)}",
        }
        self.source.offer(_SOURCES, "recipe" if workspace.class_by_recipe else "operator", titles)
        if not workspace.references:
            return NO_REFERENCES
        if workspace.subject is None:
            return "Open an image to classify."
        return partial(explain, workspace.subject, workspace.class_settings, workspace.references)

    def display(self, explanation: Explanation | None) -> None:
        prefix = {"adaptive": "R ", "augmented": "zoom "}.get(self.workspace.class_settings.scale)
        self.classes.columns = self._columns + (
            [Column("Scale", lambda ranked: prefix + ranked.scale)] if prefix else []
        )
        self.classes.fill(explanation.classes if explanation else [])
        self.nearest.fill([near.reference.entry for near in explanation.nearest] if explanation else [])
        self.verdict.setText(explanation.row.predicted if explanation else "")
        if explanation is not None:
            unlike = ["Unlike every reference: this is only the likeliest class."] if explanation.row.unlike else []
            entry = explanation.row.entry
            disturbed = ["As disturbed."] if entry.sample.perturbation else []
            scope = f"for {entry.title}" if entry.region else "for the whole image"
            usual = "is a reference" if explanation.row.is_reference else scope
            self.remark.say("\n".join([*disturbed, *unlike, *explanation.notes]) or usual, bool(unlike or disturbed))


class Matching(View):
    """How an image is matched with the references by Explore's operator."""

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Matching")
        self.distance = Chooser("The distance between histograms", DISTANCES, names.DISTANCE)
        self.distance.chosen.connect(lambda name: self._configure(distance=name))
        self.scale = Chooser("How to cope with a change of magnification", SCALES, names.SCALE)
        self.scale.chosen.connect(self._choose_scale)
        self.k = spin_box("How many nearest references vote", 1, 999, 1, lambda k: self._configure(k=k))
        for text, control in (
            ("Distance", self.distance),
            ("Magnification", self.scale),
            ("References that vote, k", self.k),
        ):
            self.column.addLayout(labelled(text, control))
        self.column.setSpacing(GAP)
        self.column.addStretch()
        self.workspace.listen(Change.MATCHING, self._display)
        self._display()

    def _configure(self, **changes: Any) -> None:
        try:
            self.workspace.configure_operator(**changes)
            self.notice.say("")
        except ValueError as error:
            self._display()
            self.notice.say(str(error))

    def _choose_scale(self, name: str) -> None:
        distance = self.workspace.operator.distance
        self._configure(scale=name, distance="hellinger" if (name, distance) == ("adaptive", "learned") else distance)

    def _display(self) -> None:
        self.distance.select(self.workspace.operator.distance)
        self.scale.select(self.workspace.operator.scale)
        set_quietly(self.k, self.workspace.operator.k)
