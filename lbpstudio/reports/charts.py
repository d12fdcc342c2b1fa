"""Charts as values. The window plots them live, and reports draw them with matplotlib."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from lbpstudio.models.labels import sort_classes
from lbpstudio.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Paul Tol's vibrant and muted colors, which people with any common color blindness can tell apart.
SERIES = (
    "#3388cc",
    "#ee7733",
    "#009988",
    "#ee3377",
    "#ddcc77",
    "#332288",
    "#aa4499",
    "#999999",
    "#33bbee",
    "#999933",
    "#882255",
    "#117733",
)

_MAX_NAMED = 40  # rows of a matrix


class Lines(NamedTuple):
    title: str
    x_label: str
    y_label: str
    x: Sequence[float] | Sequence[str]
    series: Mapping[str, Sequence[float]]
    log_x: bool = False


class Curves(NamedTuple):
    """Lines that each have their own x."""

    title: str
    x_label: str
    y_label: str
    series: Mapping[str, tuple[Array, Array]]


class Confusion(NamedTuple):
    title: str
    classes: Sequence[str]
    counts: Array  # true × predicted

    @property
    def shares(self) -> Array:
        """Of each true class."""
        return np.asarray(self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1))


class Scatter(NamedTuple):
    title: str
    points: Array
    classes: Sequence[str]


class Drawing(Protocol):
    """A chart that lays out its own figure."""

    @property
    def title(self) -> str: ...

    def draw(self, figure: "Figure") -> None: ...


Chart = Lines | Curves | Confusion | Scatter | Drawing


def render(chart: Chart, *formats: str) -> list[bytes]:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):  # a $ in a class name is just a $
        figure = Figure((7, 3.8), dpi=150, layout="constrained")
        if isinstance(chart, Confusion):
            side = min(3 + 0.25 * len(chart.classes), 12)
            figure.set_size_inches(side + 0.5, side)
            _draw_confusion(figure.add_subplot(title=chart.title), chart)
        elif isinstance(chart, Lines | Curves | Scatter):
            axes = figure.add_subplot(title=chart.title)
            if isinstance(chart, Curves):
                names = _draw_curves(axes, chart)
            else:
                names = _draw_lines(axes, chart) if isinstance(chart, Lines) else _draw_scatter(axes, chart)
            axes.spines[["top", "right"]].set_visible(False)
            if 1 < len(names) <= 2 * len(SERIES):
                figure.legend(axes.lines, names, loc="outside right upper", frameon=False)
        else:
            chart.draw(figure)
        streams = [io.BytesIO() for _ in formats]
        for stream, kind in zip(streams, formats, strict=True):
            figure.savefig(stream, format=kind)
    return [stream.getvalue() for stream in streams]


def _style(position: int) -> dict[str, str]:
    return {"color": SERIES[position % len(SERIES)], "marker": "os^Dv"[position % 5]}


def _draw_lines(axes: "Axes", chart: Lines) -> list[str]:
    for position, values in enumerate(chart.series.values()):
        axes.plot(chart.x, values, markersize=4, **_style(position))  # type: ignore[arg-type]
    if chart.log_x:
        axes.set_xscale("log", base=2)
    if not isinstance(chart.x[0], str) and len(chart.x) <= 15:
        axes.set_xticks(np.array(chart.x), [f"{x:.3g}" for x in chart.x])
    elif len(chart.x) > 6 and isinstance(chart.x[0], str):
        axes.tick_params("x", labelrotation=60)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid(alpha=0.25)
    return list(chart.series)


def _draw_curves(axes: "Axes", chart: Curves) -> list[str]:
    for position, (x, y) in enumerate(chart.series.values()):
        axes.plot(x, y, color=SERIES[position % len(SERIES)], linestyle=("-", "--", ":")[position // len(SERIES) % 3])
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid(alpha=0.25)
    return list(chart.series)


def _draw_scatter(axes: "Axes", chart: Scatter) -> list[str]:
    names, numbers = sort_classes(chart.classes)
    for position in range(len(names)):
        axes.plot(*chart.points[numbers == position].T, linestyle="", markersize=4, **_style(position))  # type: ignore[arg-type]
    axes.set(xlabel="Principal component 1", ylabel="Principal component 2")
    return list(map(str, names))


def _draw_confusion(axes: "Axes", chart: Confusion) -> None:
    shares = chart.shares
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="Predicted", ylabel="True class")
    if len(chart.classes) <= _MAX_NAMED:
        axes.set_xticks(range(len(shares)), chart.classes, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(shares)), chart.classes)
        for row, column in np.argwhere(chart.counts):
            ink = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, chart.counts[row, column], ha="center", va="center", color=ink, fontsize=7)
