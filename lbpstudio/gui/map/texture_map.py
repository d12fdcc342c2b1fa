"""The texture map over the image: classes from painted examples, likeness to a region, or clusters."""

from functools import partial
from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider

from lbpstudio.experiments.map_outputs import colors_of
from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.detail import Detail
from lbpstudio.gui.canvas.drawing import Tools
from lbpstudio.gui.canvas.layers import Hatching, Layer
from lbpstudio.gui.canvas.legend import ClassKey
from lbpstudio.gui.canvas.tool_bar import ToolBar
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.map.painter import Painter
from lbpstudio.gui.theme import PAD
from lbpstudio.gui.theme.palettes import doubt_colors, heat_colors, outlined_colors, pen
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.views.stack_bar import StackBar
from lbpstudio.gui.widgets import Segmented, caption, configured, icon_button, row
from lbpstudio.images.pages import Undecided
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.workspace import maps
from lbpstudio.workspace.edits import class_colors
from lbpstudio.workspace.slices import NOT_FOR_VOLUMES
from lbpstudio.workspace.slide_views import part_to_analyze
from lbpstudio.workspace.state import Change

if TYPE_CHECKING:
    from lbpstudio.models.model import Model

CLASSES, LIKENESS, CLUSTERS = "classes", "likeness", "clusters"
_FOLLOWS = Change.CURRENT | Change.DESCRIPTOR | Change.REFERENCES | Change.MODEL_FILE


class TextureMap(LiveView):
    mapped = Signal()

    def __init__(self, services: Services, tools: Tools | None = None) -> None:
        super().__init__(services, "Texture map", "Mapping textures", _FOLLOWS, Change.WINDOW, padded=False)
        self.mode, self.cluster_count, self.colors, self._hint = CLASSES, 4, list[str](), ""
        self.canvas = Canvas("Texture map", photograph=True)
        self.detail, self.stack = Detail(self.canvas, services.runner), StackBar(services)
        self._requested: Box | None = None  # the part in view, when the map was last asked for
        self._preview = services.runner.channel()
        self._preview.finished.connect(self._show_preview)
        self.overlay, self.unlike = self.canvas.add(Layer(), 1), self.canvas.add(Hatching(shade=0), 2)
        self.ring = self.canvas.add(pg.ScatterPlotItem(symbol="o", size=(36, 39), pen=pen("w"), brush=None), 7)
        self.tools = tools or Tools(self)
        self.editor = Painter(self.canvas, self.workspace, self.tools, services.runner)
        self.tool_bar = ToolBar(self.tools, eraser=True)
        self.shown = Segmented("What lies over the image", {"map": "Map", "doubt": "Uncertain", "image": "Image"})
        self.shown.buttons["doubt"].setToolTip("Light the places where the map is unsure. Paint there next.")
        self.shown.chosen.connect(self._paint_overlay)
        self.opacity = configured(
            QSlider(Qt.Orientation.Horizontal),
            maximum=100,
            value=30,
            toolTip="The opacity of the map. At 0, only its outlines are left.",
            accessibleName="Opacity",
            maximumWidth=90,
        )
        self.opacity.valueChanged.connect(self._paint_overlay)
        self.analyzed = icon_button("eye", "Show only the channel that is analyzed", self.refresh)
        configured(self.analyzed, checkable=True, visible=False)
        for widget in (self.analyzed, self.shown, caption("Opacity"), self.opacity, self.tool_bar):
            self.header.addWidget(widget)
        self.tool_bar.setVisible(tools is not None)
        self.caption = caption()
        self.footer = row(self.caption, grow=self.caption)
        self.footer.setContentsMargins(PAD, 0, PAD, 4)
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.stack)
        self.column.addLayout(self.footer)
        self.canvas.box.sigRangeChanged.connect(self._view_moved)
        self.workspace.listen(Change.SUBJECT, lambda: self.refresh_soon() if self.mode == LIKENESS else None)
        self.workspace.listen(Change.CLASSES, lambda: None if self.stale else self.display(self.result))

    @property
    def model(self) -> "Model | None":
        return self.workspace.model_file.model if self.workspace.model_file else None

    @property
    def _taught(self) -> set[str]:
        return {label for _, label in self.workspace.references}

    @property
    def can_map(self) -> bool:
        return self.mode == CLUSTERS or (self.mode == CLASSES and (self.model is not None or len(self._taught) > 1))

    def _view_moved(self) -> None:
        """Of a slide that is too large to wait for, the map follows the view."""
        if (view := self.result) is not None and view.part is not None and view.image.frame is not None:
            sample = maps.as_mapped(view.image.entry, self.model if self.mode == CLASSES else None).sample
            if part_to_analyze(sample, self._requested) != part_to_analyze(sample, self.canvas.in_view):
                self._requested = self.canvas.in_view
                self.refresh_soon()

    def _show_preview(self, view: maps.TextureView) -> None:
        if self.stale and view.image.entry is self.workspace.current:
            self._show(view)

    def _failed(self, error: Exception) -> None:
        current = self.workspace.current
        if not (isinstance(error, Undecided) and current and current.where in str(error)):  # the bar decides
            super()._failed(error)

    def work(self) -> Work | str:
        work = self._mapping()
        if isinstance(work, str) or not self.analyzed.isChecked():
            return work
        return lambda: maps.over_analyzed_channel(work())

    def _mapping(self) -> Work | str:
        workspace, self._hint = self.workspace, ""
        entry, project = workspace.current, workspace.project
        self.title.setText(entry.name if entry else "Texture map")
        if entry is None:
            return "Open an image to map its textures."
        if entry.sample.dimensions == 3:
            return NOT_FOR_VOLUMES
        is_new = self.result is None or self.result.image.entry.image != entry.image
        if (
            is_new and not self.analyzed.isChecked() and (entry.sample.resolution or entry.sample.page is not None)
        ):  # the picture need not wait
            self._preview.request(partial(maps.plain_view, entry))
        in_view = self._requested = self.canvas.in_view
        if self.mode == CLUSTERS:
            return partial(maps.or_plain, maps.cluster_view, entry, project, self.cluster_count, in_view)
        if self.mode == LIKENESS and workspace.region is not None:
            return partial(maps.or_plain, maps.likeness_view, entry, project, workspace.region, in_view)
        if self.can_map:
            return partial(maps.or_plain, maps.class_view, entry, project, self.model, in_view)
        if self.mode == LIKENESS:
            self._hint = "Mark a piece of the texture that you are looking for."
        else:
            self._hint = "Now choose another class, and paint it." if self._taught else "Paint a stroke on one texture."
        return partial(maps.plain_view, entry)

    def figure(self) -> Figure | None:
        if not self.result:
            return None
        named = list(zip(self.result.classes, self.colors, strict=True))
        return [self.canvas, ClassKey(named, round(self.canvas.picture_area.width()))] if named else [self.canvas]

    def display(self, view: maps.TextureView | None) -> None:
        known = class_colors(self.workspace.project) if self.mode == CLASSES else {}
        self.colors = colors_of(view.classes, known) if view else []
        if view is None:
            self.canvas.show_shades(None)
        else:
            self.notice.say(view.problem)
            self.analyzed.setVisible(view.image.has_color and view.image.entry.sample.channel is not None)
            self.canvas.pixel_size, self.canvas.shows_slide = view.image.pixel_size, view.image.is_slide
            before = self.canvas.shape
            self.canvas.show_shades(view.image.shades, counted=view.image.pixels.mask, frame=view.image.frame)
            if self.canvas.shape != before:
                self.canvas.fit()
        self.detail.follow(view and view.image)
        self._paint_overlay()
        self.mapped.emit()

    def _paint_overlay(self) -> None:
        view, shown, opacity = self.result, self.shown.current, self.opacity.value() / 100
        self.shown.buttons["doubt"].setEnabled(self.mode != LIKENESS)
        self.overlay.present(None)
        self.unlike.present(None)
        self.ring.hide()
        self.editor.show_examples(shown != "image" and self.mode != CLUSTERS)
        sentences = [self._hint]
        if view is not None and shown != "image" and view.likeness is not None:
            self._show_nodes(self.overlay, view.shades, heat_colors(min(2 * opacity, 1)), view.likeness.step)
            sentences.append("Yellow is most like the marked piece, and dark blue least.")
        elif view is not None and shown != "image" and (texture_map := view.texture_map) is not None:
            if shown == "doubt":
                self._show_nodes(self.overlay, view.doubt, doubt_colors(), texture_map.step)
                sentences.append("The map is unsure where it is yellow.")
            else:
                self.overlay.present(view.shades, outlined_colors(self.colors, opacity), frame=view.frame)
            if self.mode == CLASSES and view.least_sure and self.tool_bar.isVisibleTo(self):
                x, y = view.least_sure
                y, x = view.frame.to_canvas(y, x) if view.frame else (y, x)
                self.ring.setData(pos=[(x, y)] * 2, size=(36, 40), pen=[pen("w", 2), pen("k", 1)])
                self.ring.show()
                sentences.append("Paint next in the ring.")
            if self.mode == CLASSES and texture_map.unlike.any():
                self._show_nodes(self.unlike, ~texture_map.unlike, None, texture_map.step)
                sentences.append("What is hatched is unlike every class.")
        if view is not None and view.whole is not None:
            sentences.append("At this resolution, the map follows the middle of the view.")
        self.caption.setText(" ".join(filter(None, sentences)))

    def _show_nodes(self, layer: Layer, values: Array, colors: Array | None, step: float) -> None:
        """Without the last nodes, whose cells would stick out of the image."""
        frame = self.result.frame
        rows, columns = (max(1, int(length / step / (frame.scale if frame else 1))) for length in self.canvas.shape)
        layer.present(values[:rows, :columns], colors, step=step, frame=frame)
