"""Finding the images in folders."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.readers.dicom_headers import is_dicom, other_object
from lbpstudio.images.readers.formats import IMAGE_SUFFIXES, UNREAD
from lbpstudio.project.words import some
from lbpstudio.runtime.outputs import MANIFEST, outputs_in
from lbpstudio.runtime.tasks import check_cancelled

_DIGITS = re.compile(r"[0-9]+")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


class Found(NamedTuple):
    files: list[Path]
    problems: list[str]
    others: list[Path]  # the files in the folders that are no images


def find_images(paths: Iterable[Path]) -> Found:
    """The files among `paths` and the images anywhere in the folders among them, each once, in natural order."""
    files: list[Path] = []
    problems: list[str] = []
    others: list[Path] = []
    for path in (Path(os.path.abspath(path)) for path in paths):  # noqa: PTH100  (a link keeps its own name and class)
        if path.is_dir():
            before = len(others)
            inside = _walk(path, problems, others)
            files += sorted(inside, key=partial(_natural_order, skipped=len(str(path))))
            if not inside:
                unread = [file for file in others[before:] if _unread_format(file)]
                problems.append(f"There are no images in {path}" + (f", only {kinds_of(unread)}." if unread else "."))
        elif path.exists():
            files.append(path)
        else:
            problems.append(f"{path} does not exist.")
    return Found(list(dict.fromkeys(files)), problems, list(dict.fromkeys(others)))


def _natural_order(file: Path, skipped: int) -> str:
    """Text that sorts folder by folder, with numbers by their value and before letters. `skipped` is a common start."""
    text = unicodedata.normalize("NFD", str(file)[skipped:]).casefold().replace(os.sep, "\0")
    return _DIGITS.sub(lambda digits: "\1" + digits[0].zfill(24), text)


def _walk(root: Path, problems: list[str], others: list[Path]) -> list[Path]:
    def report(error: OSError) -> None:
        problems.append(f"Cannot list {error.filename}: {error.strerror}.")

    files: list[Path] = []
    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=report, followlinks=True):
        check_cancelled()
        real = os.path.realpath(folder)
        if real in visited:  # a link back to a folder already listed
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name != "__MACOSX")
        parent = Path(folder)
        outputs = outputs_in(parent) if MANIFEST in names else {}
        for name in names:
            if not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_FILES and name not in outputs:
                (files if _is_image(file := parent / name) else others).append(file)
    return files


def _is_image(file: Path) -> bool:
    if is_dicom(file):
        check_cancelled()
        return not other_object(file)
    return file.name.lower().endswith(IMAGE_SUFFIXES)


def _unread_format(file: Path) -> str:
    if is_dicom(file) and (kind := other_object(file)):
        return f"DICOM {kind}"
    return f"{file.suffix.lower()} ({known[0]}, not supported)" if (known := UNREAD.get(file.suffix.lower())) else ""


def kinds_of(files: Iterable[Path]) -> str:
    """How many there are of each kind. Those that a user may have taken for images come first."""
    kinds = Counter((not (name := _unread_format(file)), name or file.suffix.lower()) for file in files)
    ranked = sorted(kinds.most_common(), key=lambda item: item[0][0])
    return some([f"{count:,} {name or 'without a suffix'}" for (_, name), count in ranked], 6)


def inner_folders(files: Sequence[Path]) -> list[tuple[str, ...]]:
    """For each file, its folders below the one that holds them all."""
    folders = [file.parts[:-1] for file in files]
    depth = len(common_start(folders))
    return [folder[depth:] for folder in folders]


def common_start(folders: Iterable[tuple[str, ...]]) -> list[str]:
    levels = map(set, zip(*set(folders), strict=False))
    return [names.pop() for names in takewhile(lambda names: len(names) == 1, levels)]
