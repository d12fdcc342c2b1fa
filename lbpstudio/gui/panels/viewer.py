"""The image and its label map, side by side, with one zoom and one pointer."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGraphicsRectItem, QHBoxLayout, QLabel, QWidget

from lbpstudio.gui.canvas import Canvas, link
from lbpstudio.gui.colors import is_categorical, label_colors
from lbpstudio.gui.legend import Legend
from lbpstudio.gui.panels.base import LivePanel, Services, Work
from lbpstudio.gui.widgets import Chooser, button, configured, plain_label, plain_tip, row
from lbpstudio.images.pages import SeveralPages
from lbpstudio.patterns.bins import bin_name
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import ImageView, MapView, image_view, map_view

_LEFT_OUT_COLORS = np.array([[0, 0, 0, 0], [58, 58, 62, 235]], np.uint8).take(np.arange(256), axis=0, mode="clip")


class ImagePanel(LivePanel):
    shown = Signal(float)  # the image's grey span

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Reading the image", Change.CURRENT)
        self._page_count = 0
        self.title = plain_label(wrap=False)
        self.stretch = configured(
            QCheckBox("Stretch"), toolTip="Raise the contrast on screen. The analysis is not affected."
        )
        self.stretch.toggled.connect(self.refresh)
        self.pages_button = button("Open its pages", "List each page as an image", self._open_pages)
        self.pages_button.hide()
        self.canvas = Canvas("Image", photograph=True)
        self.facts = plain_label(wrap=False)
        self.column.insertLayout(0, row(self.title, self.stretch, grow=self.title))
        self.column.addWidget(self.pages_button)
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.facts)
        self.channel.failed.connect(self._offer_pages)

    def work(self) -> Work | str:
        entry = self.workspace.current
        self.title.setText(entry.name if entry else "")
        return partial(image_view, entry, self.stretch.isChecked()) if entry else ""

    def display(self, view: ImageView | None) -> None:
        before = self.canvas.shape
        self.pages_button.hide()
        self.canvas.show_shades(None if view is None else view.shades)
        self.facts.clear()
        if view is not None:
            rows, columns = view.shades.shape
            self.facts.setText(", ".join((f"{columns}×{rows}", view.pixels.depth, *view.pixels.notes)))
            self.facts.setToolTip(plain_tip(self.facts.text()))
            if self.canvas.shape != before:
                self.canvas.fit()
            self.shown.emit(view.span)

    def _offer_pages(self, error: Exception) -> None:
        if isinstance(error, SeveralPages):
            self._page_count = error.count
            self.notice.say(f"This file holds {error.count} pages.", fault=False)
            self.pages_button.show()

    def _open_pages(self) -> None:
        if self.workspace.current is not None:
            self.workspace.split_into_pages(self.workspace.current, self._page_count)


class MapPanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Labelling", Change.CURRENT | Change.DESCRIPTOR | Change.PART | Change.REFERENCES)
        self.part = Chooser("Which of the descriptor's label maps to show")
        self.part.activated.connect(self.workspace.show_part)
        self.grey = configured(
            QCheckBox("Grey"), toolTip="Show the labels as shades from lowest to highest, not as colors"
        )
        self.grey.toggled.connect(lambda: self.display(self.result))
        self.canvas = Canvas("Label map")
        self._left_out = self.canvas.add_overlay()
        self._counted_area = self.canvas.add(QGraphicsRectItem())
        self._counted_area.setPen(pg.mkPen("w", style=Qt.PenStyle.DashLine))
        self.legend = Legend()
        self.column.insertLayout(0, row(QLabel("Label map"), self.part, self.grey, grow=self.part))
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.legend)

    def work(self) -> Work | str:
        workspace = self.workspace
        parts = workspace.descriptor.plan.parts
        names = [f"{part.name}, R = {stage.radius:g}" for stage, part in parts.values()]
        if len(workspace.descriptor.terms) > 1:
            names = [
                f"{n}. {stage.variant} {name}"
                for n, (name, (stage, _)) in enumerate(zip(names, parts.values(), strict=True), 1)
            ]
        self.part.offer(dict(zip(names, parts, strict=True)), names[workspace.part])
        self.part.setEnabled(len(names) > 1)
        if workspace.current is None:
            return ""
        return partial(map_view, workspace.current, workspace.descriptor, workspace.part, workspace.references)

    def display(self, view: MapView | None) -> None:
        self._counted_area.setVisible(view is not None and min(view.shades.shape) > 2 * view.margin)
        self._left_out.setVisible(view is not None and view.left_out is not None)
        if view is None:
            self.canvas.show_shades(None)
            self.legend.show_map(None)
            return
        self.grey.setEnabled(is_categorical(view.part))
        colors = label_colors(view.part, self.grey.isEnabled() and not self.grey.isChecked())
        self.canvas.show_shades(view.shades, colors)
        self.legend.show_map(view, colors)
        rows, columns = view.shades.shape
        self._counted_area.setRect(QRectF(0, 0, columns, rows).adjusted(*[view.margin] * 2, *[-view.margin] * 2))
        if view.left_out is not None:
            self._left_out.setImage(view.left_out, autoLevels=False, lut=_LEFT_OUT_COLORS)


class Viewer(QWidget):
    readout = Signal(str)

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.image, self.map = ImagePanel(services), MapPanel(services)
        layout = configured(QHBoxLayout(self), spacing=0)
        layout.setContentsMargins(0, 2, 0, 0)
        for panel in (self.image, self.map):
            layout.addWidget(panel, 1)
            panel.canvas.pointed.connect(self._point)
        # Equal headers and footers give the two canvases one size, and so one magnification.
        self.image.title.setMinimumHeight(self.map.part.sizeHint().height())
        self.image.facts.setMinimumHeight(self.map.legend.sizeHint().height())
        link(self.image.canvas, self.map.canvas)

    def fit(self) -> None:
        self.image.canvas.fit()
        self.map.canvas.fit()

    def _point(self, pixel: tuple[int, int] | None) -> None:
        self.image.canvas.mark(pixel)
        self.map.canvas.mark(pixel)
        self.readout.emit(_describe_pixel(pixel, self.image.result, self.map.result))


def _describe_pixel(pixel: tuple[int, int] | None, image: ImageView | None, labels: MapView | None) -> str:
    if pixel is None or image is None or any(at >= end for at, end in zip(pixel, image.shades.shape, strict=True)):
        return ""
    text = f"x {pixel[1]}   y {pixel[0]}   value {image.pixels.grey[pixel]!s}"
    if labels is None or labels.entry is not image.entry or labels.values.shape != image.shades.shape:
        return text
    value = labels.values[pixel].item()
    if labels.part is None:
        text += f"   contrast {value:.5g}"
    else:
        text += f"   label {value} {bin_name(labels.stage, labels.part, value)}".rstrip()
    if any(not labels.margin <= at < end - labels.margin for at, end in zip(pixel, image.shades.shape, strict=True)):
        return f"{text}   (not counted: too near the edge)"
    return f"{text}   (not counted: masked or NaN)" if labels.left_out is not None and labels.left_out[pixel] else text
