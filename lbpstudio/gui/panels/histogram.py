"""The histogram: bars for one part, a heat map for joint parts, or the whole feature vector."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from lbpstudio.gui.colors import BLUE, is_categorical, label_colors
from lbpstudio.gui.panels.base import LivePanel, Services, Work
from lbpstudio.gui.plots import Plot
from lbpstudio.gui.widgets import Chooser, plain_label, row
from lbpstudio.patterns.bins import bin_name, is_catch_all
from lbpstudio.patterns.plan import Section
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import HistogramView, histogram_view

_PART, _JOINT, _WHOLE = "This part", "Joint", "All bins"
_MODES = {
    _PART: "The labels of the map on show",
    _JOINT: "How often this part's labels occur with those of the parts or cells that it is joined with",
    _WHOLE: "The whole feature vector",
}
_MAX_BARS = 1024


class HistogramPanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Counting", Change.CURRENT | Change.DESCRIPTOR | Change.REFERENCES)
        self._wanted_mode = _PART
        self._describe_at: Callable[[float, float], str] = lambda x, y: ""
        self._summary = ""
        self.mode = Chooser("What to plot")
        self.mode.textActivated.connect(self._choose_mode)
        self.caption = plain_label(wrap=False)
        self.plot = Plot("Label", "Share of pixels")
        self.bars = pg.BarGraphItem(x=[], height=[], width=1, pen=pg.mkPen(None))
        self.heat = pg.ImageItem()
        self.plot.addItem(self.bars)
        self.plot.addItem(self.heat)
        self.plot.scene().sigMouseMoved.connect(self._point)
        self.column.addLayout(row(self.mode, self.caption, grow=self.caption))
        self.column.addWidget(self.plot, 1)
        self.workspace.listen(Change.PART, lambda: self.display(self.result))
        self.display(None)

    def work(self) -> Work | str:
        workspace = self.workspace
        if workspace.current is None:
            return ""
        return partial(histogram_view, workspace.current, workspace.descriptor, workspace.references)

    def _choose_mode(self, mode: str) -> None:
        self._wanted_mode = mode
        self.display(self.result)

    def display(self, view: HistogramView | None) -> None:
        self.bars.hide()
        self.heat.hide()
        self.mode.setEnabled(view is not None)
        if view is None:
            self._summary, self._describe_at = "", lambda x, y: ""
            self.mode.offer(_MODES, self._wanted_mode)
            self.caption.clear()
            return
        parts, sections = view.descriptor.parts, view.descriptor.plan.sections
        name = parts[min(self.workspace.part, len(parts) - 1)]
        section = next(section for section in sections if name in section.names)
        joint = sum(length > 1 for length in section.shape) > 1
        offered = [_PART, *[_JOINT] * joint, *[_WHOLE] * (joint or len(sections) > 1)]
        mode = self._wanted_mode if self._wanted_mode in offered else _PART
        self.mode.offer({mode: _MODES[mode] for mode in offered}, mode)
        shares = view.shares[section.bins].reshape(section.shape)
        if mode == _WHOLE:
            self._draw_whole(view)
        elif mode == _JOINT:
            self._draw_joint(section, shares / shares.sum())
        else:
            self._draw_part(section, section.names.index(name), shares / shares.sum())
        self._summary = f"{len(view.shares):,} bins in all"
        self.caption.setText(self._summary)

    def _draw_part(self, section: Section, position: int, joint: Array) -> None:
        part = section.parts[position]
        shares = joint.sum(axis=tuple(axis for axis in range(joint.ndim) if axis != position + 1))
        ranked = part.mapping == "dominant"
        colored = is_categorical(part) and not ranked
        self._draw_bars(
            shares, [QColor(*rgb) for rgb in label_colors(part, True)[: part.bins].tolist()] if colored else None
        )
        self.plot.name_axes("Rank by frequency" if ranked else f"Label of {section.names[position]}", "Share of pixels")
        if len(shares) <= 18:
            ticks = [(n, "non-uni." if is_catch_all(part, n) else str(n)) for n in range(len(shares))]
            self.plot.getAxis("bottom").setTicks([ticks])

        def describe(x: float, y: float) -> str:
            label = min(max(round(x), 0), len(shares) - 1)
            return (
                f"{label} {'' if ranked else bin_name(section.stage, part, label)}".strip() + f": {shares[label]:.2%}"
            )

        self._describe_at = describe

    def _draw_whole(self, view: HistogramView) -> None:
        self._draw_bars(view.shares, None)
        self.plot.name_axes("Bin", "Share")

        def describe(x: float, y: float) -> str:
            position = min(max(round(x), 0), len(view.shares) - 1)
            section = next(section for section in view.descriptor.plan.sections if position < section.bins.stop)
            return f"{_name_bin(section, position - section.start)}: {view.shares[position]:.3%}"

        self._describe_at = describe

    def _draw_bars(self, shares: Array, colors: list[QColor] | None) -> None:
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
            pen=pg.mkPen("#888" if gap else BLUE),
        )
        self.bars.show()
        for side in ("bottom", "left"):
            self.plot.getAxis(side).setTicks(None)
        self.plot.frame((-0.7, len(shares) - 0.3 + 0.02 * len(shares)), (0, 1.05 * shares.max()))

    def _draw_joint(self, section: Section, joint: Array) -> None:
        """The longest late axis runs upward. The others run along x, the shortest outermost, as blocks."""
        names = ("cell", *section.names)
        axes = sorted((axis for axis in range(joint.ndim) if joint.shape[axis] > 1), key=lambda axis: joint.shape[axis])
        order = [axes[-1], *(axis for axis in range(joint.ndim) if axis not in axes), *axes[:-1]]
        table = joint.transpose(order).reshape(joint.shape[axes[-1]], -1)
        positions = np.arange(joint.size).reshape(joint.shape).transpose(order).reshape(table.shape)
        shades = (255 * np.sqrt(table / table.max())).astype(np.uint8)  # the root keeps rare pairs visible
        self.heat.setImage(shades, autoLevels=False, lut=pg.colormap.get("viridis").getLookupTable(nPts=256))
        self.heat.setRect(QRectF(-0.5, -0.5, *table.shape[::-1]))
        self.heat.show()
        inner = joint.shape[axes[-2]]
        blocks = ", ".join(names[axis] for axis in axes[:-2])
        self.plot.name_axes(names[axes[-2]] + (f", in a block for each {blocks}" if blocks else ""), names[axes[-1]])
        for side, length, period in (("bottom", table.shape[1], inner), ("left", len(table), len(table))):
            step = math.ceil(length / 10)
            self.plot.getAxis(side).setTicks([[(n, str(n % period)) for n in range(0, length, step)]])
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
    return ", ".join([f"cell {cell}"] * (section.shape[0] > 1) + named)
