"""Texture maps of many images, with the areas and objects in them."""

import os
import re
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from contextvars import copy_context
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lbpstudio.experiments import map_outputs
from lbpstudio.experiments.fitting import fit_map
from lbpstudio.experiments.map_outputs import GEOJSON, LABELS, OVERLAY, TABLES, Colors, Maps
from lbpstudio.experiments.result import require_any
from lbpstudio.images.regions import Region
from lbpstudio.images.sample import Sample
from lbpstudio.models.input_spec import skipping_background
from lbpstudio.models.screening import preparation_notes
from lbpstudio.models.settings import MAX_CLUSTERS, MAX_WINDOW, MIN_WINDOW, Settings
from lbpstudio.models.specks import check_smallest, without_specks
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry
from lbpstudio.project.label_regions import for_maps
from lbpstudio.project.words import some
from lbpstudio.reports.exports import make_metadata
from lbpstudio.runtime.cache import ResultCache, caching
from lbpstudio.runtime.checks import whole_in
from lbpstudio.runtime.outputs import OutputFolder, digest_of, outputs_in
from lbpstudio.runtime.tasks import in_steps

if TYPE_CHECKING:
    from lbpstudio.models.maps.texture_map import TextureMap
    from lbpstudio.models.model import Model

__all__ = ["segment"]

_CACHE_BESIDE_SLIDES = 1 << 27  # bytes; their maps need the memory


class _Mapper(NamedTuple):
    dataset: Dataset
    settings: Settings
    classes: list[str]
    prepare: Callable[[Sample], Sample]
    map: Callable[[Sample], "TextureMap"]


def _by_classes(dataset: Dataset, settings: "Settings | Model", window: int | None) -> _Mapper:
    if isinstance(settings, Settings):
        model, dataset = fit_map(for_maps(dataset), window, settings)
    else:
        if settings.pixel_model is None:
            raise ValueError("This model makes no texture maps. A model of volumes can only classify them.")
        dataset = replace(dataset, references=(), label_names=dataset.label_names or settings.label_names)
        model, settings = settings.pixel_model, settings.settings
    return _Mapper(dataset, settings, list(model.classes), model.convert, partial(model.texture_map, window=window))


def _by_clusters(dataset: Dataset, settings: "Settings | Model", window: int | None, count: int) -> _Mapper:
    from lbpstudio.models.maps.clusters import cluster_map

    if not isinstance(settings, Settings):
        raise ValueError("Clusters are found without a model. Give either clusters or a model.")
    classes = [f"Texture {n + 1}" for n in range(whole_in("the number of textures", count, 2, MAX_CLUSTERS))]
    note = "Each image is clustered by itself, so a texture's number means nothing in another image."
    dataset = replace(dataset, references=(), sources=tuple(dataset.files)).adding([note])
    return _Mapper(dataset, settings, classes, skipping_background, partial(cluster_map, count=count, window=window))


def segment(
    dataset: Dataset,
    settings: "Settings | Model",
    window: int | None = None,
    folder: str | os.PathLike[str] | None = None,
    *,
    smallest: int = 0,
    regions: Region | Mapping[str, Region] | None = None,
    colors: Colors = None,
    clusters: int | None = None,
    geojson: bool = False,
) -> Maps:
    """Map the textures in each image, measure the classes, and score them where a label image lies beside the image.

    An image that cannot be used is named among the result's problems, and the others go on.

    Parameters
    ----------
    dataset : Dataset
        The images, and the references: marked regions, images with label images beside them, or whole images.
    settings : Settings or Model
        The classifier's settings; or the `model_` of a fitted or loaded classifier, which needs no references.
    window : int, optional
        The side of the largest area that is judged, in pixels.
    folder : path, optional
        Where to write a label image and an overlay for each image, `areas.csv`, `objects.csv` and `agreement.csv`. In
        a label image, 0 is what was left out and the classes count from 1.
    smallest : int, default 0
        Pieces with fewer pixels join their surroundings.
    regions : Region or dict, optional
        Where to measure: one region for all images, or a region for some, by their names or paths. An image's own mask
        always applies.
    colors : dict or sequence of str, optional
        The overlays' colors, by class or in the classes' order.
    clusters : int, optional
        Divide each image into this many textures, without references.
    geojson : bool, default False
        Write each map into the folder as annotations for QuPath too.

    Returns
    -------
    Maps
        Its table has a row for each image and class.

    Examples
    --------
    >>> from lbpstudio.experiments.segment import segment
    >>> areas = segment(read_dataset("mosaic.png", references="photographs"), TextureClassifier.preset().settings)
    >>> [row[3] for row in areas.table.rows]
    ['brick', 'grass', 'gravel']
    """
    check_smallest(smallest)
    if window is not None:
        whole_in("window", window, MIN_WINDOW, MAX_WINDOW)
    has_slides = any(entry.sample.resolution for entry, _ in dataset.images)
    with ResultCache(_CACHE_BESIDE_SLIDES).active() if has_slides else caching(), ExitStack() as stack:
        dataset = _without_outputs(dataset)
        region_of = _regions_by_entry(regions, [entry for entry, _ in dataset.images if not entry.region])
        mapper = (
            _by_classes(dataset, settings, window)
            if clusters is None
            else _by_clusters(dataset, settings, window, clusters)
        )
        dataset, classes, palette = mapper.dataset, mapper.classes, map_outputs.colors_of(mapper.classes, colors)
        if isinstance(colors, Mapping) and (unused := [name for name in colors if name not in classes]):
            dataset = dataset.adding([f"Colors not used, as they are of no class: {some(unused)}."])
        details = {"window": window, "smallest": smallest, **map_outputs.map_details(classes)}
        metadata, measured, loaded = (
            make_metadata(mapper.settings, dataset, **details),
            list[map_outputs.Measured](),
            [],
        )
        output = None if folder is None else OutputFolder(Path(folder), dataset.files)
        if output is not None:
            # Once a picture is replaced, the tables of an earlier run no longer describe the folder.
            others = tuple(name for name in outputs_in(output.path) if name.partition(".csv")[0] not in TABLES)
            stack.callback(lambda: output.close(keep=others if measured else ("",)))
        writer, writing = stack.enter_context(ThreadPoolExecutor(1)), list[Future[None]]()
        # With one image, the progress is that of its tiles.
        steps = in_steps(list(region_of.items())) if len(region_of) > 1 else region_of.items()
        for entry, region in steps:
            try:
                with entry.sample.named_in_errors():
                    sample = mapper.prepare(entry.sample)
                    if sample.resolution:  # a slide's map is too large to hold beside the last one
                        wait(writing)
                        entry = entry.amended(resolution=sample.resolution)
                    texture_map = without_specks(mapper.map(sample), smallest)
                    within = map_outputs.measuring_region(entry, region)
                    unpaired = entry if clusters is None else replace(entry, paired_mask=None)
                    measured.append(map_outputs.measure(unpaired, texture_map, within, dataset))
            except (ValueError, OSError) as error:
                dataset = dataset.adding(problems=[str(error)])
                continue
            loaded.append((sample, sample.left_out))
            if output is not None:
                # One map is drawn while the next is made. Waiting here keeps maps from piling up in memory.
                for job in writing:
                    job.result()
                endings = (LABELS, OVERLAY, GEOJSON) if geojson else (LABELS, OVERLAY)
                paths = [output.claim(re.sub(r"[/\\:]", "_", entry.name), ending) for ending in endings]
                arguments = paths, entry, texture_map, palette[: len(texture_map.classes)], within, metadata
                writing = [writer.submit(copy_context().run, partial(map_outputs.write_pictures, *arguments))]
                del arguments
            del texture_map
        for job in writing:
            job.result()
        require_any(measured, dataset)
        maps = map_outputs.gather(measured, dataset.adding(preparation_notes(loaded)), mapper.settings, details)
        if output is not None:
            maps._write_tables(output.claim_table)
    return maps


def _without_outputs(dataset: Dataset) -> Dataset:
    """A wildcard names the outputs of an earlier run too. They are no images to map, and no truth unless corrected."""
    written = cache(outputs_in)

    def is_picture(entry: Entry) -> bool:
        path = entry.sample.path
        is_listed = path is not None and path.name in written(path.parent)
        return is_listed or entry.name.endswith((LABELS, OVERLAY))

    def unpaired(entry: Entry) -> Entry:
        mask = entry.paired_mask
        is_unchanged = mask and (digest := written(mask.parent).get(mask.name)) and digest == digest_of(mask)
        return replace(entry, paired_mask=None) if is_unchanged else entry

    images = (image._replace(entry=unpaired(image.entry)) for image in dataset.images if not is_picture(image.entry))
    return replace(dataset, images=tuple(images))


def _regions_by_entry(
    regions: Region | Mapping[str, Region] | None, entries: list[Entry]
) -> dict[Entry, Region | None]:
    if not isinstance(regions, Mapping):
        return dict.fromkeys(entries, regions)
    named = {str(key): region for key, region in regions.items()}
    if unknown := named.keys() - {key for entry in entries for key in (entry.name, entry.where)}:
        raise ValueError(f"There is a measuring region for {some(sorted(unknown))}, but no image of that name.")
    return {entry: named.get(entry.name, named.get(entry.where)) for entry in entries}
