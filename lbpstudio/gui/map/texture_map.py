"""The texture map over the image: classes from marked examples, likeness to a region, or clusters."""

from functools import partial
from itertools import count

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QSlider

from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.drawing import RegionEditor
from lbpstudio.gui.canvas.layers import Hatching, Layer
from lbpstudio.gui.canvas.legend import ClassKey
from lbpstudio.gui.canvas.tool_bar import ToolBar
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.theme import PAD
from lbpstudio.gui.theme.palettes import heat_colors, lookup_table, swatch
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import (
    Card,
    Segmented,
    button,
    caption,
    check_box,
    configured,
    row,
    set_quietly,
    spin_box,
)
from lbpstudio.models.settings import MAX_CLUSTERS, MAX_WINDOW, MIN_WINDOW
from lbpstudio.reports.colors import color_each
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace import maps
from lbpstudio.workspace.edits import class_colors
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import area_text

CLASSES, LIKENESS, CLUSTERS = "classes", "likeness", "clusters"
_TITLES = {CLASSES: "Classes", LIKENESS: "More like this", CLUSTERS: "Clusters"}
_MODES = {
    CLASSES: "Give each place the class of the references that it looks like",
    LIKENESS: "A heat map of how much each place looks like the selected region",
    CLUSTERS: "Divide the image into a number of textures, with no references",
}
_HINTS = {
    CLASSES: "Mark an example of each texture with the tools above. Name their classes on the right.",
    LIKENESS: "Draw or select a region.",
}


def _between_nodes(values: Array) -> Array:
    """A shade for each cell, from the nodes at two opposite corners."""
    return np.asarray((values[:-1, :-1] / 2 + values[1:, 1:] / 2), np.uint8)


class TextureMap(LiveView):
    def __init__(self, services: Services) -> None:
        super().__init__(
            services, "Texture map", "Mapping textures", Change.CURRENT, Change.MODEL | Change.WINDOW, padded=False
        )
        self._hint, self._colors = "", list[str]()
        self.mode = Segmented("What to map", _TITLES)
        for name, tip in _MODES.items():
            self.mode.buttons[name].setToolTip(tip)
        self.mode.chosen.connect(self.refresh)
        self.count = spin_box(
            "How many textures to find", 2, MAX_CLUSTERS, 4, lambda _: self.refresh_soon(), suffix=" textures"
        )
        self.side = spin_box(
            "The window's side. Larger is surer, and smaller finds finer borders.",
            MIN_WINDOW,
            MAX_WINDOW,
            48,
            self.workspace.set_window,
            prefix="Window ",
            suffix=" px",
            singleStep=6,
        )
        self.opacity = configured(
            QSlider(Qt.Orientation.Horizontal),
            maximum=100,
            value=50,
            toolTip="The overlay's opacity",
            accessibleName="Opacity",
            maximumWidth=120,
        )
        self.confidence = check_box(
            "Confidence",
            "Show the winner's lead in the vote, from dark (a tie) to yellow",
            lambda: self.display(self.result),
        )
        self.export = button(
            "Export map…",
            "Save the map as a label image, and the areas as CSV beside it",
            lambda: services.exporter.texture_map(self.result),
        )
        self.canvas = Canvas("Texture map", photograph=True)
        self.overlay, self.unlike = self.canvas.add(Layer(), 1), self.canvas.add(Hatching(), 2)
        self.overlay.setOpacity(0.5)
        self.opacity.valueChanged.connect(lambda value: self.overlay.setOpacity(value / 100))
        self.editor = RegionEditor(self.canvas, self.workspace, services.tools, services.runner, self._new_label)
        self.areas = RowsModel[int](
            self,
            [
                Column(
                    "Class", lambda n: self.result.classes[n], {Role.DecorationRole: lambda n: swatch(self._colors[n])}
                ),
                Column(
                    "Share",
                    lambda n: float(self.result.texture_map.areas[n] / max(self.result.texture_map.areas.sum(), 1)),
                    style=".1%",
                ),
                Column(
                    "Area",
                    lambda n: area_text(int(self.result.texture_map.areas[n]), self.result.texture_map.pixel_size),
                ),
            ],
        )
        self.table = table_view(self.areas, "Each class's share of the area")
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.caption, self.tool_bar = caption(), ToolBar(services.tools)
        self.caption.setContentsMargins(PAD, 0, PAD, 4)
        for widget in (caption("Opacity"), self.opacity, self.tool_bar):
            self.header.addWidget(widget)
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.caption)
        self.legend = Card("Areas")  # placed by the workspace
        self.legend.header.addWidget(self.confidence)
        self.legend.controls.addLayout(row(self.side, self.count))
        self.legend.column.addWidget(self.table, 1)
        self.workspace.listen(Change.SUBJECT, lambda: self.refresh_soon() if self.mode.current == LIKENESS else None)
        self.workspace.listen(Change.CLASSES, lambda: None if self.stale else self.display(self.result))

    def _new_label(self) -> str:
        """An example that is drawn without a class starts a new class."""
        if self.services.tools.label or self.mode.current != CLASSES:
            return self.services.tools.label
        taken = class_colors(self.workspace.project)
        return next(name for name in (f"Texture {number}" for number in count(1)) if name not in taken)

    def work(self) -> Work | str:
        workspace, mode = self.workspace, self.mode.current
        entry, settings, window = workspace.current, workspace.settings, workspace.project.window
        set_quietly(self.side, window)
        self.count.setVisible(mode == CLUSTERS)
        self._hint = ""
        self.title.setText(entry.name if entry else "Texture map")
        if entry is None:
            return "Open an image to map its textures."
        if mode == CLUSTERS:
            return partial(maps.or_plain, maps.cluster_map, entry, settings, self.count.value(), window)
        if mode == LIKENESS and workspace.region is not None:
            return partial(maps.or_plain, maps.likeness_map, entry, workspace.region, settings, window)
        if mode == CLASSES and len({label for _, label in workspace.references}) > 1:
            return partial(maps.or_plain, maps.class_map, entry, settings, workspace.references, window)
        self._hint = _HINTS[mode]
        return partial(maps.plain_view, entry)

    def _offer_ways(self, unmapped: bool) -> None:
        mark = "Mark an example", partial(self.services.tools.set, tool="rectangle")
        cluster = "Find clusters", self.mode.buttons[CLUSTERS].click
        self.legend.show_empty("Each texture's share of the image goes here." if unmapped else "", False, mark, cluster)

    def figure(self) -> Figure | None:
        if not self.result:
            return None
        named = list(zip(self.result.classes, self._colors, strict=True))
        return [self.canvas, ClassKey(named, round(self.canvas.picture_area.width()))] if named else [self.canvas]

    def display(self, view: maps.TextureView | None) -> None:
        texture_map, labelled = view and view.texture_map, bool(view and view.classes)
        known = class_colors(self.workspace.project) if self.mode.current == CLASSES else {}
        self._colors = [known.get(name, color) for name, color in color_each(view.classes if view else ()).items()]
        self.areas.fill(range(len(self._colors)))
        self._offer_ways(view is not None and not texture_map)
        for widget in (self.export, self.confidence):
            widget.setEnabled(labelled)
        self.overlay.present(None)
        self.unlike.present(None)
        self.caption.setText(self._hint)
        if view is not None:
            self.notice.say(view.problem)
        if view is None:
            self.canvas.show_shades(None)
            return
        self.canvas.pixel_size = view.image.pixel_size
        self.canvas.show_shades(view.image.shades, counted=view.image.pixels.mask)
        if not texture_map:
            return
        if view.likeness is not None:
            self.overlay.present(_between_nodes(view.likeness), heat_colors(), step=texture_map.step)
            self.caption.setText("Yellow is most like the region, and dark blue least.")
            return
        if self.confidence.isChecked():
            self.overlay.present(_between_nodes(255 * texture_map.confidence), heat_colors(), step=texture_map.step)
        else:
            self.overlay.present(
                texture_map.labels if texture_map.labels.itemsize == 1 else texture_map.labels.astype(np.int8),
                lookup_table(self._colors[:255]),
            )
        if texture_map.unlike_share and self.mode.current == CLASSES:
            self.unlike.present(_between_nodes(texture_map.unlike) == 0, step=texture_map.step)
            self.caption.setText(f"Hatched: {texture_map.unlike_share:.1%} of the windows are unlike every reference.")
