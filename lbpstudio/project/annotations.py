"""Annotation files that lie beside their images, and the entries that their regions become."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.annotations.objects import Annotation, NoAnnotations
from lbpstudio.images.annotations.reading import ANNOTATION_SUFFIXES, is_annotation_file, read_annotations
from lbpstudio.models.labels import plain
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.words import MASK_FOLDER

ANNOTATIONS = "the annotations beside the images"
_MARK = "roi_?sets?|rois?|annotations?"
_MARKED = re.compile(rf"[_ .-]+({_MARK})$|^({_MARK})([_ .-]+|$)")
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, ANNOTATION_SUFFIXES))})$")


class Beside(NamedTuple):
    """What the annotation files of some images say."""

    regions: dict[Path, list[Annotation]]  # by image
    files: dict[Path, list[Path]]  # by image
    colors: dict[str, str]  # by class
    remarks: list[str]
    problems: list[str]

    @property
    def classes(self) -> set[str]:
        """Empty if the regions have only one, such as "cell", which tells nothing apart."""
        names = {plain(item.label) for regions in self.regions.values() for item in regions if item.label}
        return names if len(names) > 1 else set()

    @property
    def sources(self) -> list[Path]:
        return [file for files in self.files.values() for file in files]


def read_beside(images: Iterable[Path], others: Sequence[Path] = ()) -> Beside:
    """`others` are the files of the opened folders, where annotations may have a folder of their own."""
    beside = Beside({}, {}, {}, [], [])
    for image, files in _pair(list(dict.fromkeys(images)), others).items():
        for file in files:
            try:
                regions, colors, passed_over = read_annotations(file, image)
            except NoAnnotations:
                continue
            except (ValueError, OSError) as error:
                beside.problems.append(str(error))
                continue
            beside.remarks.extend(filter(None, [passed_over]))
            # ImageJ names a lone selection after its file, which is the image's name and no class.
            regions = [
                item._replace(label="") if item.name == file.stem and file.suffix.lower() == ".roi" else item
                for item in regions
            ]
            if regions:
                beside.files.setdefault(image, []).append(file)
                beside.regions[image] = list(dict.fromkeys([*beside.regions.get(image, ()), *regions]))
                beside.colors.update(colors)
    return beside


def _pair(images: list[Path], others: Sequence[Path]) -> dict[Path, list[Path]]:
    @cache
    def listing(folder: Path) -> dict[str, list[Path]]:
        try:
            names = os.listdir(folder)  # noqa: PTH208  (a path for each of 100,000 images is slow to make)
        except OSError:
            return {}
        return _by_stem(folder / name for name in sorted(filter(is_annotation_file, names)) if name[0] != ".")

    apart = _by_stem(file for file in others if is_annotation_file(file) and _holds_annotations(file.parent.name))
    if not apart and not any(map(listing, {image.parent for image in images})):
        return {}
    stems = {image: _stems(image) for image in images}
    namesakes: dict[str, int] = {}
    for stem in (stem for names in stems.values() for stem in names):
        namesakes[stem] = namesakes.get(stem, 0) + 1
    pairs = {}
    for image, names in stems.items():
        files = [file for stem in names for file in listing(image.parent).get(stem, ())]
        files = files or [apart[stem][0] for stem in names if len(apart.get(stem, ())) == namesakes[stem] == 1]
        pairs[image] = files
    return {image: files for image, files in pairs.items() if files}


def _holds_annotations(folder: str) -> bool:
    return bool(MASK_FOLDER.fullmatch(folder) or re.fullmatch(f"{_MARK}|geojsons?|qupath", folder, re.IGNORECASE))


def _stems(image: Path) -> set[str]:
    stem = image.stem.casefold()
    return {image.name.casefold(), stem, stem.removesuffix(".ome")}


def _by_stem(files: Iterable[Path]) -> dict[str, list[Path]]:
    by_stem: dict[str, list[Path]] = {}
    for file in files:
        stem = _SUFFIX.sub("", file.name.casefold())
        for name in {stem, _MARKED.sub("", stem)}:
            by_stem.setdefault(name, []).append(file)
    return by_stem


def with_regions(
    images: Sequence[LabelledImage], beside: Beside, as_masks: bool, as_references: bool
) -> list[LabelledImage]:
    """Each image followed by its regions, which bear the classes in its place. An image with a mask stays as it is.

    Regions keep their own classes if they have several, unless a class list gives their image one. Otherwise they take
    their image's.
    """
    if not beside.regions:
        return list(images)
    classes, result = beside.classes, []
    for entry, label in images:
        path = entry.sample.path
        regions = beside.regions.get(path, []) if path and entry.sample.mask is None else []
        if as_masks:
            masked = replace(entry, paired_mask=beside.files[path][0]).with_paired_mask() if path and regions else entry
            result.append(LabelledImage(masked, label))
            continue
        if classes and not entry.origin.listed and plain(label) not in classes:
            label = ""  # a guess from its name or folder, which the annotations do not bear out
        given = label if entry.origin.listed or not classes else ""
        drawn = [
            _region_entry(entry, item, number, given)
            for number, item in enumerate(regions, 1)
            if entry.sample.page is None or item.page in (None, entry.sample.page)
        ]
        pages = dict.fromkeys(region.sample.page for region, _ in drawn) or {entry.sample.page: None}
        whole = [LabelledImage(_on_page(entry, page), "" if drawn else label) for page in pages]
        result += [image for image in (*whole, *drawn) if image.label or not (as_references and (drawn or classes))]
    return result


def _on_page(entry: Entry, page: int | None) -> Entry:
    return entry if page is None or entry.sample.page is not None else entry.on_page(page)


def _region_entry(image: Entry, annotation: Annotation, number: int, given: str) -> LabelledImage:
    region, name, label, page = annotation
    origin = image.origin if given else image.origin._replace(label=label, classes=ANNOTATIONS, listed=False)
    entry = _on_page(image, page).amended(mask=region)
    title = name or f"{label or 'Region'} {number}"
    return LabelledImage(replace(entry, region=number, title=title, origin=origin), given or label)
