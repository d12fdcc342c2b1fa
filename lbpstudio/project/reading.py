"""From the files, folders, class lists and projects that a user names to a `Dataset`."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lbpstudio.images.annotations.reading import is_annotation_file
from lbpstudio.images.files import file_state
from lbpstudio.images.label_images import Names, parse_names
from lbpstudio.images.pages import SeveralPages
from lbpstudio.images.readers.formats import IMAGE_SUFFIXES
from lbpstudio.images.volume import VIEWS, Volume
from lbpstudio.project.annotations import read_beside, with_regions
from lbpstudio.project.choices import GUESSES, NONE, Choices
from lbpstudio.project.class_lists import LIST_SUFFIXES, read_class_list
from lbpstudio.project.classes import RULES
from lbpstudio.project.columns import find_column
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage, spelled_alike
from lbpstudio.project.folders import find_images
from lbpstudio.project.gathering import (
    add_lists,
    as_volumes,
    facts_of_layout,
    make_entries,
    noting_unpaired,
    unused_files,
)
from lbpstudio.project.inner_lists import read_inner_lists
from lbpstudio.project.label_regions import with_label_regions
from lbpstudio.project.layout import read_layout
from lbpstudio.project.masks import pair_masks
from lbpstudio.project.notes import describe
from lbpstudio.project.project import PROJECT_FORMAT, PROJECT_SUFFIX, Project
from lbpstudio.project.resolution import with_resolution
from lbpstudio.project.scans import add_patients, in_slice_order
from lbpstudio.project.splitter import Splitter
from lbpstudio.project.words import is_missing, split_role
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import one_of

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read_dataset(
    paths: Paths,
    references: Paths = (),
    *,
    classes_from: str | None = None,
    class_column: str | None = None,
    group_column: str | None = None,
    mask_column: str | None = None,
    pixel_size_column: str | None = None,
    masks: bool = False,
    label_images: bool = False,
    classes: str | Names | None = None,
    needs_classes: bool = True,
    group_folder: int | None = None,
    group_pattern: str | None = None,
    page: int | str | None = None,
    volumes: str | None = None,
    **preparation: Any,
) -> Dataset:
    """Read images, folders, class lists and projects, as the window and the commands do.

    Only a few files that may be masks are decoded. A project brings its classes, regions, groups, references and
    preparation. Of a set that is split for training and testing, the training part becomes the references.

    Parameters
    ----------
    paths : path or iterable of paths
        What to work on.
    references : path or iterable of paths, optional
        What to learn from.
    classes_from : str, optional
        Where the classes are written: "top-folder", "second-folder", "folder", "before-number", "with-number",
        "first-word", "before-digit", "words", "none", or the name of a class list inside the folder. It is guessed by
        default.
    class_column, group_column, mask_column, pixel_size_column : str, optional
        The heading of that column of a class list, or "none". By default the usual headings are recognized.
    masks : bool, default False
        Count only the pixels within the masks that lie beside the images.
    label_images : bool, default False
        Make a reference of each value in the label images that lie beside the references or, without `references`,
        beside the images. `segment` does so by itself.
    classes : dict or str, optional
        The class of each value or color in the label images, as in "1=matrix,#ff0000=pore". An empty name means
        unlabelled.
    needs_classes : bool, default True
        If False, images whose classes or groups are unclear get none, and a note says so.
    group_folder : int, optional
        Take each image's group from a folder: 1 holds the file, and 2 is above it.
    group_pattern : str, optional
        Take each image's group from its name, by a regular expression.
    page : int or "all", optional
        The page of every stack.
    volumes : {"planes", "slices", "none"}, optional
        Read every stack and DICOM series as one `Volume` with this view, or none of them. By default, scans are read
        as "planes" unless a page is chosen, and other stacks are not volumes. The masks beside volumes always apply,
        unless `mask_column` is "none".
    **preparation
        Fields of every `Sample`, such as `channel`, `crop`, `pixel_size` or `skip_background`.

    Returns
    -------
    Dataset
        The images and references. Its `notes` say how they were read.

    Raises
    ------
    ValueError
        If several readings are plausible. Its `option` names the argument that decides, and `answers` its values.

    Examples
    --------
    >>> dataset = read_dataset("tissue")
    >>> len(dataset.images), dataset.images[0].label
    (24, 'adipose')
    """
    paths, references = _as_paths(paths), _as_paths(references)
    if classes_from is not None and not classes_from.lower().endswith(LIST_SUFFIXES):
        one_of("place of the classes", classes_from, RULES)
    if volumes is None:
        volumes = "auto" if page is None and not label_images else NONE
    elif one_of("way to read volumes", volumes, (*VIEWS, NONE)) in VIEWS and page == "all":
        raise ValueError("A volume holds all of its pages. Choose either volumes or all pages.")
    label_names, needs_classes = parse_names(classes), needs_classes and not label_images
    grouping = Splitter(groups="pattern" if group_pattern else "listed", pattern=group_pattern or "")
    if group_folder is not None:
        grouping = Splitter(groups="folder", level=group_folder)
    needs_groups = grouping.groups == "listed" and (needs_classes or bool(references))
    columns = class_column, group_column, mask_column, pixel_size_column
    choices = Choices(classes_from, *columns, masks, needs_classes, needs_groups)
    defaults = first_project([*references, *paths]).preparation

    def prepared(images: list[LabelledImage]) -> list[LabelledImage]:
        images = grouping.grouped(images)
        if preparation:
            images = [LabelledImage(entry.amended(**preparation), label) for entry, label in images]
        if volumes in VIEWS:  # those of a project come with a view
            images = [LabelledImage(e.amended(view=volumes) if _is_volume(e) else e, label) for e, label in images]
        if page is not None:
            images = [LabelledImage(paged, label) for entry, label in images for paged in _pages(entry, page)]
        return images

    def projects_and_files(named: list[Path]) -> tuple[list[Dataset], list[Path]]:
        projects = [path for path in named if is_project(path)]
        return [_read_project(path, choices) for path in projects], [path for path in named if path not in projects]

    (projects, paths), (reference_projects, reference_paths) = map(projects_and_files, (paths, references))
    # A list of references may give bare names of the images.
    among = find_images(paths).files if any(map(_is_list, reference_paths)) else []
    stored = [image for project in projects for image in project.images]
    taught = read_files(reference_paths, defaults, replace(choices, needs_classes=True), stored, among, True, volumes)
    learned = [*taught.images, *(image for project in reference_projects for image in project.references)]
    files = read_files(paths, defaults, choices, [*stored, *learned], volumes=volumes)
    if not references:
        learned = [*files.references, *(image for project in projects for image in project.references)]
    images = _informed([*files.images, *stored], taught.images)
    all_images, all_references = spelled_alike(prepared(images), prepared(learned))
    _check_choices_apply(choices, [*all_images, *all_references])
    if volumes in VIEWS and all_images and not any(_is_volume(entry) for entry, _ in all_images):
        raise ValueError("There is no stack or series among the images, so none can be read as a volume.")
    parts = [files, *projects, taught, *reference_projects]
    dataset = Dataset(
        all_images,
        all_references,
        describe(all_images, all_references),
        tuple(dict.fromkeys(problem for part in parts for problem in part.problems)),
        tuple(dict.fromkeys(source for part in parts for source in part.sources)),
        files.split and not references,
        tuple(label_names.items()),
    )
    return with_label_regions(dataset) if label_images else dataset


def read_label_folder(folder: Path, classes: str | Names | None = None, **preparation: Any) -> Dataset:
    """The images of a folder, with a reference for each value in the label images that lie beside them."""
    return read_dataset(folder, label_images=True, classes=classes, **preparation)


def read_files(
    paths: Iterable[Path],
    preparation: Mapping[str, Any],
    choices: Choices = GUESSES,
    known: Sequence[LabelledImage] = (),
    among: Sequence[Path] = (),
    as_references: bool = False,
    volumes: str = NONE,
) -> Dataset:
    """Read images, folders and class lists. The notes are left to whoever puts the data set together.

    `preparation` gives fields of the samples. `known` are the images that these join. A list may give bare names of
    those, and of the files in `among`. As references, a set that is split gives only its training part.
    `volumes` is as in `read_dataset`, with "auto" for its default.
    """
    paths = list(paths)
    list_paths = list(filter(_is_list, paths))
    all_files, problems, others = find_images(path for path in paths if path not in list_paths)
    others += filter(is_annotation_file, all_files)
    all_files = [file for file in all_files if not is_annotation_file(file)]
    files, paired_masks, unpaired_masks = pair_masks(in_slice_order(all_files))
    beside = read_beside(files, others)
    if beside.classes and not choices.masks:
        choices = replace(choices, needs_classes=False)
    layout = read_layout(files, choices, known, as_references)
    if list_paths:
        among = [*all_files, *among, *(entry.sample.path for entry, _ in known if entry.sample.path)]
        lists, remarks = [read_class_list(path, choices, among) for path in list_paths], list[str]()
    else:
        lists, remarks = read_inner_lists(others, files, layout, choices)
    gathered = facts_of_layout(files, layout)
    if not any(listed.origin.listed for listed in lists):
        if more := [row.file for listed in lists for row in listed.rows if (row.file, None) not in gathered]:
            files = list(dict.fromkeys([*files, *more]))
            layout = read_layout(files, choices, known, as_references)
            gathered = facts_of_layout(files, layout)
        remarks += [choices.pass_over(layout.doubt)] if layout.doubt else []
        remarks += layout.remarks
    add_lists(gathered, lists)
    add_patients(gathered, layout, known)
    if unmasked := {file for (file, _), facts in gathered.items() if not facts.mask}.difference(files):
        beside = read_beside([*files, *sorted(unmasked)], others)
    remarks, problems = remarks + beside.remarks, problems + beside.problems
    sources = [path for listed in lists for path in (listed.path, listed.legend) if path] + beside.sources
    used = {*map(Path.absolute, sources), *(facts.mask for facts in gathered.values() if facts.mask)}
    remarks += unused_files(file for file in others if file not in used)
    unpaired_masks = [file for file in unpaired_masks if file not in used]
    images = with_resolution(make_entries(gathered, paired_masks, preparation, remarks), known)
    images = noting_unpaired(images if volumes == NONE else as_volumes(images, unpaired_masks, volumes), unpaired_masks)
    if choices.masks or (volumes != NONE and choices.mask_column != NONE):
        images = [LabelledImage(e.with_paired_mask() if choices.masks or _is_volume(e) else e, c) for e, c in images]
    images = with_regions(images, beside, choices.masks, as_references)
    training = [image for image in images if image.entry.origin.split and image.label]
    if as_references and training and not any(split_role(path.name) for path in paths):
        images = training
    is_tested = bool(training) and any(label and not entry.origin.split for entry, label in images)
    problems += [problem for listed in lists for problem in listed.problems]
    return Dataset(tuple(images), tuple(training), (), tuple(problems), tuple(sources), is_tested)


def _informed(images: list[LabelledImage], references: Sequence[LabelledImage]) -> list[LabelledImage]:
    """With what a list of references says about those that it names."""
    listed = {image.entry.identity: image for image in references if image.entry.columns}
    if not listed:
        return images
    return [
        LabelledImage(entry.updated_by(other.entry), other.label or label)
        if (other := listed.get(entry.identity))
        else LabelledImage(entry, label)
        for entry, label in images
    ]


def _is_volume(entry: Entry) -> bool:
    return isinstance(entry.sample, Volume)


def _is_list(path: Path) -> bool:
    return path.suffix.lower() in LIST_SUFFIXES and path.is_file()


def _read_project(path: Path, choices: Choices) -> Dataset:
    dataset = first_project([path]).dataset(path)
    headings = dict.fromkeys(heading for entry, _ in dataset.images for heading in entry.columns)
    class_column, group_column = (
        find_column(name, headings) if name and headings else None
        for name in (choices.class_column, choices.group_column)
    )

    def chosen(image: LabelledImage) -> LabelledImage:
        entry, label = image

        def cell(heading: str) -> str:
            return "" if is_missing(text := entry.columns.get(heading, "")) else text

        if class_column is not None and not entry.region:
            label = cell(class_column)
            entry = replace(entry, origin=entry.origin._replace(label=label, classes=f'column "{class_column}"'))
        if group_column is not None:
            origin = entry.origin._replace(groups=f'column "{group_column}"')
            entry = replace(entry.amended(group=cell(group_column) or None), origin=origin)
        return LabelledImage(entry.with_paired_mask() if choices.masks else entry, label)

    return replace(
        dataset, images=tuple(map(chosen, dataset.images)), references=tuple(map(chosen, dataset.references))
    )


def _check_choices_apply(choices: Choices, images: Sequence[LabelledImage]) -> None:
    """An option that finds nothing to act on would give another result than was asked for."""
    columns = {choices.class_column, choices.group_column, choices.mask_column, choices.pixel_size_column}
    if choices.classes_from not in RULES:
        columns.add(choices.classes_from)
    if images and (names := columns - {None, NONE}) and not any(entry.columns for entry, _ in images):
        raise ValueError(f"No class list was read that has {' or '.join(sorted(map(repr, names)))}.")
    if images and choices.masks and all(entry.sample.mask is None for entry, _ in images):
        raise ValueError("There are no masks beside the images. Name them in a class list's mask column.")


def is_project(path: Path) -> bool:
    """By its suffix, or else by how its text begins."""
    if path.suffix.lower() in (PROJECT_SUFFIX, *IMAGE_SUFFIXES) or not path.is_file():
        return path.suffix.lower() == PROJECT_SUFFIX and not path.is_dir()
    with suppress(OSError), path.open("rb") as file:
        return re.search(rf'"format"\s*:\s*"{PROJECT_FORMAT}"'.encode(), file.read(4096)) is not None
    return False


def first_project(paths: Iterable[Path]) -> Project:
    """The first project among the paths, whose settings a job then takes; or an empty one."""
    if (path := next(filter(is_project, paths), None)) is None:
        return Project()
    from lbpstudio.project.project_file import load_project

    return cached(lambda: ("project", file_state(path)), lambda: load_project(path))


def _as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def _pages(entry: Entry, page: int | str) -> list[Entry]:
    if entry.sample.page is not None or entry.sample.path is None:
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
