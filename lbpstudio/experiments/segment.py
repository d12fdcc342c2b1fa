"""Texture maps of many images, and the area of each class in them."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from lbpstudio.experiments.fitting import fit_model
from lbpstudio.experiments.result import Result, require_any
from lbpstudio.models.screening import preparation_notes
from lbpstudio.models.settings import Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry
from lbpstudio.reports.exports import Table, make_metadata, write_labels
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.outputs import OutputFolder
from lbpstudio.runtime.tasks import in_steps

if TYPE_CHECKING:
    from lbpstudio.models.model import Model
    from lbpstudio.models.segmentation import TextureMap

__all__ = ["segment"]

_HEADER = ("file", "page", "label", "class", "pixels", "share", "area_um2", "share_unlike_references")
_ENDING = ".labels.tif"


def segment(
    dataset: Dataset, settings: "Settings | Model", window: int = 48, folder: str | os.PathLike[str] | None = None
) -> Result:
    """Map the textures in each image, and measure the area of each class.

    Parameters
    ----------
    dataset : Dataset
        The images, and the references, which are often marked regions.
    settings : Settings or Model
        The classifier's settings; or the `model_` of a fitted or loaded classifier, which needs no references.
    window : int, default 48
        The side of the area that is judged, in pixels.
    folder : path, optional
        Where to write a label image for each image, and `areas.csv`. In a label image, 0 is what was left out and the
        classes count from 1.

    Returns
    -------
    Result
        Its table has a row for each image and class.

    Examples
    --------
    >>> from lbpstudio.experiments.segment import segment
    >>> areas = segment(read_dataset("mosaic.png", references="photographs"), TextureClassifier.preset().settings)
    >>> [row[3] for row in areas.table.rows]
    ['brick', 'grass', 'gravel']
    """
    with caching(), ExitStack() as stack:
        model, dataset, _ = fit_model(dataset, settings.for_maps if isinstance(settings, Settings) else settings)
        model.segmenter(window)  # so that a fault of the settings is not taken for one of each image
        entries = [entry for entry, _ in dataset.images if not entry.region and not entry.name.endswith(_ENDING)]
        classes, rows, loaded = list(map(str, model.classes)), list[Sequence[object]](), []
        details = map_details(window, classes)
        metadata = make_metadata(model.settings, dataset, **details)
        output = None if folder is None else OutputFolder(Path(folder), dataset.files)
        if output is not None:
            stack.callback(output.close, keep=("",))
        for entry in in_steps(entries):
            try:
                sample = model.map_spec.convert(entry.sample)
                texture_map = model.texture_map(sample, window)
            except (ValueError, OSError) as error:
                dataset = dataset.adding(problems=[str(error)])
                continue
            rows += area_table(entry, texture_map, classes).rows
            loaded.append((sample, sample.left_out))
            if output is not None:
                path = output.claim(re.sub(r"[/\\:]", "_", entry.name), _ENDING)
                write_labels(path, texture_map.numbered_from_one(), metadata, texture_map.pixel_size)
        require_any(rows, dataset)
        result = Result(
            dataset.adding(preparation_notes(loaded)), model.settings, Table("Areas", _HEADER, rows), "", details
        )
        if output is not None:
            result.save(output.claim_table("areas"))
    return result


def map_details(window: int, classes: Sequence[str]) -> dict[str, object]:
    return {"window": window, "classes": ["(left out)", *classes]}


def area_table(entry: Entry, texture_map: "TextureMap", classes: Sequence[str]) -> Table:
    """`label` is the value in the exported image, where 0 is what was left out."""
    size, areas, unlike = texture_map.pixel_size, texture_map.areas.tolist(), texture_map.unlike_shares.tolist()
    rows = [
        [
            entry.where,
            entry.sample.page,
            n + 1,
            name,
            area,
            area / max(sum(areas), 1),
            size and area * size**2,
            unlike[n],
        ]
        for n, (name, area) in enumerate(zip(classes, areas, strict=True))
    ]
    return Table("Areas", _HEADER, rows)
