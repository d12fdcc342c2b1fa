"""The image on show, with its regions and what was left out of it."""

from functools import partial

from PySide6.QtCore import QRectF, Signal
from PySide6.QtWidgets import QGraphicsEllipseItem

from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.detail import Detail
from lbpstudio.gui.canvas.drawing import RegionEditor
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.theme import PAD
from lbpstudio.gui.theme.palettes import ORANGE, pen
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import (
    Segmented,
    caption,
    icon_button,
)
from lbpstudio.images.regions import Brush, Polygon, Rectangle
from lbpstudio.models.areas import origin_of
from lbpstudio.workspace.slide_views import frame_of
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import ImageView, zoomable_view


class ImageCard(LiveView):
    displayed = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Image", "Reading the image", Change.SHOWN, padded=False)
        self.channels = Segmented(
            "What the image shows",
            {"color": "Its own colors, or all channels together", "analyzed": "The analyzed channel"},
            {"color": "palette", "analyzed": "eye"},
        )
        self.channels.chosen.connect(self.refresh)
        self.stretch = icon_button(
            "contrast", "Raise the contrast on screen. The analysis is not affected.", self.refresh
        )
        self.stretch.setCheckable(True)
        self.canvas = Canvas("Image", photograph=True)
        self.detail = Detail(self.canvas, services.runner)
        self.editor = RegionEditor(self.canvas, self.workspace, services.tools, services.runner)
        self.circle = self.canvas.add(QGraphicsEllipseItem(), 3)
        self.circle.setPen(pen(ORANGE, width=2))
        self.circle.setToolTip("The grain size: this circle's radius is σ")
        self.circle.hide()
        self._sigma = 0.0
        self.facts = caption()
        self.facts.setContentsMargins(PAD, 0, PAD, 4)
        self.facts.setMinimumHeight(self.fontMetrics().height() + 4)  # as the map's legend, for equal pictures
        self.description = ""
        self.header.addWidget(self.channels)
        self.header.addWidget(self.stretch)
        services.pointer.scale_estimated.connect(self.show_scale)
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.facts)

    def work(self) -> Work | str:
        entry = self.workspace.shown
        self.title.setText(entry.name if entry else "Image")
        return (
            partial(zoomable_view, entry, self.stretch.isChecked(), self.channels.current == "color") if entry else ""
        )

    def display(self, view: ImageView | None) -> None:
        before = self.canvas.shape
        self.facts.clear()
        self.description = ""
        self.channels.setVisible(view is not None and view.has_color)
        if view is None:
            self.canvas.show_shades(None)
        else:
            self.canvas.pixel_size, self.canvas.shows_slide = view.pixel_size, view.is_slide
            self.canvas.show_shades(view.shades, counted=view.pixels.mask, frame=view.frame)
            rows, columns = self.canvas.shape
            size = [f"{view.pixel_size:.4g} µm a pixel"] if view.pixel_size else []
            self.facts.setText(", ".join((f"{columns}×{rows}", view.pixels.depth, *view.pixels.notes, *size)))
            self.description = self.facts.text()
            if self.canvas.shape != before:
                self.canvas.fit()
            self.show_scale(self._sigma)
        self.detail.follow(view)
        self.displayed.emit()

    def figure(self) -> Figure | None:
        return [self.canvas] if self.result else None

    def show_scale(self, sigma: float) -> None:
        """A circle of radius σ in the middle of the image or region; none for NaN."""
        region, (rows, columns) = self.workspace.region, self.canvas.shape
        x, y, self._sigma = columns / 2, rows / 2, sigma
        if (
            region is not None
            and region is self.workspace.subject
            and self.result is not None
            and isinstance(shape := region.sample.mask, Rectangle | Polygon | Brush)
        ):
            bounds, (top, left) = shape.bounds, origin_of(region.sample.crop)
            x, y = (bounds.left + bounds.right) / 2 - left, (bounds.top + bounds.bottom) / 2 - top
        if self.result is not None and (frame := frame_of(self.result.entry.sample, self.result.entry.sample)):
            sigma *= frame.scale
        self.circle.setVisible(sigma > 0)
        if sigma > 0:
            self.circle.setRect(QRectF(x - sigma, y - sigma, 2 * sigma, 2 * sigma))
