"""From dropped or chosen paths to list entries."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lbpstudio.files.classes import read_classes
from lbpstudio.files.folders import find_images
from lbpstudio.images.sample import Sample
from lbpstudio.workspace.state import Entry


class Opened(NamedTuple):
    entries: list[Entry]
    classes: list[str]
    problems: list[str]


def open_paths(paths: Iterable[Path]) -> Opened:
    files, problems = find_images(paths)
    uses = Counter(file.name for file in files)
    names = [file.name if uses[file.name] == 1 else f"{file.parent.name}/{file.name}" for file in files]
    entries = [Entry(Sample(file), name) for file, name in zip(files, names, strict=True)]
    return Opened(entries, read_classes(files) if files else [], problems)
