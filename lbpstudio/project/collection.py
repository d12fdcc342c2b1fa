"""From the files, folders and class lists that a user names to entries with classes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from lbpstudio.images.sample import Sample
from lbpstudio.project.class_lists import LIST_SUFFIXES, read_class_list
from lbpstudio.project.classes import read_classes
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.folders import find_images


class Collection(NamedTuple):
    labelled: list[LabelledImage]
    problems: list[str]


def collect(paths: Iterable[Path], rule: str | None = None, **preparation: Any) -> Collection:
    """Classes come from a list if the image is in one, and otherwise from folders or names by `rule`.

    `preparation` gives fields of the samples. A pixel size from a list overrules it.
    """
    paths = list(paths)
    lists = [path for path in paths if path.suffix.lower() in LIST_SUFFIXES and path.is_file()]
    files, problems = find_images(path for path in paths if path not in lists)
    known: dict[tuple[Path | None, int | None], tuple[Sample, str]] = {
        (file, None): (Sample(file, **preparation), label)
        for file, label in zip(files, read_classes(files, rule) if files else (), strict=True)
    }
    for path in lists:
        listed = read_class_list(path)
        for sample, label in zip(listed.samples, listed.classes, strict=True):
            size = sample.pixel_size or preparation.get("pixel_size")
            known[sample.path, sample.page] = replace(replace(sample, **preparation), pixel_size=size), label
        problems += listed.problems
    uses = Counter(file.name for file in {file for file, _ in known} if file)

    def entry(sample: Sample) -> Entry:
        assert sample.path is not None
        name = sample.path.name if uses[sample.path.name] == 1 else "/".join(sample.path.parts[-2:])
        return Entry(sample, name if sample.page is None else f"{name} [{sample.page}]")

    return Collection([LabelledImage(entry(sample), label) for sample, label in known.values()], problems)
