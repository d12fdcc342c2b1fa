"""The texture map in its three forms, ready to paint: classes, likeness to one region, and clusters."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.experiments.fitting import fit_map
from lbpstudio.images.label_images import read_label_image
from lbpstudio.images.regions import Point, Region
from lbpstudio.models.specks import without_specks
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry
from lbpstudio.project.label_regions import for_maps
from lbpstudio.project.project import Project
from lbpstudio.reports.overlay import outlines
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.workspace.views import ImageView, image_view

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

    @property
    def classes(self) -> Sequence[str]:
        return self.texture_map.classes if self.texture_map else ()


def plain_view(entry: Entry) -> TextureView:
    return TextureView(image_view(entry, False))


def or_plain(make: Callable[..., TextureView], entry: Entry, *arguments: object) -> TextureView:
    """The image stays on show beside a problem, since that is where a bad example gets mended."""
    try:
        return make(entry, *arguments)
    except (ValueError, OSError) as error:
        return plain_view(entry)._replace(problem=str(error))


def class_view(entry: Entry, project: Project, model: "Model | None" = None) -> TextureView:
    if model is not None:
        return _view(entry, model.texture_map(entry.sample, project.window), project)
    dataset = for_maps(Dataset((), project.references, label_names=project.label_names))
    learned, dataset = fit_map(dataset, project.window, project.settings)
    return _view(entry, learned.texture_map(entry.sample), project)._replace(problem="\n".join(dataset.problems[:3]))


def cluster_view(entry: Entry, project: Project, count: int) -> TextureView:
    from lbpstudio.models.maps.clusters import cluster_map

    return _view(entry, cluster_map(entry.sample, count, project.window), project)


def likeness_view(entry: Entry, project: Project, region: Entry) -> TextureView:
    from lbpstudio.models.maps.likeness import likeness_map

    likeness = likeness_map(entry.sample, region.sample, project.window)
    return TextureView(image_view(entry, False), likeness=likeness, shades=(255 * likeness.values).astype(np.uint8))


def _view(entry: Entry, texture_map: "TextureMap", project: Project) -> TextureView:
    texture_map = without_specks(texture_map, project.smallest)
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
    return TextureView(image_view(entry, False), texture_map, None, shades, doubt, _least_sure(doubt, texture_map.step))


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
