"""The texture map in its three forms, ready to paint: classes, likeness to one region, and clusters."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.experiments.fitting import fit_map
from lbpstudio.images.label_images import read_label_image
from lbpstudio.images.regions import Point, Region
from lbpstudio.images.sample import Sample
from lbpstudio.models.specks import without_specks
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry
from lbpstudio.project.label_regions import for_maps
from lbpstudio.project.project import Project
from lbpstudio.reports.overlay import outlines
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.workspace.slide_views import Frame, analyzed_part, frame_of
from lbpstudio.workspace.views import ImageView, zoomable_view

if TYPE_CHECKING:
    from lbpstudio.models.maps.likeness import Likeness
    from lbpstudio.models.maps.texture_map import TextureMap
    from lbpstudio.models.model import Model

OUTLINE = 128  # added to the shade of a class along its border
_OUTLINED_PIXELS = 1 << 26  # a larger map is shown without outlines, which would take as much memory again
_PLACES = 24  # along an image's longer side, among which the least sure is sought
_UNSURE = 0.5  # the mean doubt in a place that is worth painting


class TextureView(NamedTuple):
    image: ImageView
    texture_map: "TextureMap | None" = None
    likeness: "Likeness | None" = None
    shades: Array | None = None  # uint8: each pixel's class, or each node's likeness
    doubt: Array | None = None  # uint8, at the nodes
    least_sure: Point | None = None
    problem: str = ""
    part: Entry | None = None  # of a slide: what was mapped, which may be less than all of it
    whole: "Callable[[], TextureMap] | None" = None  # maps all of it, if that is so

    @property
    def entry(self) -> Entry:
        return self.part or self.image.entry

    @property
    def frame(self) -> Frame | None:
        return frame_of(self.entry.sample, self.image.entry.sample)

    @property
    def classes(self) -> Sequence[str]:
        return self.texture_map.classes if self.texture_map else ()


def plain_view(entry: Entry) -> TextureView:
    return TextureView(zoomable_view(entry, False))


def over_analyzed_channel(view: TextureView) -> TextureView:
    entry = view.image.entry
    return view._replace(image=zoomable_view(entry, False, with_color=entry.sample.channel is None))


def or_plain(make: Callable[..., TextureView], entry: Entry, *arguments: object) -> TextureView:
    """The image stays on show beside a problem, since that is where a bad example gets mended."""
    try:
        return make(entry, *arguments)
    except (ValueError, OSError) as error:
        return plain_view(entry)._replace(problem=str(error))


def class_view(entry: Entry, project: Project, model: "Model | None" = None, in_view: Box | None = None) -> TextureView:
    if model is not None:
        return _view(entry, partial(model.texture_map, window=project.window), project, in_view, model)
    dataset = for_maps(Dataset((), project.references, label_names=project.label_names))
    learned, dataset = fit_map(dataset, project.window, project.settings)
    return _view(entry, learned.texture_map, project, in_view)._replace(problem="\n".join(dataset.problems[:3]))


def cluster_view(entry: Entry, project: Project, count: int, in_view: Box | None = None) -> TextureView:
    from lbpstudio.models.maps.clusters import cluster_map

    return _view(entry, partial(cluster_map, count=count, window=project.window), project, in_view)


def likeness_view(entry: Entry, project: Project, region: Entry, in_view: Box | None = None) -> TextureView:
    from lbpstudio.models.maps.likeness import likeness_map

    part = analyzed_part(entry, in_view)
    likeness = likeness_map(part.sample, region.sample, project.window)
    return TextureView(zoomable_view(entry, False), None, likeness, (255 * likeness.values).astype(np.uint8), part=part)


def as_mapped(entry: Entry, model: "Model | None") -> Entry:
    """A model brings its own resolution for slides."""
    if model is None or model.pixel_model is None or not entry.sample.resolution:
        return entry
    return entry.amended(resolution=model.pixel_model.convert(entry.sample).resolution)


def _view(
    entry: Entry,
    make: Callable[[Sample], "TextureMap"],
    project: Project,
    in_view: Box | None,
    model: "Model | None" = None,
) -> TextureView:
    def mapped(entry: Entry) -> "TextureMap":
        return without_specks(make(entry.sample), project.smallest)

    whole = as_mapped(entry, model)
    texture_map = mapped(part := analyzed_part(whole, in_view))
    labels = texture_map.labels.astype(np.int8, copy=False)
    shades = labels.view(np.uint8)
    if labels.size <= _OUTLINED_PIXELS:
        shades = shades | outlines(labels, max(1, round(max(labels.shape) / 700))) * np.uint8(OUTLINE)
    rows, columns = (
        np.minimum(np.arange(count) * texture_map.step, end - 1).astype(np.intp)
        for count, end in zip(texture_map.confidence.shape, labels.shape, strict=True)
    )
    doubt = (255 - 255 * texture_map.confidence.astype(np.float32)).astype(np.uint8)
    doubt *= labels.take(rows, axis=0).take(columns, axis=1) >= 0
    image = zoomable_view(entry, False)
    if image.pixels.mask is not None and image.pixels.mask.shape == labels.shape:
        image = image._replace(pixels=image.pixels._replace(mask=labels >= 0))  # paint on glass gets it mapped
    view = TextureView(image, texture_map, None, shades, doubt, _least_sure(doubt, texture_map.step))
    return view._replace(part=part, whole=None if part is whole else partial(mapped, whole))


def _least_sure(doubt: Array, step: float) -> Point | None:
    """A border is always in doubt, but only along a line, so the doubt is averaged over small squares."""
    side = max(1, min(max(doubt.shape) // _PLACES, *doubt.shape))
    rows, columns = (length // side for length in doubt.shape)
    means = (
        doubt[: rows * side, : columns * side].reshape(rows, side, columns, side).mean(axis=(1, 3), dtype=np.float32)
    )
    row, column = np.unravel_index(means.argmax(), means.shape)
    place = round((column + 0.5) * side * step), round((row + 0.5) * side * step)
    return place if means[row, column] > 255 * _UNSURE else None


def suggest_label_names(view: TextureView, path: Path, project: Project) -> dict[float, str]:
    """For each value of a label image, the class that it already has, or else the one whose examples lie on it."""
    (labels, legend), entry = read_label_image(path), view.image.entry
    entry.amended(mask=labels >= labels.min(), crop=None).sample.load(0)  # says so if the shapes differ
    votes: dict[float, dict[str, int]] = {value: {} for value in legend.values}
    for reference, name in project.references:
        if reference.image == entry.image and isinstance(shape := reference.sample.mask, Region):
            box = shape.bounds.within(Box.of(labels.shape))
            for value, count in zip(*np.unique(labels[box.slices][shape.paint(box)], return_counts=True), strict=True):
                votes[float(value)][name] = votes[float(value)].get(name, 0) + int(count)
    given = {value: legend.given_name(value, dict(project.label_names)) for value in votes}
    return {
        value: name if name and name in view.classes else max(votes[value], key=votes[value].__getitem__, default="")
        for value, name in given.items()
    }
