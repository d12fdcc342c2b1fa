"""Regions for one image, from a label image or from a file of ImageJ or QuPath."""

from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.annotations.reading import is_annotation_file, read_annotations
from lbpstudio.images.label_images import usual_name
from lbpstudio.images.masks import label_values
from lbpstudio.images.readers import open_image
from lbpstudio.images.regions import Labelled
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.words import counted
from lbpstudio.runtime.arrays import Box
from lbpstudio.workspace.edits import region_of


class RegionFile(NamedTuple):
    regions: list[LabelledImage]
    colors: dict[str, str]  # by class
    note: str


def read_region_file(path: Path, image: Entry, label: str) -> RegionFile:
    """`label` is for the regions that bring no class."""
    if not is_annotation_file(path):
        values = label_values(path)
        image.amended(mask=Labelled(path, values[0]), crop=None).sample.load(0)  # says so if the shapes differ
        names = map(usual_name, values) if len(values) > 1 else [label]
        return RegionFile(
            [region_of(image, Labelled(path, value), name) for value, name in zip(values, names, strict=True)], {}, ""
        )
    annotations, colors, passed_over = read_annotations(path, image.sample.path)
    whole, page = _extent(image), image.sample.page or 0
    here = [item for item in annotations if item.page in (None, page) and all(item.region.bounds.within(whole).shape)]
    if not here:
        raise ValueError(
            f"No region of {path.name} lies on {image.name}. Show the image that they were drawn on first."
        )
    note = f"{counted(len(here), 'region')} from {path.name}."
    if len(here) < len(annotations):
        note += f" Outside the image or on other pages: {len(annotations) - len(here):,}."
    regions = [region_of(image, item.region, item.label or label, item.name) for item in here]
    return RegionFile(regions, colors, f"{note} {passed_over}".strip())


def _extent(image: Entry) -> Box:
    if image.sample.path is None:
        return Box.of(image.amended(crop=None).sample.load().grey.shape)
    with open_image(image.sample.path, image.sample.page or 0) as source:
        return Box.of(source.shape[-3:-1])
