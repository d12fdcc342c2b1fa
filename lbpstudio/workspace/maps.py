"""The texture map in its three forms: classes, likeness to one region, and clusters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.experiments.fitting import fit_model
from lbpstudio.models.settings import Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.views import ImageView, image_view

if TYPE_CHECKING:
    from lbpstudio.models.segmentation import TextureMap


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
    model, dataset, _ = fit_model(Dataset((), tuple(references)), settings.for_maps)
    view = _view(entry, model.texture_map(entry.sample, window), list(map(str, model.classes)))
    return view._replace(problem="\n".join(dataset.problems[:3]))


def likeness_map(entry: Entry, region: Entry, settings: Settings, window: int) -> TextureView:
    plain = Settings(settings.for_maps.descriptor, "hellinger")
    model, *_ = fit_model(Dataset((), (LabelledImage(region, "region"),)), plain)
    texture_map = model.texture_map(entry.sample, window)
    distances = texture_map.distances[0]
    measured = distances[distances > 0] if distances.any() else distances
    near, far = float(measured.min()), float(np.percentile(measured, 90))
    likeness = (
        255 * ((far - distances) / max(far - near, 1e-6)).clip(0, 1) if far > near else np.full(distances.shape, 255)
    )
    return TextureView(image_view(entry, False), texture_map, likeness=likeness.astype(np.uint8))


def cluster_map(entry: Entry, settings: Settings, count: int, window: int) -> TextureView:
    from lbpstudio.models.segmentation import Segmenter

    pixels, descriptor = entry.sample.load(), settings.for_maps.patterns.fit([entry.sample])
    texture_map = Segmenter.from_clusters(descriptor, pixels, count, window).map(pixels)
    return _view(entry, texture_map, [f"Texture {number + 1}" for number in range(len(texture_map.distances))])
