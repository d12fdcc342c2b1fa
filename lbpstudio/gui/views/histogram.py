"""The histogram: bars for one part, a heat map for joint parts, or the whole feature vector."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QVBoxLayout

from lbpstudio.gui import names
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.theme.palettes import BLUE, ORANGE, RED, heat_colors, is_colored, label_colors, pen
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.views.glyphs import GlyphStrip
from lbpstudio.gui.widgets import Chooser, Notice, action, button, configured
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.patterns.bins import bin_name
from lbpstudio.patterns.mappings import OF_HISTOGRAMS
from lbpstudio.patterns.plan import Section
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import HistogramView, histogram_view

_PART, _JOINT, _WHOLE = "part", "joint", "whole"
_TITLES = {_PART: "This map", _JOINT: "Joint", _WHOLE: "All bins"}
_MODES = {
    _PART: "The labels of the map on show",
    _JOINT: "How often this part's labels occur with those of the parts or cells that it is joined with",
    _WHOLE: "The whole feature vector",
}
_MAX_BARS = 1024


class Histogram(LiveView):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Histogram", "Counting", Change.SUBJECT | Change.OPERATOR | Change.MATCHING)
        self._label_count = 0  # the number of bars, when each bar is a label of the map
        self._wanted_mode = _PART
        self._describe_at: Callable[[float, float], str] = lambda x, y: ""
        self._summary, self._heights = "", np.empty(0)
        self.mode = Chooser("What to plot", quiet=True)
        self.mode.chosen.connect(self._choose_mode)
        self.caption = Notice(at_right=True)
        self.plot = Plot("Label", "Share of pixels")
        self.bars = pg.BarGraphItem(x=[], height=[], width=1, pen=pg.mkPen(None))
        self.heat = pg.ImageItem()
        self.original = pg.PlotCurveItem(pen=pen(RED, width=2))
        self.marker = pg.ScatterPlotItem(symbol="t", size=11, brush=ORANGE, pen=None)
        self.glyphs = GlyphStrip(self.plot)
        for item in (self.bars, self.heat, self.original, self.marker):
            self.plot.addItem(item)
        self.plot.setToolTip("Click a bin, or use the arrow keys, to light its pixels. Ctrl adds to those lit.")
        self.plot.scene().sigMouseClicked.connect(self._click)
        for keys, step in (("Left", -1), ("Right", 1)):
            action(self.plot, f"Light the bin to the {keys.lower()}", partial(self._step, step), keys, local=True)
        self.unlight = button("Unlight", "Show all pixels again", lambda: self.workspace.light(()), "link")
        services.pointer.moved.connect(self._mark_bin)
        self.plot.scene().sigMouseMoved.connect(self._point)
        for widget in (self.caption, self.unlight, self.mode):
            self.header.addWidget(widget)
        self.header.setStretchFactor(self.notice, 0)
        self.header.setStretchFactor(self.caption, 1)
        self.column.addLayout(stack := configured(QVBoxLayout(), spacing=0), 1)
        stack.addWidget(self.plot, 1)
        stack.addWidget(self.glyphs)
        self.workspace.listen(
            Change.REFERENCES, lambda: self.refresh() if self.workspace.descriptor.needs_fit else None
        )
        self.workspace.listen(Change.PART | Change.BINS, lambda: self.display(self.result))
        self.display(None)

    def work(self) -> Work | str:
        workspace = self.workspace
        if workspace.subject is None:
            return ""
        return partial(histogram_view, workspace.subject, workspace.operator, workspace.references)

    def _choose_mode(self, mode: str) -> None:
        self._wanted_mode = mode
        self.display(self.result)

    def display(self, view: HistogramView | None) -> None:
        self._label_count = 0
        for item in (self.bars, self.heat, self.original):
            item.hide()
        self.unlight.setVisible(bool(self.workspace.bins))
        self.mode.setEnabled(view is not None)
        if view is None:
            self._summary, self._describe_at = "", lambda x, y: ""
            self.mode.offer(_MODES, self._wanted_mode, _TITLES)
            self.caption.clear()
            self.glyphs.hide()
            self._mark_bin()
            return
        parts, sections = view.descriptor.parts, view.descriptor.plan.sections
        name = parts[min(self.workspace.part, len(parts) - 1)]
        section = next(section for section in sections if name in section.names)
        joint = sum(length > 1 for length in section.shape) > 1
        offered = [_PART, _JOINT] if joint else [_PART]
        if joint or len(view.shares) > math.prod(section.shape):
            offered.append(_WHOLE)
        mode = self._wanted_mode if self._wanted_mode in offered else _PART
        self.mode.offer({mode: _MODES[mode] for mode in offered}, mode, _TITLES)
        self.mode.setVisible(len(offered) > 1)
        shares = view.shares[section.bins].reshape(section.shape)
        if mode == _WHOLE:
            self._draw_whole(view)
        elif mode == _JOINT:
            self._draw_joint(section, shares / shares.sum())
        else:
            self._draw_part(view, parts.index(name))
        stage, part = view.descriptor.find_part(name)
        self.glyphs.show_part(stage, part)
        self.glyphs.setVisible(bool(self._label_count) and part.bits == len(stage.probe.offsets))
        if mode == _PART:
            self.plot.name_axes(names.of_bins(part) if self.glyphs.isHidden() else "", "Share of pixels")
        self.plot.name_items([(self.original, "original")] if self.original.isVisible() else [])
        subject = self.workspace.subject
        self._summary = (
            f"{subject.title}, {view.area}" if subject and view.area else f"Whole image, {len(view.shares):,} bins"
        )
        if view.distance is not None:
            self._summary = f"{view.distance[1]:.3g} from the original ({names.DISTANCE[view.distance[0]]})"
        self.caption.setText(self._summary)
        self._mark_bin()

    def figure(self) -> Figure | None:
        if not self.result:
            return None
        return [self.plot, self.glyphs] if self.glyphs.isVisible() else [self.plot]

    def _mark_bin(self) -> None:
        view, pixel = self.services.pointer.labels, self.services.pointer.pixel
        position = view.position_of(*pixel) if view and pixel and not view.measure else None
        label = int(view.values[position]) if view and position else self._label_count
        self.marker.setVisible(label < self._label_count)
        if label < self._label_count:
            self.marker.setData([label], [self._heights[label] + 0.04 * self._heights.max()])

    def _click(self, event: Any) -> None:
        label = round(self.plot.getViewBox().mapSceneToView(event.scenePos()).x())
        if event.button() == Qt.MouseButton.LeftButton and 0 <= label < self._label_count:
            lit, adding = self.workspace.bins, event.modifiers() != Qt.KeyboardModifier.NoModifier
            self.workspace.light(lit ^ {label} if adding or lit == {label} else {label})

    def _step(self, by: int) -> None:
        if self._label_count:
            self.workspace.light({(max(self.workspace.bins, default=min(-by, 0)) + by) % self._label_count})

    def _draw_part(self, view: HistogramView, position: int) -> None:
        (stage, part), shares, lit = view.descriptor.find_part(position), view.of_part(position), self.workspace.bins
        mapped, colors = part.mapping in OF_HISTOGRAMS, None  # then a bar is no label of the map
        self._label_count, self._heights = 0 if mapped else len(shares), shares
        if is_colored(part) and not mapped:
            colors = [QColor(*rgb) for rgb in label_colors(part, True)[: part.bins].tolist()]
        if lit and not mapped and len(shares) <= _MAX_BARS:
            colors = [QColor(ORANGE if label in lit else "#55999999") for label in range(len(shares))]
        self._draw_bars(shares, colors, None if view.original is None else view.of_part(position, view.original))

        def describe(x: float, y: float) -> str:
            label = min(max(round(x), 0), len(shares) - 1)
            return f"{label} {'' if mapped else bin_name(stage, part, label)}".strip() + f": {shares[label]:.2%}"

        self._describe_at = describe

    def _draw_whole(self, view: HistogramView) -> None:
        self._draw_bars(view.shares, None, view.original)
        self.plot.name_axes("Bin", "Share of pixels")

        def describe(x: float, y: float) -> str:
            position = min(max(round(x), 0), len(view.shares) - 1)
            within = position % view.descriptor.plan.bins
            section = next(section for section in view.descriptor.plan.sections if within < section.bins.stop)
            return f"{_name_bin(section, within - section.start)}: {view.shares[position]:.3%}"

        self._describe_at = describe

    def _draw_bars(self, shares: Array, colors: list[QColor] | None, original: Array | None) -> None:
        """Past a thousand bins, a bar stands for several and has the height of the tallest."""
        width = math.ceil(len(shares) / _MAX_BARS)
        starts = np.arange(0, len(shares), width)
        gap = 0.1 if len(shares) <= 64 else 0
        self.bars.setOpts(
            x=starts + (width - 1) / 2,
            width=width - 2 * gap,
            height=np.maximum.reduceat(shares, starts),
            brushes=colors,
            brush=BLUE,
            pen=pen("#88888866" if gap else BLUE, 0.5),
            pens=[pen(color) for color in colors] if colors and not gap else None,
        )
        self.bars.show()
        self.plot.set_ticks("bottom", [(n, str(n)) for n in range(len(shares))] if len(shares) <= 18 else None)
        self.plot.set_ticks("left", None)
        if original is not None:
            self.original.setData(
                np.append(starts, len(shares)) - 0.5, np.maximum.reduceat(original, starts), stepMode="center"
            )
            self.original.setPen(pen(RED, width=2 if gap else 1))
            self.original.show()
        top = shares.max() if original is None else 1.25 * max(shares.max(), original.max())  # room for the legend
        self.plot.frame((-0.7, len(shares) - 0.3 + 0.05 * len(shares)), (0, 1.1 * top), keep_zoom=True)

    def _draw_joint(self, section: Section, joint: Array) -> None:
        """The last of the longest axes is vertical. The others are nested along x, the shortest outermost."""
        titles = ("cell", *section.names)
        axes = sorted((axis for axis in range(joint.ndim) if joint.shape[axis] > 1), key=lambda axis: joint.shape[axis])
        order = [axes[-1], *(axis for axis in range(joint.ndim) if axis not in axes), *axes[:-1]]
        table = joint.transpose(order).reshape(joint.shape[axes[-1]], -1)
        positions = np.arange(joint.size).reshape(joint.shape).transpose(order).reshape(table.shape)
        shades = (255 * np.sqrt(table / table.max())).astype(np.uint8)  # the root keeps rare pairs visible
        self.heat.setImage(shades, autoLevels=False, lut=heat_colors())
        self.heat.setRect(QRectF(-0.5, -0.5, *table.shape[::-1]))
        self.heat.show()
        inner = joint.shape[axes[-2]]
        blocks = ", ".join(titles[axis] for axis in axes[:-2])
        self.plot.name_axes(titles[axes[-2]] + (f", in a block for each {blocks}" if blocks else ""), titles[axes[-1]])
        for side, length, period in (("bottom", table.shape[1], inner), ("left", len(table), len(table))):
            step = math.ceil(length / 10)
            self.plot.set_ticks(side, [(n, str(n % period)) for n in range(0, length, step)])
        self.plot.frame((-0.5, table.shape[1] - 0.5), (-0.5, len(table) - 0.5))

        def describe(x: float, y: float) -> str:
            cell = tuple(min(max(round(at), 0), end - 1) for at, end in zip((y, x), table.shape, strict=True))
            return f"{_name_bin(section, positions[cell])}: {table[cell]:.2%}"

        self._describe_at = describe

    def _point(self, position: QPointF) -> None:
        box = self.plot.getViewBox()
        point = box.mapSceneToView(position)
        inside = box.sceneBoundingRect().contains(position)
        self.caption.setText(self._describe_at(point.x(), point.y()) if inside else self._summary)


def _name_bin(section: Section, position: int) -> str:
    cell, *labels = np.unravel_index(position, section.shape)
    named = [f"{name} = {label}" for name, label in zip(section.names, labels, strict=True)]
    return ", ".join([f"cell {cell}", *named] if section.shape[0] > 1 else named)
