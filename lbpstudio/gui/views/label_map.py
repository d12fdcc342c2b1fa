"""The label map of the image on show."""

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGraphicsRectItem

from lbpstudio.gui import names
from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.legend import Legend
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.theme import PAD
from lbpstudio.gui.theme.palettes import heat_colors, is_colored, label_colors, pen
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import Chooser, check_box, icon_button, row
from lbpstudio.project.resolution import slide_of
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.workspace.slide_views import part_to_analyze
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import LARGE, MapView, adapted_descriptor, map_view, scale_map_view

STRONGEST_SCALE = "scale"


def show_labels(canvas: Canvas, view: MapView, grey: bool = False) -> Array:
    """Returns the colors used."""
    part = None if view.measure else view.part
    colors = heat_colors() if view.measure == "σ" else label_colors(part, is_colored(part) and not grey)
    canvas.show_shades(view.shades, colors, view.usable, (view.shape, view.box, view.step), view.frame)
    return colors


class LabelMap(LiveView):
    def __init__(self, services: Services) -> None:
        super().__init__(
            services, "Pattern at each pixel", "Labelling", Change.SHOWN | Change.OPERATOR | Change.PART, padded=False
        )
        self._shows_scale = False
        self._requested: Box | None = None  # the part in view, when the map was last asked for
        self.part = Chooser("Which of the descriptor's label maps to show", quiet=True)
        self.part.chosen.connect(self._choose)
        self.grey = icon_button("droplet-off", "Show the labels in grey", lambda: self.display(self.result))
        self.grey.setCheckable(True)
        self.adapted = check_box("Adapted", "Use the radius that the winning class was given", self.refresh)
        self.adapted.hide()
        self.canvas = Canvas("Label map")
        self._counted_area = self.canvas.add(QGraphicsRectItem(), 3)
        self._counted_area.setPen(pen("#ffffff99", dashed=True))
        self.legend = Legend()
        self.column.setSpacing(2)
        for widget in (self.adapted, self.part, self.grey):
            self.header.addWidget(widget)
        self.column.addWidget(self.canvas, 1)
        self.column.addLayout(footer := row(self.legend))
        footer.setContentsMargins(PAD, 0, PAD, 4)
        self.canvas.box.sigRangeChanged.connect(self._view_moved)
        self.workspace.listen(Change.REFERENCES | Change.MATCHING, self._model_changed)

    def set_on_show(self, on_show: bool) -> None:
        super().set_on_show(on_show)
        self.services.pointer.set(labels=self.result if on_show and not self.stale else None)

    def _choose(self, choice: str) -> None:
        self._shows_scale = choice == STRONGEST_SCALE
        self.workspace.show_part(self.workspace.part if self._shows_scale else int(choice))

    def _model_changed(self) -> None:
        if (
            self.workspace.descriptor.needs_fit
            or not self.adapted.isHidden()
            or self.workspace.operator.scale == "adaptive"
        ):
            self.refresh()

    def _view_moved(self) -> None:
        view: MapView | None = self.result
        if view is not None and view.frame is not None:
            before, now = (part_to_analyze(view.entry.sample, box) for box in (self._requested, self.canvas.in_view))
            if now != before:
                self._requested = self.canvas.in_view
                self.refresh_soon()
        elif view is not None and view.shape[0] * view.shape[1] > LARGE and self.canvas.in_view != self._requested:
            self.refresh_soon()

    def work(self) -> Work | str:
        workspace = self.workspace
        entry, settings, position, references = (
            workspace.shown,
            workspace.operator,
            workspace.part,
            workspace.references,
        )
        titles = names.of_parts(settings.patterns) | {STRONGEST_SCALE: "Strongest σ"}
        self.part.offer(titles, STRONGEST_SCALE if self._shows_scale else str(position), titles)
        self.adapted.setVisible(settings.scale == "adaptive" and bool(references))
        if entry is None:
            return ""
        adapt, scales = not self.adapted.isHidden() and self.adapted.isChecked(), self._shows_scale
        in_view = self._requested = self.canvas.in_view

        def compute() -> MapView:
            descriptor = adapted_descriptor(entry, settings, references) if adapt else settings.patterns
            view = map_view(entry, descriptor, position, references, in_view)
            return scale_map_view(view, in_view) if scales else view

        return compute

    def display(self, view: MapView | None) -> None:
        margin = 0 if view is None else view.run.plan.margin
        self._counted_area.setVisible(view is not None and min(view.shape) > 2 * margin)
        if view is None:
            self.canvas.show_shades(None)
            self.legend.show_map(None)
        else:
            if self.adapted.isChecked() and not self.adapted.isHidden():
                self.notice.say(f"R = {view.stage.radius:.3g}", fault=False)
            self.canvas.shows_slide = bool(slide_of(view.entry.sample))
            self.grey.setEnabled(not view.measure and is_colored(view.part))
            self.legend.show_map(view, show_labels(self.canvas, view, self.grey.isChecked()))
            _, top, left, scale = view.frame or (None, 0, 0, 1)
            rows, columns = ((length - 2 * margin) * scale for length in view.shape)
            self._counted_area.setRect(QRectF(left + margin * scale, top + margin * scale, columns, rows))
            if part_to_analyze(view.entry.sample, None):
                self.notice.say("Mid-view only", fault=False)
        if self._on_show:
            self.services.pointer.set(labels=view)

    def figure(self) -> Figure | None:
        return [self.canvas, self.legend] if self.result else None
