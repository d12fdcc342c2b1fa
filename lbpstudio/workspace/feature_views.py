"""The feature map of the image on show, ready to paint."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lbpstudio.experiments.feature_maps import feature_map, mappable_features
from lbpstudio.experiments.features import fit_for_table
from lbpstudio.models.settings import Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project import Project
from lbpstudio.reports.exports import make_metadata, write_labels
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.measurements import measured_by
from lbpstudio.workspace.shading import finite_range, to_shades
from lbpstudio.workspace.slices import shown_slice
from lbpstudio.workspace.views import ImageView, image_view

_PIXELS_SHOWN = 1 << 21  # of a larger image, only every nth row and column is mapped on the screen


class FeatureView(NamedTuple):
    image: ImageView
    feature: str
    window: int
    values: Array
    step: int
    shades: Array  # 0 where there is no value
    limits: tuple[float, float]


def mapped_feature(project: Project) -> str:
    """The chosen one if it is on offer, or else the first, or else nothing."""
    choices = mappable_features(measured_by(project))
    return project.measuring.feature if project.measuring.feature in choices else next(iter(choices), "")


def heat_shades(values: Array, low: float, high: float) -> Array:
    """From 1 to 255, which leaves 0 for NaN."""
    shades: Array = to_shades(values, low, high).clip(1) * (values == values)
    return shades


def _map(project: Project, entry: Entry, step: int) -> tuple[Array, Settings, Dataset]:
    entry = shown_slice(entry)
    dataset = Dataset((LabelledImage(entry, ""),), project.references)
    extractor, spec, dataset = fit_for_table(dataset, measured_by(project))
    sample = replace(spec, pixel_size=None).convert(entry.sample)
    values = feature_map(sample, extractor, mapped_feature(project), project.measuring.window, step)
    return values, Settings(extractor), dataset


def feature_view(project: Project, entry: Entry) -> FeatureView:
    image = image_view(entry, stretch=False)
    step = math.ceil(math.sqrt(image.pixels.grey.size / _PIXELS_SHOWN))
    values = _map(project, entry, step)[0]
    low, high = finite_range(values, stretch=True)
    limits = (low, high) if high > low else finite_range(values)
    return FeatureView(
        image, mapped_feature(project), project.measuring.window, values, step, heat_shades(values, *limits), limits
    )


def save_feature_map(project: Project, entry: Entry, path: Path) -> None:
    values, settings, dataset = _map(project, entry, 1)
    metadata = make_metadata(
        settings, dataset, feature=mapped_feature(project), window=project.measuring.window, step=1
    )
    write_labels(path, values, metadata, entry.sample.known_pixel_size)
