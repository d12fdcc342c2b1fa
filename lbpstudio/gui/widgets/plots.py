"""pyqtgraph set up as every plot here wants it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from itertools import cycle
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QColor

from lbpstudio.gui import theme
from lbpstudio.gui.theme.palettes import pen
from lbpstudio.reports.charts import SERIES, Lines

# Row-major uint8 with a lookup table is wrapped for display without a copy.
pg.setConfigOptions(imageAxisOrder="row-major", antialias=True)


def ink() -> QColor:
    return QColor(theme.colors().text)


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A plot in the theme's colors. The wheel zooms along x, and a double click shows everything again."""

    legend_corner = (-4, 2)  # negative from the right

    def __init__(self, x_label: str, y_label: str, **axes: Any) -> None:
        super().__init__(enableMenu=False, axisItems=axes)
        self.setAccessibleName(f"Plot of {y_label or 'results'}")
        self._home: dict[str, tuple[float, float]] = {}
        self._ticks: dict[str, list[tuple[int, str]] | None] = {}
        self._named: Sequence[tuple[Any, str]] = ()
        self.named_on_paper: Sequence[tuple[Any, str]] = ()  # legend entries for exports only
        self.hideButtons()
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)  # partial ones leave traces
        self.setMouseEnabled(x=True, y=False)
        self.plotItem.layout.setContentsMargins(0, 6, 4, 0)
        for side in ("bottom", "left"):
            self.getAxis(side).setStyle(maxTickLevel=0 if side == "left" else 1, tickLength=3)
        self.getAxis("bottom").setStyle(hideOverlappingLabels=False)  # or the outermost numbers go missing
        self.name_axes(x_label, y_label)
        self.apply_theme()

    def name_axes(self, x_label: str, y_label: str) -> None:
        for side, text in (("bottom", x_label), ("left", y_label)):
            axis = self.getAxis(side)
            if axis.labelText != text:
                axis.setLabel(text or None, siPrefixEnableRanges=())  # or 0.05 would read 50
                axis.showLabel(bool(text))

    def set_ticks(self, side: str, ticks: list[tuple[int, str]] | None) -> None:
        """None leaves them to pyqtgraph. Setting the same ones again would lay the axis out anew."""
        if ticks != self._ticks.get(side):
            self._ticks[side] = ticks
            self.getAxis(side).setTicks(None if ticks is None else [ticks])

    def frame(self, x: tuple[float, float], y: tuple[float, float], keep_zoom: bool = False) -> None:
        kept, self._home = keep_zoom and self._home.get("xRange") == x, {"xRange": x, "yRange": y}
        self.setLimits(xMin=x[0], xMax=x[1])
        self.setRange(xRange=None if kept else x, yRange=y, padding=0)

    def mouseDoubleClickEvent(self, event: QEvent) -> None:
        if self._home:
            self.setRange(**self._home, padding=0)

    def changeEvent(self, event: QEvent) -> None:
        # Qt also reports a change of style each time that a widget around the plot gets a parent.
        restyled = event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange) and "_theme" in vars(self)
        if restyled and self._theme != (theme.colors(), theme.font("small")):
            self.apply_theme()
        super().changeEvent(event)

    def sizeHint(self) -> QSize:
        return QSize(200, 100)

    def apply_theme(self, on_paper: bool = False) -> None:
        self._theme = theme.colors(), theme.font("small")
        text = QColor("black") if on_paper else QColor(theme.colors().muted)
        self.setBackground(QColor("white") if on_paper else theme.colors().card)
        for side in ("bottom", "left"):
            axis = self.getAxis(side)
            axis.setPen(pen(theme.colors().line))
            axis.setTextPen(text)
            axis.setTickFont(theme.font("small"))
            axis.label.setFont(theme.font("small"))
        if self.plotItem.legend is not None:
            self.plotItem.legend.setLabelTextColor(text)
            self.plotItem.legend.setBrush(self._legend_brush())
            for _, label in self.plotItem.legend.items:
                label.setText(label.text, color=text)

    @contextmanager
    def on_paper(self, magnification: float) -> Iterator[None]:
        """Black on white, with the full legend. Lines are widened, since their widths are in the device's pixels."""
        named, curves = (
            self._named,
            [item for item in self.scene().items() if isinstance(item, pg.PlotCurveItem | pg.ErrorBarItem)],
        )
        pens = [pg.mkPen(curve.opts["pen"]) for curve in curves]
        for curve, usual in zip(curves, pens, strict=True):
            curve.opts["pen"] = pg.mkPen(
                usual.color(), width=usual.widthF() * magnification / self.devicePixelRatioF(), style=usual.style()
            )
        self.name_items([*self.named_on_paper, *named])
        self.apply_theme(on_paper=True)
        for side in ("bottom", "left"):
            self.getAxis(side).setPen(pg.mkPen("#555", width=magnification))
            self.getAxis(side).setTextPen(QColor("black"))
        yield
        for curve, usual in zip(curves, pens, strict=True):
            curve.opts["pen"] = usual
        self.name_items(named)
        self.apply_theme()

    def _legend_brush(self) -> QColor:
        color = QColor(self.backgroundBrush().color())
        color.setAlpha(200)
        return color

    def name_items(self, named: Sequence[tuple[Any, str]]) -> None:
        """Fill the legend."""
        if list(named) == list(self._named):
            return
        legend = self.plotItem.legend or self.addLegend(
            offset=self.legend_corner,
            verticalSpacing=-6,
            labelTextColor=ink(),
            labelTextSize=f"{theme.font('small').pointSizeF():.0f}pt",
        )
        self._named = named
        legend.clear()
        legend.setBrush(self._legend_brush())
        for item, name in named:
            legend.addItem(item, escape(name))
        legend.setVisible(bool(named))
        legend.setGeometry(0, 0, 0, 0)
        legend.updateSize()

    def draw_lines(self, chart: Lines | None) -> None:
        self.clear()
        if chart is None:
            self.name_items([])
            return
        named = isinstance(chart.x[0], str)
        x = (
            np.arange(len(chart.x))
            if named
            else np.log2(np.array(chart.x))
            if chart.log_x
            else np.array(chart.x, float)
        )
        lines = [
            (
                self.plot(
                    x,
                    np.array(y, float),
                    pen=pen(color, 2),
                    symbol="o",
                    symbolSize=5,
                    symbolBrush=color,
                    symbolPen=None,
                    connect="finite",
                ),
                name,
            )
            for (name, y), color in zip(chart.series.items(), cycle(SERIES), strict=False)
        ]
        step = math.ceil((len(x) - 1) / 4) if len(x) > 15 else math.ceil(len(x) / 8)
        self.getAxis("bottom").setTicks(
            [[(at, name if named else f"{name:g}") for at, name in zip(x[::step], chart.x[::step], strict=True)]]
        )
        self.name_axes(chart.x_label, chart.y_label)
        self.name_items(lines if 1 < len(lines) <= len(SERIES) else [])
        values = np.array(list(chart.series.values()), float)
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        width, height = np.ptp(x) or 1, np.ptp(values) or 1
        # The right third is left free for the legend.
        self.frame(
            (x[0] - 0.04 * width, x[-1] + (0.5 if len(lines) > 1 else 0.04) * width),
            (values.min() - 0.05 * height, values.max() + 0.05 * height),
        )
