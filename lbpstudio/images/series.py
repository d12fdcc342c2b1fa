"""Finding the volumes among scans' files: each DICOM series, and each file with several slices."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.readers import open_image
from lbpstudio.images.readers.dicom import page_in_folder, split_series
from lbpstudio.images.readers.dicom_headers import Header, is_dicom, other_object, read_header
from lbpstudio.images.readers.formats import is_scan
from lbpstudio.runtime.tasks import check_cancelled


class Stack(NamedTuple):
    path: Path  # a file, or the folder of a series
    page: int | None  # its first, if there are several volumes at the path
    files: list[Path]


def find_stacks(files: Sequence[Path], any_format: bool) -> list[Stack]:
    """Unless `any_format`, only scans count, and a series only if its slices have positions and are all named."""
    stacks, folders = [], dict[Path, list[Header]]()
    for file in files:
        check_cancelled()
        if is_dicom(file):
            with suppress(Exception):  # reading its pixels will name the cause
                if len((header := read_header(file)).frames) == 1:
                    folders.setdefault(file.parent, []).append(header)
                    continue
        if (any_format or is_scan(file)) and _may_have_pages(file):
            stacks.append(Stack(file, None, [file]))
    return stacks + [stack for folder, headers in folders.items() for stack in _series(folder, headers, any_format)]


def slices_in(folder: Path) -> list[Path]:
    """The DICOM images directly in it; none if it is no folder."""
    with suppress(OSError, ValueError):
        return [f for f in sorted(folder.iterdir()) if f.name[0] != "." and is_dicom(f) and not other_object(f)]
    return []


def _may_have_pages(file: Path) -> bool:
    with suppress(ValueError, OSError), open_image(file) as source:
        return source.page_count > 1
    return not is_dicom(file)


def _series(folder: Path, headers: list[Header], any_format: bool) -> Iterator[Stack]:
    for series in split_series(headers):
        for volume in series.volumes:
            files = [one.header.path for one in volume]
            if not (volume[0].frame.position or any_format):
                continue
            try:
                page = page_in_folder(files[0])
                with open_image(folder, page) as source:
                    depth, pages = source.scene.axes.get(series.geometry.axis, 1), source.page_count
            except ValueError:  # a slice is damaged, which loading the volume will say
                page, depth, pages = None, len(files), len(files)
            if depth > 1 and (any_format or len(files) == depth):
                yield Stack(folder, page if pages > depth else None, files)
