"""The image and its label map, with one zoom and one pointer."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QHideEvent, QShowEvent, Qt
from PySide6.QtWidgets import QSlider, QWidget

from lbpstudio.gui.canvas.canvas import link
from lbpstudio.gui.canvas.detail import Detail
from lbpstudio.gui.canvas.drawing import RegionEditor
from lbpstudio.gui.canvas.layers import Layer, Photograph
from lbpstudio.gui.canvas.tool_bar import ToolBar
from lbpstudio.gui.theme.palettes import pen
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.image import ImageCard
from lbpstudio.gui.views.label_map import LabelMap
from lbpstudio.gui.views.stack_bar import StackBar
from lbpstudio.gui.widgets import Segmented, column, configured, row
from lbpstudio.models.areas import origin_of
from lbpstudio.patterns.bins import bin_name
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import ImageView, MapView

_ON_IMAGE = np.array([[0, 0, 0, 120], [255, 140, 30, 235]], np.uint8).take(range(256), axis=0, mode="clip")
_ON_MAP = np.array([[20, 20, 24, 225], [0, 0, 0, 0]], np.uint8).take(range(256), axis=0, mode="clip")


_MODES = {"side": "Side by side", "overlay": "Overlaid", "swipe": "Swiped"}
_ICONS = {"side": "columns-2", "overlay": "layers", "swipe": "square-split-horizontal"}


class Viewer(QWidget):
    """Overlaid and swiped, the map's canvas shows both pictures. Put `switch` where it belongs."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services, self.workspace = services, services.workspace
        self.stack = StackBar(services)
        self.image, self.map = ImageCard(services), LabelMap(services)
        self.tool_bar, self.mode = ToolBar(services.tools), Segmented("How image and map are shown", _MODES, _ICONS)
        self.mode.chosen.connect(self._arrange)
        self.mix = configured(QSlider(Qt.Orientation.Horizontal), maximum=100, value=50, maximumWidth=140)
        configured(self.mix, toolTip="How much of the map is shown", accessibleName="How much of the map is shown")
        self.mix.valueChanged.connect(self._blend)
        self.switch = row(self.mix, self.mode)
        self._underlay = self.map.canvas.add(Photograph(), -1)
        self._detail = Detail(self.map.canvas, services.runner, -0.5)
        self._divider = self.map.canvas.add(pg.InfiniteLine(pen=pen("w", 2), movable=True), 8)
        self._divider.sigDragged.connect(self._swiped)
        self._editor = RegionEditor(self.map.canvas, self.workspace, services.tools, services.runner)
        self.image.displayed.connect(lambda: None if self.mode.current == "side" else self._blend())
        self.image.column.setSpacing(2)
        layout = row()
        self.setLayout(whole := column(layout, self.stack, spacing=2))
        whole.setStretch(0, 1)
        self._lights = [
            (card.canvas.add(Layer(), 1), colors) for card, colors in ((self.image, _ON_IMAGE), (self.map, _ON_MAP))
        ]
        self._lit: MapView | None = None
        for card in (self.image, self.map):
            layout.addWidget(card, 1)
            services.runner.urgent.append(card.channel)
            card.canvas.pointed.connect(self._point)
            card.canvas.picked.connect(self._pick)
        link(self.image.canvas, self.map.canvas)
        services.pointer.moved.connect(self._follow_pointer)
        self.workspace.listen(Change.BINS, self._light)
        self.workspace.listen(Change.CURRENT, lambda: services.pointer.set(pinned=None))
        self._arrange()

    def _arrange(self) -> None:
        apart = self.mode.current == "side"
        self.image.setVisible(apart)
        self.image.set_on_show(self.isVisible())
        (self.image if apart else self.map).header.addWidget(self.tool_bar)
        self.mix.setVisible(not apart)
        self._blend()

    def showEvent(self, event: QShowEvent) -> None:
        self.image.set_on_show(True)  # also while it is only under the map

    def hideEvent(self, event: QHideEvent) -> None:
        self.image.set_on_show(False)

    def _blend(self) -> None:
        mode, view, labels = self.mode.current, self.image.result, self.map.canvas.picture
        under = view if mode != "side" else None
        self._underlay.present(under and under.shades, frame=under and under.frame)
        self._detail.follow(under)
        edge = (1 - self.mix.value() / 100) * self.image.canvas.shape[1]
        self._divider.setVisible(mode == "swipe")
        self._divider.setValue(edge)
        labels.starts_at = edge if mode == "swipe" else None
        labels.setOpacity(self.mix.value() / 100 if mode == "overlay" else 1)
        labels.update()

    def _swiped(self) -> None:
        self.mix.setValue(round(100 - 100 * self._divider.value() / max(self.map.canvas.shape[1], 1)))
        self._blend()

    def fit(self) -> None:
        self.image.canvas.fit()
        self.map.canvas.fit()

    def _on_labels(self, pixel: tuple[int, int] | None) -> tuple[int, int] | None:
        """The pointer is kept in the pixels that are analyzed, which for a slide are not the canvas's."""
        labels = self.services.pointer.labels
        return labels.frame.from_canvas(*pixel) if pixel and labels and labels.frame else pixel

    def _on_canvas(self, pixel: tuple[int, int] | None) -> tuple[int, int] | None:
        labels = self.services.pointer.labels
        if not (pixel and labels and labels.frame):
            return pixel
        row, column = labels.frame.to_canvas(pixel[0] + 0.5, pixel[1] + 0.5)
        return int(row), int(column)

    def _point(self, pixel: tuple[int, int] | None) -> None:
        self.services.pointer.set(hovered=self._on_labels(pixel))

    def _pick(self, pixel: tuple[int, int] | None) -> None:
        pointer, pixel = self.services.pointer, self._on_labels(pixel)
        pointer.set(pinned=None if pixel == pointer.pinned else pixel)

    def _follow_pointer(self) -> None:
        pointer = self.services.pointer
        for card in (self.image, self.map):
            card.canvas.mark(self._on_canvas(pointer.hovered))
            card.canvas.mark(self._on_canvas(pointer.pinned), pinned=True)
        readout = _describe_pixel(pointer.hovered, self.image.result, pointer.labels)
        self.image.facts.setText(readout or self.image.description)
        if self.image.isHidden():
            self.map.notice.say(readout, fault=False)
        if pointer.labels is not self._lit:
            self._light()

    def _light(self) -> None:
        view = self._lit = self.services.pointer.labels
        for layer, _ in self._lights:
            layer.present(None)
        if view is not None and not view.measure and self.workspace.bins:
            lit = np.isin(view.values, list(self.workspace.bins))
            for layer, colors in self._lights:
                layer.present(lit, colors, view.box, view.step, view.frame)


def _describe_pixel(pixel: tuple[int, int] | None, image: ImageView | None, labels: MapView | None) -> str:
    if pixel is None or image is None:
        return ""
    grey, (row, column), (top, left) = image.pixels.grey, pixel, origin_of(image.entry.sample.crop)
    if image.frame is not None:
        if labels is None or labels.frame is None:
            return ""
        grey, (row, column) = labels.run.scene.grey, map(int, labels.frame.to_canvas(row + 0.5, column + 0.5))
    elif image.entry.sample.perturbation:
        top, left = image.pixels.origin
    if not all(0 <= at < end for at, end in zip(pixel, grey.shape, strict=True)):
        return ""
    text = f"x {column + left}   y {row + top}   value {grey[pixel]!s}"
    if labels is None or labels.entry is not image.entry or (position := labels.position_of(*pixel)) is None:
        return text
    value, margin = labels.values[position].item(), labels.run.plan.margin
    if labels.measure:
        text += f"   {labels.measure} {value:.5g}"
    else:
        text += f"   label {value} {bin_name(labels.stage, labels.part, value)}".rstrip()
    if any(not margin <= at < end - margin for at, end in zip(pixel, grey.shape, strict=True)):
        return f"{text}   (not counted: too near the edge)"
    return (
        f"{text}   (not counted: masked or NaN)" if labels.usable is not None and not labels.usable[position] else text
    )
