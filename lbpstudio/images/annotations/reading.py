"""From an annotation file to regions on the pages of an image."""

import gzip
import os
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lbpstudio.images.annotations.imagej import read_roi
from lbpstudio.images.annotations.objects import Annotation, Drawn, NoAnnotations
from lbpstudio.images.annotations.qupath import read_geojson
from lbpstudio.images.files import file_state
from lbpstudio.images.readers import open_image
from lbpstudio.images.regions import Region, Shape, Union
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import one_of
from lbpstudio.runtime.storage import MAX_TEXT_BYTES, read_text
from lbpstudio.runtime.tasks import Cancelled, check_cancelled

ANNOTATION_SUFFIXES = (".geojson", ".geojson.gz", ".geojson.zip", ".json", ".roi", ".zip")
MAX_OBJECTS = 200_000

_NAMED = 4  # of the objects that are passed over


class Annotations(NamedTuple):
    regions: list[Annotation]
    colors: dict[str, str]  # by class, as #rrggbb
    passed_over: str  # a sentence, or empty


class _PastLimit(Exception):
    """Its text is the limit."""


def is_annotation_file(name: object) -> bool:
    return isinstance(name, str | os.PathLike) and os.fspath(name).lower().endswith(ANNOTATION_SUFFIXES)


def read_regions(
    path: str | os.PathLike[str], image: str | os.PathLike[str] | None = None, objects: str | None = None
) -> list[Annotation]:
    """Read the regions that were drawn in ImageJ or QuPath.

    Points, thin lines and other things without an area are named in a warning and passed over. A file may hold 200,000
    objects and 256 MB, once unpacked.

    Parameters
    ----------
    path : str or path-like
        An ImageJ .roi file or RoiSet .zip, or GeoJSON, which may be packed as .zip or .gz.
    image : str or path-like, optional
        The image that they were drawn on. It is needed only to number the pages of a stack with both depth and time.
    objects : {"annotations", "detections", "all"}, optional
        Which of QuPath's objects to read. Cells and tiles are detections. By default, the annotations if there are any.

    Returns
    -------
    list of Annotation
        Each is a tuple of the region, its name, its class and its page.

    Raises
    ------
    ValueError
        If the file is damaged, of another kind, or past a limit.

    Examples
    --------
    >>> from lbpstudio.images.annotations import read_regions, write_geojson
    >>> from lbpstudio.images.regions import Rectangle
    >>> write_geojson("mosaic.geojson", [(Rectangle(10, 10, 80, 60), "Corner", "brick")])
    >>> [(name, label, page) for region, name, label, page in read_regions("mosaic.geojson")]
    [('Corner', 'brick', None)]
    """
    annotations = read_annotations(Path(path), None if image is None else Path(image), objects)
    if annotations.passed_over:
        warnings.warn(annotations.passed_over, stacklevel=2)
    return annotations.regions


def read_annotations(path: Path, image: Path | None = None, objects: str | None = None) -> Annotations:
    if objects is not None:
        one_of("objects", objects, ("annotations", "detections", "all"))
    drawn = _read(path)
    areas = [item for item in drawn if _has_area(item)]
    passed = [
        f"{item.kind if item.region is None else 'empty shape'} {item.name!r}".removesuffix(" ''")
        for item in drawn
        if not _has_area(item)
    ]
    passed = passed[:_NAMED] + ([f"{len(passed) - _NAMED:,} more without an area"] if len(passed) > _NAMED else [])
    objects = objects or ("detections" if all(item.is_detection for item in areas) else "annotations")
    kept = [item for item in areas if objects == "all" or item.is_detection == (objects == "detections")]
    if len(kept) < len(areas):
        passed.append(f"its {'annotations' if objects == 'detections' else 'detections'} ({len(areas) - len(kept):,})")
    pages = _pages([item.plane for item in kept], path, image)
    return Annotations(
        [
            Annotation(item.region, item.name, item.label, page)
            for item, page in zip(kept, pages, strict=True)
            if item.region
        ],
        {item.label: item.color for item in kept if item.label and item.color},
        f"Passed over in {path.name}: {', '.join(passed)}." if passed else "",
    )


def as_mask(path: Path, image: Path | None, page: int | None) -> Region:
    """All the regions of the file that lie on this page."""

    def union() -> Region:
        annotations = read_annotations(path, image)
        regions = [item.region for item in annotations.regions if page is None or item.page in (None, page)]
        if not regions:
            place = f" on page {page}" if annotations.regions else ""
            raise ValueError(f"{path} has no region with an area{place}. {annotations.passed_over}".strip())
        shape = Shape(part for region in regions if isinstance(region, Shape) for part in region.parts)
        others = [region for region in regions if not isinstance(region, Shape)]
        return Union((*others, shape) if len(others) < len(regions) else tuple(others))

    return cached(lambda: ("annotated", file_state(path), image and file_state(image), page), union)


def _has_area(item: Drawn) -> bool:
    return item.region is not None and all(item.region.bounds.shape)


def _read(path: Path) -> list[Drawn]:
    suffix = path.suffix.lower()
    text = "" if suffix in (".roi", ".zip", ".gz") else read_text(path)
    try:
        if suffix == ".zip":
            drawn = _read_zip(path)
        elif suffix in (".roi", ".gz"):
            with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
                content = file.read(MAX_TEXT_BYTES + 1)
            _check_limits(len(content), 0)
            drawn = _decoded(content, PurePosixPath(path.name))
        elif suffix == ".json" and '"coordinates"' not in text:  # instruments leave JSON of their own beside images
            raise NoAnnotations("it holds no GeoJSON shapes.")
        else:
            drawn = read_geojson(text)
        _check_limits(0, len(drawn))
    except (Cancelled, MemoryError):
        raise
    except NoAnnotations as error:
        raise NoAnnotations(f"Cannot read regions from {path}: {error}") from None
    except _PastLimit as error:
        raise ValueError(f"Cannot read regions from {path}: it is past the limit of {error}.") from None
    except Exception as error:  # zip, zlib, JSON, struct and NumPy each report damage in their own way
        if isinstance(error, OSError) and error.strerror and error.filename:
            raise type(error)(f"Cannot read {path}: {error.strerror}.") from None
        kind = {".roi": "an ImageJ ROI", ".zip": "a zip of ImageJ ROIs or GeoJSON"}.get(suffix, "GeoJSON")
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"Cannot read {path} as {kind}: it is damaged or cut short ({cause}).") from None
    return drawn


def _check_limits(size: int, count: int) -> None:
    if size > MAX_TEXT_BYTES or count > MAX_OBJECTS:
        raise _PastLimit(f"{MAX_OBJECTS:,} objects" if count > MAX_OBJECTS else f"{MAX_TEXT_BYTES >> 20} MB, unpacked")


def _decoded(content: bytes, name: PurePosixPath) -> list[Drawn]:
    check_cancelled()
    return [read_roi(content, name.stem)] if name.suffix.lower() == ".roi" else read_geojson(content)


def _read_zip(path: Path) -> list[Drawn]:
    with zipfile.ZipFile(path) as archive:
        named = [(member, PurePosixPath(member.filename)) for member in archive.infolist()]
        # macOS adds a hidden twin of each file.
        named = [item for item in named if item[1].suffix.lower() in (".roi", ".geojson") and item[1].name[0] != "."]
        if not named:
            raise NoAnnotations("it holds no .roi or .geojson files.")
        _check_limits(sum(member.file_size for member, _ in named), len(named))
        return [item for member, name in named for item in _decoded(archive.open(member).read(member.file_size), name)]


def _pages(planes: Sequence[Mapping[str, int]], path: Path, image: Path | None) -> list[int | None]:
    used = {axis for plane in planes for axis, position in plane.items() if position}
    if image is not None and any(planes):
        with open_image(image, 0) as source:
            sizes, count = dict(zip(source.axes[:-3], source.shape, strict=False)), source.page_count
        if count == 1:
            return [None] * len(planes)
        if len([size for size in sizes.values() if size > 1]) > 1:
            return [_page(plane, sizes) for plane in planes]
    elif not used and all(len(plane) != 1 for plane in planes):
        return [None] * len(planes)
    if {"Z", "T"} <= used:
        raise ValueError(f"The regions of {path} differ in depth and in time. Name the stack that they were drawn on.")
    return [max(plane.values(), default=None) for plane in planes]


def _page(plane: Mapping[str, int], sizes: Mapping[str, int]) -> int | None:
    if not plane or "" in plane:
        return plane.get("")
    page = 0
    for axis, size in sizes.items():
        page = page * size + plane.get(axis, 0)
    return page
