"""Two sides, A and B: their pictures, their histograms and the distance between them."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QLabel

from lbpstudio.gui import names
from lbpstudio.gui.canvas.canvas import Canvas, link
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.theme import GAP
from lbpstudio.gui.theme.palettes import BLUE, GREY, ORANGE, pen, swatch
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.views.label_map import show_labels
from lbpstudio.gui.widgets import Card, Chooser, caption, plain_label, row
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.models.settings import DISTANCES
from lbpstudio.workspace.comparison import ComparisonView, SideView, compare
from lbpstudio.workspace.state import Change

_MAX_STEPS = 4096


_LETTERS = {"A": BLUE, "B": ORANGE}


class SideCard(Card):
    """One side's image and label map."""

    def __init__(self, letter: str) -> None:
        super().__init__(letter, padded=False)
        self.header.insertWidget(0, QLabel(pixmap=swatch(_LETTERS[letter])))
        self.part = Chooser(f"Which label map of {letter} to show", quiet=True)
        self.header.addWidget(self.part)
        self.image, self.map = Canvas(f"Image {letter}", photograph=True), Canvas(f"Label map {letter}")
        link(self.image, self.map)
        self.column.addLayout(row(self.image, self.map, spacing=2))
        self.column.setContentsMargins(0, GAP, 0, GAP)

    def present(self, shown: SideView | None) -> None:
        if shown is None:
            self.image.show_shades(None)
            self.map.show_shades(None)
            return
        sample, parts = shown.side.entry.sample, names.of_parts(shown.side.descriptor)
        changed = f" · {names.of_perturbation(sample.perturbation)}" if sample.perturbation else ""
        changed += f" at {sample.resample_to:.4g} µm a pixel" if sample.resample_to else ""
        self.notice.say(shown.side.entry.caption + changed, bool(sample.perturbation))
        self.part.offer(parts, str(shown.side.part), parts)
        self.part.setVisible(len(parts) > 1)
        self.image.show_shades(shown.image.shades, frame=shown.image.frame)
        show_labels(self.map, shown.labels)


class Comparison(LiveView):
    """The histograms. It also fills `cards`, which its owner places."""

    def __init__(self, services: Services) -> None:
        follows = Change.SUBJECT | Change.OPERATOR | Change.PART | Change.PINNED
        super().__init__(services, "Both histograms", "Comparing", follows, Change.REFERENCES)
        self.cards = [SideCard(letter) for letter in _LETTERS]
        link(self.cards[0].map, self.cards[1].map)
        self.cards[0].part.chosen.connect(self._choose_part_of_a)
        self.cards[1].part.chosen.connect(lambda position: self.workspace.show_part(int(position)))
        self.plot = Plot("Pattern label", "Share of pixels")
        fixed = {name: formula for name, formula in DISTANCES.items() if name != "learned"}
        self.measure = Chooser("The distance between the whole histograms", fixed, names.DISTANCE, quiet=True)
        self.measure.select("hellinger")  # as the curve beside it
        self.measure.chosen.connect(lambda: self.display(self.result))
        self.distance = plain_label(wrap=False, role="heading")
        self.meaning = caption()
        self.column.addLayout(row(self.distance, self.meaning, None, self.measure))
        self.column.addWidget(self.plot, 1)

    def _choose_part_of_a(self, position: str) -> None:
        self.workspace.set_pinned(
            descriptor=self.workspace.pinned.descriptor or self.workspace.descriptor, part=int(position)
        )

    def work(self) -> Work | str:
        sides = self.workspace.sides
        return partial(compare, sides, self.workspace.references) if sides else "Open an image to compare."

    def figure(self) -> Figure | None:
        return [*(card.notice for card in self.cards), self.plot] if self.result else None

    def display(self, view: ComparisonView | None) -> None:
        self.plot.clear()
        for position, card in enumerate(self.cards):
            card.present(view.sides[position] if view else None)
        if view is None:
            return
        self.distance.setText(f"{view.distances[self.measure.current]:.3g}" if view.distances else "No")
        same = view.sides[0].side == view.sides[1].side
        self.meaning.setText("distance, until you disturb B or change a side" if same else "distance from B to A")
        first, second = (shown.shares for shown in view.sides)
        curves = [("A", first, BLUE), ("B", second, ORANGE)]
        if view.distances and len(first) == len(second):
            curves.append(("B − A", second - first, GREY))
        named = []
        for name, shares, color in curves:
            shares = shares[:_MAX_STEPS]
            fill = {"fillLevel": 0, "brush": color + "66"} if name != "B" else {}  # so that B never hides A
            curve = pg.PlotCurveItem(
                np.arange(len(shares) + 1) - 0.5,
                shares,
                stepMode="center",
                pen=pen(color, width=1 if fill or len(shares) > 64 else 2),
                **fill,
            )
            self.plot.addItem(curve)
            named.append((curve, name))
        self.plot.name_items(named)
        length, values = (
            min(max(len(first), len(second)), _MAX_STEPS),
            np.concatenate([shares for _, shares, _ in curves]),
        )
        self.plot.frame((-0.6, 1.25 * length), (1.1 * min(values.min(), 0), 1.1 * values.max()), keep_zoom=True)
        self.plot.getAxis("bottom").setTicks([[(n, str(n)) for n in range(0, length, -(-length // 12))]])
        axes = dict.fromkeys(names.of_bins(shown.labels.part) for shown in view.sides)
        self.plot.name_axes(" and ".join(axes), "Share of pixels")
        if not view.distances:
            self.notice.say("They have different bins.", fault=False)
