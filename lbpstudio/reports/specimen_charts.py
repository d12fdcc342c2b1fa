"""The figures of a comparison and of a regression."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.models.statistics.groups import GroupTest
from lbpstudio.models.statistics.patterns import Bin, Pattern
from lbpstudio.models.statistics.regression import Prediction
from lbpstudio.reports.charts import SERIES
from lbpstudio.reports.findings import p_text
from lbpstudio.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LIGHT = (1, 0.6, 0)
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread dots evenly


class SpecimenDots(NamedTuple):
    title: str
    test: GroupTest

    def draw(self, figure: "Figure") -> None:
        test, (strip, plane) = self.test, figure.subplots(1, 2)
        figure.set_size_inches(8, 4)
        figure.suptitle(self.title)
        positions, conditions = np.array([dot.position for dot in test.dots]), test.means.conditions
        across = conditions + 0.36 * ((test.means.specimens * _GOLDEN + 0.5) % 1 - 0.5)
        size = 5 if len(positions) < 100 else 2.5
        for specimen in np.flatnonzero(np.bincount(test.means.specimens) > 1):
            rows = test.means.specimens == specimen
            strip.plot(across[rows], positions[rows, 0], color="#bbbbbb", linewidth=0.6)
        for n in range(len(test.conditions)):
            rows, color, marker = conditions == n, SERIES[n % len(SERIES)], "os^Dv"[n % 5]
            strip.plot(across[rows], positions[rows, 0], marker, color=color, markersize=size, alpha=0.85)
            plane.plot(*positions[rows].T, marker, color=color, markersize=size, alpha=0.85)
            strip.hlines(positions[rows, 0].mean(), n - 0.3, n + 0.3, color="black", linewidth=1, zorder=3)
        first, second = (f"Principal component {n + 1} ({share:.0%})" for n, share in enumerate(test.axis_shares))
        names = [_short(name) for name in test.conditions]
        strip.set_xticks(range(len(names)), names)
        if len(names) * max(map(len, names)) > 36:
            strip.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        strip.set(ylabel=first, xlim=(-0.6, len(names) - 0.4))
        plane.set(xlabel=first, ylabel=second)
        plane.set_aspect("equal", "datalim")
        for axes in (strip, plane):
            axes.spines[["top", "right"]].set_visible(False)


class PatternChanges(NamedTuple):
    """Bins share an axis. Other features have their own units, so each has its own."""

    title: str
    patterns: Sequence[Pattern]

    def draw(self, figure: "Figure") -> None:
        shared = all(pattern.bin for pattern in self.patterns)
        figure.set_size_inches(8, 0.9 + len(self.patterns) * (0.5 if shared else 0.7))
        figure.suptitle(self.title)
        grid = figure.subplots(len(self.patterns), 3, squeeze=False, width_ratios=(1, 6.5, 7))
        for pattern, (glyph, words, axes) in zip(self.patterns, grid, strict=True):
            _draw_glyph(glyph, pattern.bin)
            change = f"{_short(pattern.second)} less {_short(pattern.first)}, {p_text(pattern.p_value)}"
            words.text(0, 0.5, f"{_short(pattern.title, 56)}\n{change}", va="center", fontsize=8, in_layout=False)
            words.set_axis_off()
            value, low, high = np.array(pattern.change) * (100 if pattern.bin else 1)
            axes.axvline(0, color="#999999", linewidth=0.8)
            axes.plot([low, high], [0, 0], "-", [value], [0], "o", color=SERIES[0 if value < 0 else 1])
            axes.set_yticks([])
            axes.locator_params(axis="x", nbins=5)
            axes.spines[["top", "right", "left"]].set_visible(False)
            if shared and axes is not grid[-1, 2]:
                axes.sharex(grid[-1, 2])
                axes.tick_params(bottom=False, labelbottom=False)
                axes.spines["bottom"].set_color("#dddddd")
        unit = "percent of the pixels" if shared else "each feature's unit"
        grid[-1, 2].set_xlabel(f"Change in {unit}, with its 95% interval")


class Example(NamedTuple):
    """A part of an image, and where in it each pattern lies."""

    condition: str
    name: str
    grey: Array
    places: Sequence[Array]


class LitImages(NamedTuple):
    title: str
    patterns: Sequence[Pattern]
    examples: Sequence[Example]

    def draw(self, figure: "Figure") -> None:
        columns = 1 + len(self.patterns)
        figure.set_size_inches(8, 1.3 + len(self.examples) * (8 / columns + 0.1))
        figure.suptitle(self.title)
        heights = (0.25 * columns / 4, *[1] * len(self.examples))
        heads, *rows = figure.subplots(1 + len(self.examples), columns, height_ratios=heights)
        heads[0].set_axis_off()
        for axes, pattern in zip(heads[1:], self.patterns, strict=True):
            _draw_glyph(axes, pattern.bin)
            axes.set_title(textwrap.fill(pattern.title, 26), fontsize=8)
        for row, example in zip(rows, self.examples, strict=True):
            low, high = np.percentile(example.grey[np.isfinite(example.grey)], (0.5, 99.5))
            grey = np.nan_to_num((example.grey - low) / (high - low or 1)).clip(0, 1)[..., None].repeat(3, axis=2)
            row[0].imshow(grey)
            row[0].set(ylabel=_short(example.condition))
            row[0].set_xlabel(_short(example.name, 30), fontsize=8)
            for axes, place in zip(row[1:], example.places, strict=True):
                axes.imshow(np.where(place[..., None], _LIGHT, 0.5 * grey))
            for axes in row:
                axes.set(xticks=[], yticks=[])


class Agreement(NamedTuple):
    title: str
    name: str
    prediction: Prediction

    def draw(self, figure: "Figure") -> None:
        figure.set_size_inches(7, 4.8)
        axes, prediction = (
            figure.add_subplot(title=f"{self.title}: R² = {self.prediction.r_squared:.2f}"),
            self.prediction,
        )
        ends = [end([*prediction.observed, *prediction.predicted]) for end in (min, max)]
        axes.plot(ends, ends, color="#999999", linewidth=0.8)
        size = 5 if len(prediction.observed) < 100 else 2.5
        axes.plot(prediction.observed, prediction.predicted, "o", color=SERIES[0], markersize=size, alpha=0.8)
        axes.set(xlabel=f"Observed {_short(self.name)}", ylabel="Predicted without the specimen", aspect="equal")
        axes.spines[["top", "right"]].set_visible(False)


def _draw_glyph(axes: "Axes", source: Bin | None) -> None:
    """White neighbors have their bit set. A bin of many patterns is grey."""
    axes.set(xlim=(-1.5, 1.5), ylim=(1.5, -1.5), aspect="equal")
    axes.set_axis_off()
    if source is None or not source.section.parts[0].bits:
        return
    offsets, code = np.array(source.section.stage.probe.offsets), source.code
    colors = ["#aaaaaa" if code is None else "white" if code >> p & 1 else "black" for p in range(len(offsets))]
    down, right = (offsets / np.abs(offsets).max()).T
    axes.scatter(right, down, min(28, 1800 / len(offsets) ** 2), colors, edgecolors="#555555", linewidths=0.6)


def _short(name: str, length: int = 22) -> str:
    """The middle goes, since names often differ only at their ends."""
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"
