"""The image of the selected row, with its objects outlined or colored by a column."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.layers import Layer
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.measure.marks import ColorBar, overlay_colors
from lbpstudio.gui.measure.table import MeasureTable, written
from lbpstudio.gui.theme.palettes import ORANGE, lookup_table, pen
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import Chooser, Notice, caption, row
from lbpstudio.workspace.feature_views import heat_shades
from lbpstudio.workspace.measurements import Field, ObjectsView, objects_view
from lbpstudio.workspace.shading import finite_range
from lbpstudio.workspace.state import Change

_NO_COLUMN = "\0"  # no heading is this
_FEW = 200  # among more rows, the extremes do not set the colors
_BORDERS = lookup_table(["black", "#35d0e6"])
_BORDERS[0] = 0
_DESCRIBED = ("object", "area_px", "voxels")


class ObjectPicture(LiveView):
    def __init__(self, services: Services, table: MeasureTable) -> None:
        super().__init__(services, "Image", "", Change(0))
        self._table = table
        self.canvas = Canvas("The image of the selected row", photograph=True)
        self.overlay = self.canvas.add(Layer(), 1)
        self.outline = self.canvas.add(pg.PlotCurveItem(pen=pen(ORANGE, 2), connect="finite"), 6)
        self.ring = self.canvas.add(pg.ScatterPlotItem(symbol="o", brush=None), 7)
        self.canvas.picked.connect(self._pick)
        self.canvas.pointed.connect(self._point)
        self.color, self._color_label = Chooser("The column that colors the objects"), caption("Color by")
        self.color.chosen.connect(self._paint)
        self.bar, self.about = ColorBar(), Notice()
        self.column.addLayout(row(self._color_label, self.color, grow=self.color))
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.bar)
        self.column.addWidget(self.about)
        table.chosen.connect(self._follow)

    def _follow(self) -> None:
        view = self.result
        if view and not self.stale and view.table is self._table.result and self._table.row in view.rows:
            self._outline()
        else:
            self.refresh()

    def work(self) -> Work | str:
        if (table := self._table.result) is None:
            return "The image of the selected row appears here."
        return partial(objects_view, table, int(table.measurements.image_numbers[self._table.row]))

    def figure(self) -> Figure | None:
        return None if self.result is None else [self.canvas, self.bar] if self.bar.texts else [self.canvas]

    @property
    def _field(self) -> Field | None:
        fields: list[Field] = self.result.table.fields
        return next((field for field in fields if field.title == self.color.current), None)

    def display(self, view: ObjectsView | None) -> None:
        if view is None:
            self.title.setText("Image")
            return
        self.title.setText(view.image.entry.caption)
        self.notice.say("Click an object. The wheel zooms." if len(view.rows) > 1 else "", fault=False)
        self.canvas.pixel_size = view.image.pixel_size
        self.canvas.show_shades(view.image.shades, counted=view.image.pixels.mask)
        titles = [field.title for field in view.table.fields if not field.words and field.name != "object"]
        chosen = self.color.current if self.color.current in titles else _NO_COLUMN
        self.color.offer(dict.fromkeys([_NO_COLUMN, *titles], ""), chosen, {_NO_COLUMN: "Nothing: outlines only"})
        for widget in (self.color, self._color_label, self.bar):
            widget.setVisible(view.places is not None)
        self._paint()

    def _paint(self) -> None:
        view, field = self.result, self._field
        if field is None or view.places is None:
            self.overlay.present(view.borders if len(view.rows) > 1 else None, _BORDERS)
            self.bar.say("", None)
        else:  # one scale for all images, so that their colors can be compared
            limits = finite_range(field.values[:, None], stretch=len(field.values) > _FEW)
            shades = np.insert(heat_shades(field.values[None, view.rows], *limits)[0], 0, 0)
            self.overlay.present(shades[view.places], overlay_colors(0.8))
            self.bar.say(field.title, limits)
        self._outline()

    def _outline(self) -> None:
        from skimage.measure import find_contours

        view, lines = self.result, [np.empty((0, 2))]
        self.ring.hide()
        inside = None if view.places is None else view.places == self._table.row - view.rows[0] + 1
        if inside is not None and inside.any():
            (top, bottom), (left, right) = (np.flatnonzero(inside.any(axis=axis))[[0, -1]] for axis in (1, 0))
            for contour in find_contours(np.pad(inside[top : bottom + 1, left : right + 1], 1), 0.5):
                lines += [contour + np.array([top, left]) - 0.5, np.full((1, 2), np.nan)]
            middle = QPointF((left + right + 1) / 2, (top + bottom + 1) / 2)
            if max(bottom - top, right - left) < max(inside.shape) / 20:  # too small to be found by its outline
                self.ring.setData(pos=[middle.toTuple()] * 2, size=(40, 44), pen=[pen("w", 2), pen("k", 1)])
                self.ring.show()
            if self.canvas.in_view is not None and not (seen := self.canvas.box.viewRect()).contains(middle):
                self.canvas.box.translateBy(middle - seen.center())
        y, x = np.concatenate(lines).T
        self.outline.setData(x, y, connect="finite")
        self._describe(self._table.row)

    def _row_at(self, pixel: tuple[int, int] | None) -> int | None:
        view = self.result
        place = view.places[pixel] if pixel and view and view.places is not None else 0
        return int(view.rows[place - 1]) if place and view.table is self._table.result else None

    def _pick(self, pixel: tuple[int, int] | None) -> None:
        if (position := self._row_at(pixel)) is not None:
            self._table.select(position)

    def _point(self, pixel: tuple[int, int] | None) -> None:
        self.canvas.mark(pixel)
        if self.result is not None and not self.stale:
            position = self._row_at(pixel)
            self._describe(self._table.row if position is None else position)

    def _describe(self, position: int) -> None:
        if position not in self.result.rows:
            return
        cells = {f.name: written(f, position) for f in self.result.table.fields if f.name in _DESCRIBED}
        result, field = self.result.table.measurements, self._field
        reason = result.rows[position].reason
        name = f"Object {cells['object']}" if cells.get("object", "–") != "–" else ""
        value = f"{field.title}: {written(field, position)}" if field and self.result.places is not None else ""
        size = f"Area {cells['area_px']} px" if "area_px" in cells else f"{cells['voxels']} voxels"
        self.about.say("  ·  ".join(filter(None, [name, size, reason or value])), bool(reason))
