"""The image and its label map, side by side, with one zoom and one pointer."""

import numpy as np
from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QHBoxLayout

from lbpstudio.gui.canvas import link
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.layers import Layer
from lbpstudio.gui.panels.base import Panel, Services
from lbpstudio.gui.panels.image import ImagePanel
from lbpstudio.gui.panels.label_map import MapPanel
from lbpstudio.gui.widgets import configured
from lbpstudio.patterns.bins import bin_name
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import ImageView, MapView

_ON_IMAGE = np.array([[0, 0, 0, 120], [255, 140, 30, 235]], np.uint8).take(range(256), axis=0, mode="clip")
_ON_MAP = np.array([[20, 20, 24, 225], [0, 0, 0, 0]], np.uint8).take(range(256), axis=0, mode="clip")


class Viewer(Panel):
    readout = Signal(str)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.image, self.map = ImagePanel(services), MapPanel(services)
        layout = configured(QHBoxLayout(), spacing=0)
        self.column.setContentsMargins(0, 2, 0, 0)
        self.column.addLayout(layout)
        self._lights = [
            (panel.canvas.add(Layer(), 1), colors) for panel, colors in ((self.image, _ON_IMAGE), (self.map, _ON_MAP))
        ]
        self._lit: MapView | None = None
        for panel in (self.image, self.map):
            layout.addWidget(panel, 1)
            services.runner.urgent.append(panel.channel)
            panel.canvas.pointed.connect(self._point)
            panel.canvas.picked.connect(self._pick)
        link(self.image.canvas, self.map.canvas)
        services.pointer.moved.connect(self._follow_pointer)
        self.workspace.listen(Change.BINS, self._light)
        self.workspace.listen(Change.CURRENT, lambda: services.pointer.set(pinned=None))

    def set_on_show(self, on_show: bool) -> None:
        self.image.set_on_show(on_show)
        self.map.set_on_show(on_show)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Polish, QEvent.Type.FontChange) and "map" in vars(self):
            # Equal headers and footers give the two canvases one size, and so one magnification.
            self.image.title.setMinimumHeight(self.map.part.sizeHint().height())
            self.image.facts.setMinimumHeight(self.fontMetrics().height() + 6)
        return super().event(event)

    def figure(self) -> Figure | None:
        return self.map.figure()

    def fit(self) -> None:
        self.image.canvas.fit()
        self.map.canvas.fit()

    def _point(self, pixel: tuple[int, int] | None) -> None:
        self.services.pointer.set(hovered=pixel)

    def _pick(self, pixel: tuple[int, int] | None) -> None:
        pointer = self.services.pointer
        pointer.set(pinned=None if pixel == pointer.pinned else pixel)

    def _follow_pointer(self) -> None:
        pointer = self.services.pointer
        for panel in (self.image, self.map):
            panel.canvas.mark(pointer.hovered)
            panel.canvas.mark(pointer.pinned, pinned=True)
        self.readout.emit(_describe_pixel(pointer.hovered, self.image.result, pointer.labels))
        if pointer.labels is not self._lit:
            self._light()

    def _light(self) -> None:
        view = self._lit = self.services.pointer.labels
        for layer, _ in self._lights:
            layer.present(None)
        if view is not None and not view.measure and self.workspace.bins:
            lit = np.isin(view.values, list(self.workspace.bins))
            for layer, colors in self._lights:
                layer.present(lit, colors, view.box, view.step)


def _describe_pixel(pixel: tuple[int, int] | None, image: ImageView | None, labels: MapView | None) -> str:
    if pixel is None or image is None or any(at >= end for at, end in zip(pixel, image.shades.shape, strict=True)):
        return ""
    top, left = image.pixels.origin
    text = f"x {pixel[1] + left}   y {pixel[0] + top}   value {image.pixels.grey[pixel]!s}"
    if labels is None or labels.entry is not image.entry or (position := labels.position_of(*pixel)) is None:
        return text
    value, margin = labels.values[position].item(), labels.run.plan.margin
    if labels.measure:
        text += f"   {labels.measure} {value:.5g}"
    else:
        text += f"   label {value} {bin_name(labels.stage, labels.part, value)}".rstrip()
    if any(not margin <= at < end - margin for at, end in zip(pixel, image.shades.shape, strict=True)):
        return f"{text}   (not counted: too near the edge)"
    return (
        f"{text}   (not counted: masked or NaN)" if labels.usable is not None and not labels.usable[position] else text
    )
