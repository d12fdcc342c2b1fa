"""The texture map in its three forms: classes, likeness to one region, and clusters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.experiments.batches import fit, fitted
from lbpstudio.models.settings import Settings
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.views import ImageView, image_view

if TYPE_CHECKING:
    from lbpstudio.models.segmentation import TextureMap


class TextureView(NamedTuple):
    image: ImageView
    found: "TextureMap | None" = None
    classes: Sequence[str] = ()
    likeness: Array | None = None  # uint8 at the nodes: 255 for the window most like the region
    problem: str = ""


def _view(entry: Entry, found: "TextureMap", classes: Sequence[str]) -> TextureView:
    found = replace(found, pixel_size=entry.sample.known_pixel_size)
    found.unlike_share  # noqa: B018  (here, not on the window's thread)
    return TextureView(image_view(entry, False), found, classes)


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
    model = fit(replace(settings, k=1), references)
    return _view(entry, model.texture_map(entry.sample, window), list(map(str, model.classes_)))


def likeness_map(entry: Entry, region: Entry, settings: Settings, window: int) -> TextureView:
    plain = Settings(settings.descriptor, "hellinger")
    found = fit(plain, [LabelledImage(region, "region")]).texture_map(entry.sample, window)
    distances = found.distances[0]
    measured = distances[distances > 0] if distances.any() else distances
    near, far = float(measured.min()), float(np.percentile(measured, 90))
    likeness = (
        255 * ((far - distances) / max(far - near, 1e-6)).clip(0, 1) if far > near else np.full(distances.shape, 255)
    )
    return TextureView(image_view(entry, False), found, likeness=likeness.astype(np.uint8))


def cluster_map(entry: Entry, settings: Settings, count: int, window: int) -> TextureView:
    from lbpstudio.models.segmentation import Segmenter

    pixels, descriptor = entry.sample.load(), fitted(settings.descriptor, [LabelledImage(entry, "")])
    found = Segmenter.from_clusters(descriptor, pixels, count, window).map(pixels)
    return _view(entry, found, [f"Texture {number + 1}" for number in range(len(found.distances))])
