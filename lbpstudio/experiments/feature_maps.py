"""Maps of one feature in a window around each pixel."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.features import fit_for_table
from lbpstudio.experiments.result import IMAGE_COLUMNS, Result, image_cells, require_any
from lbpstudio.features.extractor import Extractor, Sum, told_apart
from lbpstudio.features.glcm import GLCM
from lbpstudio.features.scaled import unscaled
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import ImageLike, as_sample
from lbpstudio.models.screening import preparation_notes
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.feature_maps import map_patterns, pattern_features
from lbpstudio.project.dataset import Dataset
from lbpstudio.reports.exports import Table, make_metadata, write_labels
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import whole_in
from lbpstudio.runtime.outputs import OutputFolder
from lbpstudio.runtime.tasks import in_steps

__all__ = ["feature_map", "feature_maps", "mappable_features"]

WINDOW, MAX_WINDOW = 15, 511

_HEADER = ("file", *IMAGE_COLUMNS, "map", "pixels", "minimum", "mean", "maximum")
_ENDING = ".map.tif"
_NAMED = 40  # features in a message


class _Mappable(NamedTuple):
    title: str
    compute: Callable[..., Array]  # from the pixels, with `window` and `step`


def _mappable(extractor: Extractor) -> dict[str, _Mappable]:
    if isinstance(extractor, PatternExtractor):
        return {
            name: _Mappable(feature.title, partial(map_patterns, extractor, feature=name))
            for name, feature in pattern_features(extractor).items()
        }
    if isinstance(extractor, GLCM):
        return {
            name: _Mappable(title, partial(extractor.map_feature, feature=name))
            for name, title in extractor.titles.items()
        }
    if isinstance(extractor, Sum):
        left, right = _mappable(extractor.left), _mappable(extractor.right)
        return dict(zip(told_apart([*left, *right]), [*left.values(), *right.values()], strict=True))
    return {}


def _mapper(extractor: Extractor, feature: str, window: int, step: int) -> Callable[[Pixels], Array]:
    """It checks the settings at once, so that a fault of theirs is not taken for one of each image."""
    choices = _mappable(unscaled(Settings(extractor).descriptor))
    if not choices:
        raise ValueError(f"{extractor!r} has no feature that can be mapped. Use a Descriptor or GLCM.")
    if (chosen := choices.get(feature) or choices.get(f"glcm_{feature}")) is None:
        more = f" and {len(choices) - _NAMED:,} more" if len(choices) > _NAMED else ""
        raise ValueError(f"Unknown feature {feature!r}. Choose from {', '.join(list(choices)[:_NAMED])}{more}.")
    window, step = whole_in("window", window, 3, MAX_WINDOW), whole_in("step", step, 1, 1 << 16)
    if window % 2 == 0:
        raise ValueError(f"A window has a pixel at its center, so its side is odd. Use {window + 1}, not {window}.")

    def compute(pixels: Pixels) -> Array:
        if pixels.others:
            raise ValueError("A feature map is of one channel, but several are chosen.")
        return chosen.compute(pixels, window=window, step=step)

    return compute


def mappable_features(extractor: Extractor) -> dict[str, str]:
    """List the features that `feature_map` can map with an extractor.

    Parameters
    ----------
    extractor : Extractor
        A descriptor, a `GLCM`, or a sum with either in it.

    Returns
    -------
    dict
        Each feature's name, and its title in plain words.

    Examples
    --------
    >>> from lbpstudio.experiments.feature_maps import mappable_features
    >>> titles = mappable_features(Descriptor() + GLCM())
    >>> titles["entropy"], titles["pattern=4"], titles["glcm_contrast"]
    ('Pattern entropy', 'Share of pattern 4, edge', 'Contrast')
    """
    return {name: feature.title for name, feature in _mappable(unscaled(extractor)).items()}


def feature_map(image: ImageLike, extractor: Extractor, feature: str, window: int = WINDOW, step: int = 1) -> Array:
    """Compute one feature in a square window around each pixel, on all threads.

    A window holds only what lies in the image and in the mask. Grey levels are binned, and patterns labelled, once for
    the whole image, so that a value means the same everywhere in the map.

    Parameters
    ----------
    image : array, path or Sample
        The image, with one channel.
    extractor : Extractor
        A descriptor, a `GLCM`, or a sum with either in it.
    feature : str
        One of `mappable_features`, such as "pattern=4", "entropy" or "glcm_contrast". The "glcm_" may be left off.
    window : int, default 15
        The window's side in pixels: an odd number from 3 to 511.
    step : int, default 1
        For a quick preview, compute only every nth row and column. That gives `feature_map(...)[::step, ::step]`.

    Returns
    -------
    ndarray of float32
        The map. It is NaN outside the mask, and where a window holds nothing to count.

    Examples
    --------
    >>> from lbpstudio.experiments.feature_maps import feature_map
    >>> feature_map("photographs/brick.png", GLCM(), "contrast", window=21, step=4).shape
    (128, 128)
    """
    compute, sample = _mapper(extractor, feature, window, step), as_sample(image)
    with sample.named_in_errors():
        return compute(sample.load())


def feature_maps(
    dataset: Dataset,
    extractor: Extractor,
    feature: str,
    window: int = WINDOW,
    step: int = 1,
    folder: str | os.PathLike[str] | None = None,
) -> Result:
    """Map one feature in each image, in the image's own pixels. One that cannot be used is named, and the rest go on.

    Parameters
    ----------
    dataset : Dataset
        The images. Its references are used only by a descriptor that learns.
    extractor : Extractor
        As in `feature_map`.
    feature : str
        As in `feature_map`.
    window : int, default 15
        As in `feature_map`.
    step : int, default 1
        As in `feature_map`. The saved pixel size grows with it.
    folder : path, optional
        Where to write each map, as a 32-bit floating-point TIFF with its pixel size, and `maps.csv`.

    Returns
    -------
    Result
        Its table has a row for each map, with its file and its least, mean and greatest value.

    Examples
    --------
    >>> from lbpstudio.experiments.feature_maps import feature_maps
    >>> maps = feature_maps(read_dataset("photographs"), Descriptor(), "entropy", folder="maps")
    >>> read_image("maps/brick.png.entropy.map.tif").dtype
    dtype('float32')
    """
    _mapper(extractor, feature, window, step)
    extractor, spec, dataset = fit_for_table(dataset, extractor)
    spec, compute = replace(spec, pixel_size=None), _mapper(extractor, feature, window, step)
    details = {"feature": feature, "window": window, "step": step}
    metadata = make_metadata(Settings(extractor), dataset, **details)
    rows, loaded = list[Sequence[object]](), []
    with ExitStack() as stack:
        output = None if folder is None else OutputFolder(Path(folder), dataset.files)
        if output is not None:
            stack.callback(output.close, keep=("",))
        for image in in_steps([image for image in dataset.images if not image.entry.name.endswith(_ENDING)]):
            try:
                with (sample := spec.convert(image.entry.sample)).named_in_errors():
                    values = compute(sample.load())
                    if not (known := values[~np.isnan(values)]).size:
                        raise ValueError("Nothing is left to count in any window of the map.")
            except (ValueError, OSError) as error:
                dataset = dataset.adding(problems=[str(error)])
                continue
            name, size = "", sample.resample_to or sample.known_pixel_size
            if output is not None:
                path = output.claim(re.sub(r"[/\\:]", "_", f"{image.entry.caption}.{feature}"), _ENDING)
                write_labels(path, values, metadata, size and size * step)
                name = path.name
            extremes = float(known.min()), float(known.mean(dtype=np.float64)), float(known.max())
            rows.append([image.entry.where, *image_cells(image), name, known.size, *extremes])
            loaded.append((sample, sample.left_out))
        require_any(rows, dataset)
        table = Table("Maps", _HEADER, rows)
        result = Result(dataset.adding(preparation_notes(loaded)), Settings(extractor), table, "", details)
        if output is not None:
            result.save(output.claim_table("maps"))
    return result
