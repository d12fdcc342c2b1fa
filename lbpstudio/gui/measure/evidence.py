"""What a comparison rests on: a dot for each specimen, the patterns that differ, and the images."""

from functools import partial
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QHeaderView, QLabel, QWidget

from lbpstudio.experiments.compare import Comparison
from lbpstudio.experiments.regress import Regression
from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.layers import Layer
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.measure.marks import bin_icon
from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.theme.palettes import GREY, ORANGE, lookup_table, pen
from lbpstudio.gui.views.base import LiveView, Services, View, Work
from lbpstudio.gui.widgets import Chooser, Notice, column, plain_tip
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.models.labels import class_order
from lbpstudio.models.statistics.design import LEVEL
from lbpstudio.models.statistics.patterns import Pattern
from lbpstudio.project.words import counted
from lbpstudio.reports.charts import SERIES
from lbpstudio.reports.findings import p_text
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace import differences
from lbpstudio.workspace.differences import MAX_PICTURES, Outcome, Picture, Specimen
from lbpstudio.workspace.measurements import feature_titles
from lbpstudio.workspace.state import Change

_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread dots evenly
_HINT = "Click a dot to see its images."
_NONE_DIFFERS = "None is shown to differ, after correcting for multiple tests."
_NOT_TESTED = "These specimens are too few to show that any differs."
_TYPICAL = "typical"
_LIT = lookup_table(["black", ORANGE])
_LIT[0, 3] = 90


def _named(specimen: Specimen) -> str:
    return f"{specimen.name}, {specimen.level}"


def _padded(values: Array) -> tuple[float, float]:
    margin = 0.1 * (np.ptp(values) or 1)
    return values.min() - margin, values.max() + margin


class Dots(View):
    picked = Signal(int)

    def __init__(self, services: Services) -> None:
        super().__init__(services, "One dot for each specimen")
        self.specimens: list[Specimen] = []
        self.plot = Plot("Condition", "Texture")
        self.plot.setMouseEnabled(x=False)
        self.dots = pg.ScatterPlotItem(size=11, pen=None, hoverable=True, hoverSize=15, tip=None)
        self.dots.sigClicked.connect(lambda _, points, event: self.picked.emit(int(points[0].index())))
        self.dots.sigHovered.connect(self._hover)
        self.ring = pg.ScatterPlotItem(size=20, pen=pen(ORANGE, 2), brush=None)
        self.ring.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.column.addWidget(self.plot)

    def figure(self) -> Figure | None:
        return [self.plot] if self.specimens else None

    def _hover(self, _: object, points: Any) -> None:
        text = _HINT
        if len(points):
            specimen = self.specimens[points[0].index()]
            text = f"{_named(specimen)}: {counted(len(specimen.images), 'image')}"
        self.notice.say(text, fault=False)

    def mark(self, position: int | None) -> None:
        self.ring.setData(pos=[] if position is None else [self.dots.points()[position].pos()])

    def present(self, outcome: Outcome) -> None:
        self.specimens = differences.specimens_in(outcome)
        self.plot.clear()
        self._compare(outcome) if isinstance(outcome, Comparison) else self._regress(outcome)
        self.dots.setSize(11 if len(self.specimens) < 100 else 6)
        self.plot.addItem(self.ring)
        self.plot.addItem(self.dots)
        self.mark(None)
        self.notice.say(_HINT, fault=False)

    def _compare(self, outcome: Comparison) -> None:
        test = outcome.test
        levels, specimens, count = test.means.conditions, test.means.specimens, len(test.conditions)
        x, y = levels + 0.36 * ((specimens * _GOLDEN + 0.5) % 1 - 0.5), np.array([dot.position[0] for dot in test.dots])
        for specimen in np.flatnonzero(np.bincount(specimens) > 1):
            self.plot.plot(x[specimens == specimen], y[specimens == specimen], pen=pen(GREY, 0.6))
        for level in range(count):
            self.plot.plot([level - 0.3, level + 0.3], [y[levels == level].mean()] * 2, pen=pen(GREY, 2))
        self.dots.setData(x, y, brush=[pg.mkBrush(SERIES[level % len(SERIES)]) for level in levels])
        names = (
            self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 540 // count) for name in test.conditions
        )
        self.plot.set_ticks("bottom", list(enumerate(names)))
        self.plot.name_axes(
            "Condition, with its mean as a bar", f"Texture, first component ({test.axis_shares[0]:.0%})"
        )
        self.plot.frame((-0.6, count - 0.4), _padded(y))

    def _regress(self, outcome: Regression) -> None:
        points = outcome.prediction
        ends = _padded(np.concatenate([points.observed, points.predicted]))
        self.plot.plot(ends, ends, pen=pen(GREY, dashed=True))
        self.dots.setData(points.observed, points.predicted, brush=pg.mkBrush(SERIES[0]))
        self.plot.set_ticks("bottom", None)
        self.plot.name_axes(
            f"Observed {escape(outcome.name)}; the line is a perfect prediction", "Predicted without the specimen"
        )
        self.plot.frame(ends, ends)


def _change(pattern: Pattern) -> str:
    value, low, high = (f"{100 * part:.2f}" if pattern.bin else f"{part:.3g}" for part in pattern.change)
    sign = "+" if pattern.change.value > 0 else ""
    return f"{sign}{value}{'%' if pattern.bin else ''} ({low} to {high})".replace("-", "−")


class Patterns(View):
    picked = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Patterns that differ")
        self.chosen: Pattern | None = None
        self._titles: dict[str, str] = {}
        self.model = RowsModel[Pattern](self, [])
        self.table = table_view(self.model, "The patterns that differ")
        self.table.setIconSize(QSize(22, 22))
        self.table.setSelectionMode(self.table.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setResizeContentsPrecision(20)
        self.table.selectionModel().currentRowChanged.connect(self._pick)
        self.table.clicked.connect(self._pick)
        self.column.addWidget(self.table)

    def title_of(self, pattern: Pattern) -> str:
        return differences.title_of(pattern, self._titles)

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen = self.model.rows[index.row()]
            self.picked.emit()

    def present(self, outcome: Outcome) -> None:
        self.chosen, self._titles = None, feature_titles(outcome.described.extractor)
        self.setVisible(isinstance(outcome, Comparison))
        if not isinstance(outcome, Comparison):
            return
        noun = "Feature" if self._titles else "Pattern"
        roles = {
            Role.DecorationRole: lambda one: bin_icon(one.bin),
            Role.ToolTipRole: lambda one: plain_tip(self.title_of(one)),
        }
        columns = [Column[Pattern](noun, self.title_of, roles), Column("Change (95% interval)", _change)]
        conditions = outcome.test.conditions
        if len(conditions) > 2:
            columns.insert(1, Column("From, to", lambda one: f"{one.first}, {one.second}"))
        self.model.columns = [*columns, Column("p", lambda one: p_text(one.p_value).lstrip("p= "))]
        self.model.fill(outcome.patterns)
        for position in range(1, len(self.model.columns)):
            self.table.horizontalHeader().setSectionResizeMode(position, QHeaderView.ResizeMode.ResizeToContents)
        self.title.setText(f"{noun}s that differ")
        way = "From {} to {}. ".format(*conditions) if len(conditions) == 2 else ""
        way += "In % of the pixels. " if any(one.bin for one in outcome.patterns) else ""
        self.notice.say(f"{way}p is corrected." if outcome.patterns else "", fault=False)
        is_tested = outcome.test.design is not None and outcome.test.design.smallest_p < LEVEL
        self.show_empty("" if outcome.patterns else _NONE_DIFFERS if is_tested else _NOT_TESTED)
        self.table.setCurrentIndex(self.model.index(0, 0))


class _Tile(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas, self.caption = Canvas("An image of the comparison", photograph=True), Notice()
        self.canvas.setMinimumSize(40, 40)
        self.lit = self.canvas.add(Layer(), 1)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.setLayout(layout := column(self.canvas, self.caption, None, spacing=2))
        layout.setStretchFactor(self.canvas, 1000)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.canvas.setMaximumHeight(max(self.width(), 40))  # so that the caption stays under its picture

    def present(self, picture: Picture) -> None:
        self.canvas.show_shades(picture.shades)
        self.canvas.fit()
        self.lit.present(picture.lit, _LIT)
        self.caption.say(picture.caption, fault=False)
        self.setToolTip(plain_tip(picture.name))


class Pictures(LiveView):
    """A typical image of each condition with the selected pattern lit, or the images of one specimen."""

    def __init__(self, services: Services, dots: Dots, patterns: Patterns) -> None:
        super().__init__(services, "Images", "", Change(0))
        self._outcome: Outcome | None = None
        self._dots, self._patterns, self.tiles = dots, patterns, list[_Tile]()
        self.whose = Chooser("Whose images to show", quiet=True)
        self.whose.chosen.connect(self.refresh)
        self.header.addWidget(self.whose)
        self.about: QLabel = Notice()
        self._grid = QGridLayout()
        self.column.addWidget(self.about)
        self.column.addLayout(self._grid, 1)
        dots.picked.connect(lambda position: self._show_of(str(position)))
        patterns.picked.connect(lambda: self._show_of(_TYPICAL))

    def _show_of(self, whose: str) -> None:
        self.whose.select(whose)
        self.refresh()

    def present(self, outcome: Outcome) -> None:
        self._outcome = outcome
        titles = {_TYPICAL: "Typical of each condition" if isinstance(outcome, Comparison) else "Lowest and highest"}
        ordered = sorted(enumerate(self._dots.specimens), key=lambda one: class_order(one[1].name))
        titles |= {str(position): _named(specimen) for position, specimen in ordered}
        self.whose.offer(dict.fromkeys(titles, ""), _TYPICAL, titles)
        self.refresh()

    def work(self) -> Work | str:
        if self._outcome is None:
            return "The images appear here."
        position, pattern = None if self.whose.current == _TYPICAL else int(self.whose.current), self._patterns.chosen
        self._dots.mark(position)
        if position is None:
            lit = pattern is not None and pattern.bin is not None
            words = "" if pattern is None else self._patterns.title_of(pattern)
            self.about.setText(f"{words}{', in orange' if lit else ''}. Figures are means." if words else "")
            return partial(differences.typical_pictures, self._outcome, pattern)
        specimen = self._dots.specimens[position]
        first = f"The first {MAX_PICTURES} of " if len(specimen.images) > MAX_PICTURES else ""
        self.about.setText(first + counted(len(specimen.images), "image"))
        return partial(differences.specimen_pictures, self._outcome.described, specimen)

    def display(self, pictures: list[Picture] | None) -> None:
        pictures = pictures or []
        self.tiles += [_Tile() for _ in pictures[len(self.tiles) :]]
        across = 1 if len(pictures) <= 2 else 2 if len(pictures) <= 6 else 3
        for position, tile in enumerate(self.tiles):
            self._grid.removeWidget(tile)
            self._grid.addWidget(tile, *divmod(position, across))
            tile.setVisible(position < len(pictures))
        for tile, picture in zip(self.tiles, pictures, strict=False):
            tile.present(picture)
