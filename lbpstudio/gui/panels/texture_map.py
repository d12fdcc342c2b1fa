"""The texture map over the image: classes from marked examples, likeness to a region, or clusters."""

from functools import partial
from itertools import count, cycle

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QLabel, QSlider

from lbpstudio.gui.canvas import Canvas
from lbpstudio.gui.colors import heat_colors, lookup_table, swatch
from lbpstudio.gui.drawing import RegionEditor
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.layers import Hatching, Layer
from lbpstudio.gui.legend import ClassKey
from lbpstudio.gui.panels.base import LivePanel, Services, Work
from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.widgets import Chooser, button, check_box, configured, plain_label, row, set_quietly, spin_box
from lbpstudio.models.settings import MAX_CLUSTERS, MAX_WINDOW, MIN_WINDOW
from lbpstudio.reports.charts import SERIES
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace import maps
from lbpstudio.workspace.edits import class_colors
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import area_text

CLASSES, LIKENESS, CLUSTERS = "Classes", "More like this", "Clusters"
_MODES = {
    CLASSES: "Give each place the class of the references that it looks like",
    LIKENESS: "A heat map of how much each place looks like the selected region",
    CLUSTERS: "Divide the image into a number of textures, with no references",
}
_HINTS = {
    CLASSES: "Mark an example of each texture with the tools above. The Regions panel names their classes.",
    LIKENESS: "Draw or select a region.",
}


def _between_nodes(values: Array) -> Array:
    """A shade for each cell, from the nodes at two opposite corners."""
    return np.asarray((values[:-1, :-1] / 2 + values[1:, 1:] / 2), np.uint8)


class TextureMapPanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Mapping textures", Change.CURRENT, costly=Change.MODEL | Change.WINDOW)
        self._hint, self._colors = "", list[str]()
        self.mode = Chooser("What to map", _MODES)
        self.mode.setMinimumContentsLength(11)
        self.mode.activated.connect(self.refresh)
        self.count = spin_box("How many textures to find", 2, MAX_CLUSTERS, 4, lambda _: self.refresh_soon())
        self.side = spin_box(
            "The window's side. Larger is surer, and smaller finds finer borders.",
            MIN_WINDOW,
            MAX_WINDOW,
            48,
            self.workspace.set_window,
            prefix="window ",
            singleStep=6,
        )
        self.opacity = configured(
            QSlider(Qt.Orientation.Horizontal), maximum=100, value=50, toolTip="The overlay's opacity"
        )
        self.confidence = check_box(
            "Confidence",
            "Show the winner's lead in the vote, from dark (a tie) to yellow",
            lambda: self.display(self.result),
        )
        self.export = button(
            "Export…",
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
        self.caption = plain_label(wrap=False)
        self.column.insertLayout(
            0,
            row(
                self.mode,
                self.count,
                self.side,
                QLabel("Opacity"),
                self.opacity,
                self.confidence,
                self.export,
                grow=self.opacity,
            ),
        )
        below = row(self.canvas, self.table)
        below.setStretch(0, 5)
        below.setStretch(1, 2)
        self.column.addLayout(below, 1)
        self.key = ClassKey()
        self.column.addWidget(self.key)
        self.column.addWidget(self.caption)
        self.column.addWidget(self.notice)  # below the image, which must not move while it is drawn on
        self.workspace.listen(
            Change.SUBJECT, lambda: self.refresh_soon() if self.mode.currentText() == LIKENESS else None
        )
        self.workspace.listen(Change.CLASSES, lambda: None if self.stale else self.display(self.result))

    def _new_label(self) -> str:
        """An example that is drawn without a class starts a new class."""
        if self.services.tools.label or self.mode.currentText() != CLASSES:
            return self.services.tools.label
        taken = class_colors(self.workspace.project)
        return next(name for name in (f"Texture {number}" for number in count(1)) if name not in taken)

    def work(self) -> Work | str:
        workspace, mode = self.workspace, self.mode.currentText()
        entry, settings, window = workspace.current, workspace.settings, workspace.project.window
        set_quietly(self.side, window)
        self.count.setVisible(mode == CLUSTERS)
        self._hint = ""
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

    def figure(self) -> Figure | None:
        if not self.result:
            return None
        return [self.canvas, self.key] if self.result.classes else [self.canvas]

    def display(self, view: maps.TextureView | None) -> None:
        texture_map, labelled = view and view.texture_map, bool(view and view.classes)
        known = class_colors(self.workspace.project) if self.mode.currentText() == CLASSES else {}
        self._colors = [
            known.get(name, color) for name, color in zip(view.classes if view else (), cycle(SERIES), strict=False)
        ]
        self.areas.fill(range(len(self._colors)))
        self.key.name_colors(list(zip(view.classes if view else (), self._colors, strict=True)))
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
        if texture_map.unlike_share and self.mode.currentText() == CLASSES:
            self.unlike.present(_between_nodes(texture_map.unlike) == 0, step=texture_map.step)
            self.caption.setText(f"Hatched: {texture_map.unlike_share:.1%} of the windows are unlike every reference.")
