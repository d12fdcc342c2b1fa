"""From the files, folders, class lists and projects that a user names to a `Dataset`."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lbpstudio.images.files import file_state
from lbpstudio.images.pages import SeveralPages
from lbpstudio.images.sample import Sample
from lbpstudio.project.class_lists import LIST_SUFFIXES, read_class_list
from lbpstudio.project.classes import RULES, read_classes
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.folders import find_images
from lbpstudio.project.project import PROJECT_SUFFIX, Project
from lbpstudio.project.splitter import Splitter
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import one_of

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read_dataset(
    paths: Paths,
    references: Paths = (),
    *,
    classes_from: str | None = None,
    group_folder: int | None = None,
    group_pattern: str | None = None,
    page: int | str | None = None,
    **preparation: Any,
) -> Dataset:
    """Read images, folders, class lists and projects, as the window and the commands do.

    No image is decoded yet. A project brings its classes, regions, groups, references and preparation.

    Parameters
    ----------
    paths : path or iterable of paths
        What to work on.
    references : path or iterable of paths, optional
        What to learn from.
    classes_from : str, optional
        Where the classes are written: "top-folder", "folder", "before-number", "first-word" or "before-digit". It is
        guessed by default.
    group_folder : int, optional
        Take each image's group from a folder: 1 holds the file, and 2 is above it.
    group_pattern : str, optional
        Take each image's group from its name, by a regular expression.
    page : int or "all", optional
        The page of every stack.
    **preparation
        Fields of every `Sample`, such as `channel`, `crop`, `pixel_size` or `skip_background`.

    Returns
    -------
    Dataset
        The images and references. Its `notes` say how they were read.

    Examples
    --------
    >>> dataset = read_dataset("tissue")
    >>> len(dataset.images), dataset.images[0].label
    (24, 'adipose')
    """
    paths, references = _as_paths(paths), _as_paths(references)
    rule = classes_from and one_of("place of the classes", classes_from, RULES)
    defaults = first_project([*references, *paths]).preparation
    grouping = Splitter(groups="pattern" if group_pattern else "listed", pattern=group_pattern or "")
    if group_folder is not None:
        grouping = Splitter(groups="folder", level=group_folder)

    def prepared(images: Iterable[LabelledImage]) -> tuple[LabelledImage, ...]:
        return tuple(
            LabelledImage(paged, label)
            for entry, label in grouping.grouped(images)
            for paged in _pages(entry.amended(**preparation) if preparation else entry, page)
        )

    def read(named: Sequence[Path]) -> tuple[Dataset, list[Dataset]]:
        files = read_files([path for path in named if not is_project(path)], defaults, rule)
        return files, [first_project([path]).dataset(path) for path in named if is_project(path)]

    files, projects = read(paths)
    reference_files, reference_projects = read(references)
    learned_from = reference_projects if references else projects
    parts = [files, *projects, reference_files, *reference_projects]
    dataset = Dataset(
        prepared(image for part in (files, *projects) for image in part.images),
        prepared([*reference_files.images, *(image for part in learned_from for image in part.references)]),
        sources=tuple(source for part in parts for source in part.sources),
    )
    return dataset.adding((n for part in parts for n in part.notes), (p for part in parts for p in part.problems))


def read_files(paths: Iterable[Path], preparation: Mapping[str, Any], rule: str | None = None) -> Dataset:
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

    images = tuple(LabelledImage(entry(sample), label) for sample, label in known.values())
    return Dataset(images, problems=tuple(problems), sources=tuple(lists))


def is_project(path: Path) -> bool:
    return path.suffix.lower() == PROJECT_SUFFIX


def first_project(paths: Iterable[Path]) -> Project:
    """The first project among the paths, whose settings a job then takes; or an empty one."""
    if (path := next(filter(is_project, paths), None)) is None:
        return Project()
    from lbpstudio.project.project_file import load_project

    return cached(lambda: ("project", file_state(path)), lambda: load_project(path))


def _as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def _pages(entry: Entry, page: int | str | None) -> list[Entry]:
    if page is None or entry.sample.page is not None or entry.sample.path is None:
        return [entry]
    if str(page).isdecimal():
        return [entry.amended(page=int(page))]
    if page != "all":
        raise ValueError(f"The page must be a number from 0 up, or all, not {page!r}.")
    try:
        entry.sample.load()
    except SeveralPages as stack:
        return [entry.on_page(number) for number in range(stack.count)]
    except (ValueError, OSError):
        pass  # it is reported when its turn comes
    return [entry]
