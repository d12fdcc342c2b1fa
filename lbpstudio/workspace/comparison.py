"""Two images or two descriptors, side by side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lbpstudio.models.input_spec import InputSpec, common_pixel_size
from lbpstudio.models.settings import DISTANCES, Settings
from lbpstudio.project.entries import LabelledImage
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.state import Side
from lbpstudio.workspace.views import ImageView, MapView, histogram_view, map_view, zoomable_view


class SideView(NamedTuple):
    side: Side
    image: ImageView
    labels: MapView
    shares: Array  # of the part on show


class ComparisonView(NamedTuple):
    sides: list[SideView]
    distances: dict[str, float]  # between the whole histograms; empty if their bins do not correspond


def compare(sides: Sequence[Side], references: Sequence[LabelledImage]) -> ComparisonView:
    from lbpstudio.models.neighbors.distances import distances

    spec = InputSpec(pixel_size=common_pixel_size(side.entry.sample for side in sides))
    sides = [side._replace(entry=replace(side.entry, sample=spec.resampled(side.entry.sample))) for side in sides]
    histograms = [histogram_view(side.entry, Settings(side.descriptor), references) for side in sides]
    views = [
        SideView(
            side,
            zoomable_view(side.entry, False),
            map_view(side.entry, side.descriptor, side.part, references),
            histogram.of_part(side.part),
        )
        for side, histogram in zip(sides, histograms, strict=True)
    ]
    layouts = [
        (len(view.shares), [(s.shape, [part.mapping for part in s.parts]) for s in view.descriptor.plan.sections])
        for view in histograms
    ]
    names = [name for name in DISTANCES if name != "learned"] if layouts[0] == layouts[1] else []
    return ComparisonView(
        views, {name: distances(histograms[1].shares, histograms[0].shares, name).item() for name in names}
    )
