"""The texture map in its three forms: classes, likeness to one region, and clusters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.experiments.fitting import fit_map
from lbpstudio.models.settings import Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.views import ImageView, image_view

if TYPE_CHECKING:
    from lbpstudio.models.maps.texture_map import TextureMap


class TextureView(NamedTuple):
    image: ImageView
    texture_map: "TextureMap | None" = None
    classes: Sequence[str] = ()
    likeness: Array | None = None  # uint8 at the nodes: 255 for the window most like the region
    problem: str = ""


def _view(entry: Entry, texture_map: "TextureMap", classes: Sequence[str]) -> TextureView:
    texture_map = replace(texture_map, pixel_size=entry.sample.known_pixel_size)
    texture_map.unlike_share  # noqa: B018  (here, not on the window's thread)
    return TextureView(image_view(entry, False), texture_map, classes)


def plain_view(entry: Entry) -> TextureView:
    return TextureView(image_view(entry, False))


def or_plain(make: Callable[..., TextureView], entry: Entry, *arguments: object) -> TextureView:
    """The image stays on show beside a problem, since that is where a bad example gets mended."""
    plain = plain_view(entry)
    try:
        return make(entry, *arguments)
    except (ValueError, OSError) as error:
        return plain._replace(problem=str(error))


def class_map(entry: Entry, settings: Settings, references: Sequence[LabelledImage], window: int) -> TextureView:
    model, dataset = fit_map(Dataset((), tuple(references)), window, settings)
    view = _view(entry, model.texture_map(entry.sample), model.classes)
    return view._replace(problem="\n".join(dataset.problems[:3]))


def likeness_map(entry: Entry, region: Entry, settings: Settings, window: int) -> TextureView:
    from lbpstudio.models.maps import likeness
    from lbpstudio.models.maps.texture_map import TextureMap

    values, step = likeness.likeness_map(entry.sample, region.sample, window)
    labels = np.zeros(entry.sample.load().grey.shape, np.int8)
    texture_map = TextureMap(labels, ("region",), values, np.zeros(values.shape, bool), step)
    return TextureView(image_view(entry, False), texture_map, likeness=(255 * values).astype(np.uint8))


def cluster_map(entry: Entry, settings: Settings, count: int, window: int) -> TextureView:
    from lbpstudio.models.maps import clusters

    texture_map = clusters.cluster_map(entry.sample, count, window)
    return _view(entry, texture_map, texture_map.classes)
