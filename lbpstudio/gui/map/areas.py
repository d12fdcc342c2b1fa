"""What the map measures: areas, objects, and its agreement with a label image."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView

from lbpstudio.gui.map.label_names import ask_for_label_image, ask_for_names
from lbpstudio.gui.map.texture_map import CLASSES, CLUSTERS, LIKENESS, TextureMap
from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.theme.palettes import swatch
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import Chooser, Segmented, button, caption, row, set_quietly, spin_box
from lbpstudio.gui.widgets.notices import Remedy
from lbpstudio.images.regions import Region
from lbpstudio.models.agreement import UnnamedLabel
from lbpstudio.project.entries import Entry
from lbpstudio.workspace import map_measures, painting
from lbpstudio.workspace.map_measures import AREAS, OBJECTS, SCORE, Line, Measures
from lbpstudio.workspace.state import Change

_WHOLE, _DRAW = "whole", "draw"
_NO_TRUTH = "Score the map against a label image, in which each value marks a class."
_UNNAMED = "This image has a label image. Say which class each of its values is, and the map is scored against it."
_NO_MAP = {
    CLASSES: "Paint two classes, and the area of each appears here.",
    LIKENESS: "Mark a piece of the image with the tools above it. The places that look like it turn yellow.",
    CLUSTERS: "The area of each texture appears here.",
}


class Areas(LiveView):
    labels_wanted = Signal()

    def __init__(self, services: Services, texture_map: TextureMap, with_controls: bool = True) -> None:
        super().__init__(services, "Areas", "", Change.REGIONS | Change.LABEL_NAMES)
        self._map, self._within, self._is_drawing = texture_map, _WHOLE, False
        self._is_in_workspace = with_controls
        self.within = Chooser("Where to measure", quiet=True)
        self.within.chosen.connect(self._measure_within)
        self.kind = Segmented("What to measure", {AREAS: "Areas", OBJECTS: "Objects", SCORE: "Score"})
        self.kind.chosen.connect(self.refresh)
        self.model = RowsModel[Line](self, [])
        self.table = table_view(self.model, "The measurements of each class")
        self.summary = caption(wrap=True)
        self.truth = button("Label image…", "Choose the label image, or name its labels", self._ask_for_truth, "link")
        self.smallest = spin_box(
            "Smaller pieces of the map join their surroundings",
            0,
            10**7,
            0,
            self.workspace.set_smallest,
            suffix=" px",
            singleStep=50,
            specialValueText="keep all",
        )
        self.column.addWidget(self.table, 1)
        self.column.addWidget(self.summary)
        self.column.addLayout(row(self.truth, None))
        if with_controls:
            self.header.addWidget(self.within)
            self.controls.addWidget(self.kind)
            self.column.addLayout(row(caption("Remove specks under"), self.smallest, grow=self.smallest))
        texture_map.mapped.connect(self.refresh)

    @property
    def _candidates(self) -> dict[str, Entry]:
        """A region with no class teaches nothing, so it can be measured within."""
        regions = self.workspace.regions_on_show
        return {str(region.region): region for region in regions if not self.workspace.class_of(region)}

    @property
    def region(self) -> Region | None:
        entry = self._candidates.get(self._within)
        return entry.sample.mask if entry and isinstance(entry.sample.mask, Region) else None

    def _measure_within(self, choice: str) -> None:
        self._is_drawing = choice == _DRAW
        if self._is_drawing:
            self.workspace.show(self.workspace.current)
            self._map.tools.set(tool="rectangle", label="")
            self._map.caption.setText("Drag a rectangle, or draw with another tool, around what is to be measured.")
        else:
            self._within = choice
        self.refresh()

    def work(self) -> Work | str:
        view, candidates, selected = self._map.result, self._candidates, self.workspace.region
        if self._is_drawing and selected is not None and str(selected.region) in candidates:
            self._within, self._is_drawing = str(selected.region), False
        titles = {_WHOLE: "Whole image", **{key: f"Within {entry.title}" for key, entry in candidates.items()}}
        chosen = _DRAW if self._is_drawing else self._within if self._within in titles else _WHOLE
        self.within.offer(dict.fromkeys([*titles, _DRAW], ""), chosen, titles | {_DRAW: "Draw a region…"})
        set_quietly(self.smallest, self.workspace.project.smallest)
        is_mapped = view is not None and view.texture_map is not None
        for widget in (self.within, self.kind):
            widget.setEnabled(is_mapped)
        self.truth.setVisible(self.kind.current == SCORE)
        if not is_mapped:
            return _NO_MAP[self._map.mode]
        if self.kind.current == SCORE and self._map.mode == CLUSTERS:
            return "Clusters have no names, so they are not scored against labels."
        if self.kind.current == SCORE and view.image.entry.paired_mask is None:
            return _NO_TRUTH
        return partial(map_measures.measure, self.kind.current, view, self.region, self.workspace.project)

    def _failed(self, error: Exception) -> None:
        if isinstance(error, UnnamedLabel):
            self._show(None, _UNNAMED, fault=False)
        else:
            super()._failed(error)

    def remedies(self, message: str) -> list[Remedy]:
        view = self._map.result
        if message == _NO_MAP[CLASSES] and self._is_in_workspace:
            return [("Learn from label images…", self.labels_wanted.emit)]
        if message == _UNNAMED:
            return [
                ("Name the labels…", partial(ask_for_names, self, self.services, view, view.image.entry.paired_mask))
            ]
        is_scoring = self.kind.current == SCORE and self.kind.isEnabled() and self._map.mode == CLASSES
        return [("Choose a label image…", self._ask_for_truth)] if message and is_scoring else []

    def _ask_for_truth(self) -> None:
        ask_for_label_image(self, self.services, self._map.result)

    def display(self, measures: Measures | None) -> None:
        if measures is None:
            self.model.fill([])
            return
        colors = dict(zip(self._map.result.classes, self._map.colors, strict=True)) if self._map.result else {}
        dot = {Role.DecorationRole: lambda line: swatch(colors.get(line.label, "transparent"))}
        self.model.columns = [
            Column(title, partial(_cell, position), {} if position else dot)
            for position, title in enumerate(measures.header)
        ]
        listed = painting.classes_to_paint(self.workspace.project) if self._map.mode == CLASSES else {}
        places = {name: place for place, name in enumerate(listed)} if colors.keys() <= listed.keys() else {}
        self.model.fill(sorted(measures.lines, key=lambda line: places.get(line.label, len(places))))
        for position in range(1, len(measures.header)):
            self.table.horizontalHeader().setSectionResizeMode(position, QHeaderView.ResizeMode.ResizeToContents)
        self.summary.setText(measures.summary)


def _cell(position: int, line: Line) -> str:
    return line.cells[position]
