"""Paint classes, see the map and its areas, and apply it to a folder."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from lbpstudio.gui.canvas.drawing import BRUSH, SELECT, Tools
from lbpstudio.gui.map.areas import Areas
from lbpstudio.gui.map.classes import Classes
from lbpstudio.gui.map.folder import ApplyDialog
from lbpstudio.gui.map.texture_map import CLASSES, CLUSTERS, LIKENESS, TextureMap
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.chips import following, preparation_chip
from lbpstudio.gui.views.images import ImageList
from lbpstudio.gui.widgets import (
    Card,
    Chip,
    Segmented,
    action,
    button,
    caption,
    check_box,
    row,
    set_quietly,
    spin_box,
    splitter,
)
from lbpstudio.models.settings import MAX_CLUSTERS, MAX_WINDOW, MIN_WINDOW
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.label_regions import label_image_of, with_label_regions
from lbpstudio.project.reading import read_label_folder
from lbpstudio.project.words import counted
from lbpstudio.workspace import painting
from lbpstudio.workspace.state import Change

_TITLES = {CLASSES: "Classes", LIKENESS: "More like this", CLUSTERS: "Clusters"}
_MODES = {
    CLASSES: "Paint an example of each class, and every place gets the class that it looks like",
    LIKENESS: "A heat map of how much each place looks like a marked piece",
    CLUSTERS: "Divide the image into a number of textures, with no examples",
}
_FIRST_WINDOW = 48


class MapPage(Page):
    id = "map"
    without_images = "Paint a stroke on each texture, and see where else it occurs."
    samples = "mosaic.png"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.brush = Tools(self, BRUSH, radius=6)
        self.images, self.texture_map = ImageList(services), TextureMap(services, self.brush)
        self.classes, self.areas = Classes(services, self.brush), Areas(services, self.texture_map)
        action(self.texture_map, "Rename the class", self.classes.edit_name, "F2", local=True)
        self.classes.menu.addSeparator()
        action(self.classes.menu, "&Learn from a folder of label images…", self._ask_for_label_folder)
        action(
            self.classes.menu,
            "&Open examples from ImageJ or QuPath…",
            lambda: services.opener.ask_for_regions(self.classes.chosen),
        )
        action(self.classes.menu, "&Export the examples for QuPath…", services.exporter.regions)
        sizes = Chip("The sizes that the map looks at", self._window_card)
        following(services, Change.WINDOW | Change.MODEL_FILE, sizes, self._window_words)
        self.add_chips(preparation=preparation_chip(services, of_map=True), sizes=sizes)

        self.mode = Segmented("What to map", _TITLES)
        for name, tip in _MODES.items():
            self.mode.buttons[name].setToolTip(tip)
        self.mode.chosen.connect(self._change_mode)
        self.count = spin_box("How many textures to find", 2, MAX_CLUSTERS, 4, self._set_count, suffix=" textures")
        self.clusters = Card("Clusters")
        self.clusters.column.addLayout(row(caption("Divide the image into"), self.count, grow=self.count))
        self.export = button("Export…", "Save this map as a label image, an overlay and tables", self._export)
        self.save = button("Save model…", "Save what the map has learned, to map without the examples", self._save)
        self.apply = button("Apply to a folder…", "Map many images in this way", self._apply, "primary")
        self.tools.addLayout(row(self.mode, self.export, self.save, self.apply))

        side = splitter({self.classes: 290, self.clusters: 70, self.areas: 390}, vertical=True)
        side.setStretchFactor(2, 1)
        self.set_body(body := splitter({self.images: 92, self.texture_map: 870, side: 310}))
        body.setStretchFactor(1, 1)
        self.areas.labels_wanted.connect(self._learn_from_labels)
        self.texture_map.mapped.connect(self._enable)
        self.workspace.listen(Change.MODEL_FILE, lambda: self._change_mode(self.mode.current))
        self._change_mode(CLASSES)

    def showEvent(self, event: QShowEvent) -> None:
        self.texture_map.canvas.setFocus()  # so that the keys for painting and naming work at once

    def _change_mode(self, mode: str) -> None:
        self.texture_map.mode = mode
        self.classes.setVisible(mode == CLASSES)
        self.clusters.setVisible(mode == CLUSTERS)
        paints = mode == CLASSES and self.texture_map.model is None
        tool = BRUSH if paints else "rectangle" if mode == LIKENESS else SELECT
        self.brush.set(tool=tool, label=self.classes.chosen if paints else "")
        self.texture_map.refresh()
        self._enable()

    def _set_count(self, count: int) -> None:
        self.texture_map.cluster_count = count
        self.texture_map.refresh_soon()

    def _enable(self) -> None:
        view, texture_map = self.texture_map.result, self.texture_map
        self.export.setEnabled(view is not None and (view.texture_map is not None or view.likeness is not None))
        self.apply.setEnabled(texture_map.can_map)
        self.save.setEnabled(texture_map.can_map and texture_map.mode == CLASSES and texture_map.model is None)

    def _window_words(self) -> str:
        window, model_file = self.workspace.project.window, self.workspace.model_file
        if model_file is not None:
            return f"Model {model_file.path.name}"
        return f"Texture up to {window} px" if window else "Texture of all sizes"

    def _window_card(self) -> QWidget:
        workspace, card = self.workspace, Card("The sizes that the map looks at")
        tip = "The side of the largest area that decides a place's class"
        side = spin_box(tip, MIN_WINDOW, MAX_WINDOW, _FIRST_WINDOW, workspace.set_window, suffix=" px", singleStep=6)
        limited = check_box(
            "Choose the largest", tip, lambda: workspace.set_window(None if workspace.project.window else side.value())
        )
        why = "The map looks at several sizes and learns which matter. Very coarse texture may need a larger one."
        card.column.addWidget(caption(why, wrap=True))
        card.column.addLayout(row(limited, side, grow=side))

        def follow() -> None:
            window = workspace.project.window
            limited.setChecked(window is not None)
            side.setEnabled(window is not None)
            set_quietly(side, window or side.value())

        workspace.listen(Change.WINDOW, follow)
        follow()
        return card

    def _export(self) -> None:
        self.services.exporter.texture_map(self.texture_map.result, self.texture_map.colors, self.areas.region)

    def _save(self) -> None:
        self.services.exporter.model()

    def _apply(self) -> None:
        ApplyDialog(self, self.services, self.texture_map, self.areas).open()

    def _ask_for_label_folder(self) -> None:
        title, start = "A folder of images and their label images", self.services.opener.last_folder
        if name := QFileDialog.getExistingDirectory(self, title, start):
            self.learn_from(Path(name))

    def _learn_from_labels(self) -> None:
        """From those beside the open images, if there are any."""
        project = self.workspace.project
        if any(map(label_image_of, project.images)):
            self._learn(lambda: with_label_regions(replace(project.dataset(), references=())))
        else:
            self._ask_for_label_folder()

    def learn_from(self, folder: Path) -> None:
        self._learn(partial(read_label_folder, folder, **self.workspace.project.preparation))

    def _learn(self, read: Callable[[], Dataset]) -> None:
        def add(dataset: Dataset) -> None:
            painting.add_label_regions(self.workspace, dataset)
            images = counted(len({entry.image for entry, _ in dataset.references}), "label image")
            text = f"The map learns from {images}. Double-click a class to name it, or remove one that is no class."
            self.services.exporter.say(f"{first_problems(dataset.problems)}\n{text}".strip(), bool(dataset.problems))

        self.services.exporter.queue.add("Reading the label images", read, add)
