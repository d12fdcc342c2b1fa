"""Putting together what folders, the masks in them and class lists say about each image."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from lbpstudio.images.sample import Sample
from lbpstudio.images.series import find_stacks
from lbpstudio.images.volume import VIEWS, Volume
from lbpstudio.models.labels import plain
from lbpstudio.project.class_lists import ClassList
from lbpstudio.project.entries import Entry, LabelledImage, Origin
from lbpstudio.project.folders import kinds_of
from lbpstudio.project.layout import Layout
from lbpstudio.project.masks import pair_volume_masks
from lbpstudio.project.words import TRAINING, some


@dataclass(slots=True)
class Facts:
    """What is known so far of one file and page."""

    origin: Origin
    label: str = ""
    group: str = ""
    role: str = ""  # its part of a split
    pixel_size: float | None = None
    mask: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


Gathered = dict[tuple[Path, int | None], Facts]


def facts_of_layout(files: Sequence[Path], layout: Layout) -> Gathered:
    origin = Origin(classes=layout.classes.source, groups=layout.groups.source, split="their paths")
    return {
        (file, None): Facts(origin, label, group, role)
        for file, label, group, role in zip(files, layout.classes.names, layout.groups.names, layout.roles, strict=True)
    }


def add_lists(gathered: Gathered, lists: Sequence[ClassList]) -> None:
    """A list overrules folders and names. Images that no list has keep a guessed class only if the guesses hold."""
    guesses = {file: facts.label for (file, _), facts in gathered.items()} if lists else {}
    rows = [row for listed in lists if listed.origin.listed for row in listed.rows]
    pairs = {(guesses[row.file], row.label) for row in rows if row.label and row.file in guesses}
    if rows and not any(plain(guess) == plain(label) for guess, label in pairs):
        classes = set(map(plain, {row.label for row in rows}))
        for facts in gathered.values() if pairs else ():
            facts.label = facts.label if plain(facts.label) in classes else ""
    for listed in lists:
        source = listed.origin
        for row in listed.rows:
            whole = gathered.get((row.file, None)) or Facts(Origin())
            facts = gathered.setdefault((row.file, row.page), Facts(whole.origin, whole.label, whole.group, whole.role))
            changes: dict[str, Any] = {"remarks": tuple(dict.fromkeys((*facts.origin.remarks, *source.remarks)))}
            if source.listed and (row.label or not facts.origin.listed):
                facts.label, changes["classes"], changes["listed"] = row.label, source.classes, True
            if row.group:
                facts.group, changes["groups"] = row.group, source.groups
            if row.pixel_size:
                facts.pixel_size, changes["sizes"] = row.pixel_size, source.sizes
            if row.mask:
                facts.mask, changes["masks"] = row.mask, source.masks
            if row.role and facts.role != TRAINING:
                facts.role, changes["split"] = row.role, source.split
            facts.origin, facts.columns = facts.origin._replace(**changes), {**facts.columns, **row.columns}
    for listed in lists:
        paged = [row.file for row in listed.rows if row.page is not None]
        for file in (*paged, *listed.set_aside, *(row.mask for row in listed.rows if row.mask not in (None, row.file))):
            gathered.pop((file, None), None)


def unused_files(files: Iterable[Path]) -> list[str]:
    return [f"Files not used: {kinds}."] if (kinds := kinds_of(files)) else []


def make_entries(
    gathered: Gathered, paired_masks: Mapping[Path, Path], preparation: Mapping[str, Any], remarks: Sequence[str]
) -> list[LabelledImage]:
    """`preparation` gives fields of the samples. A pixel size from a list overrules it."""
    names = _short_names([file for file, _ in gathered])
    is_split = len({facts.role for facts in gathered.values()} - {""}) > 1

    @cache
    def completed(origin: Origin, label: str, role: str) -> Origin:
        split = origin.split if is_split and role == TRAINING else ""
        return origin._replace(label=label, split=split, remarks=(*origin.remarks, *remarks))

    images = []
    for ((file, page), facts), name in zip(gathered.items(), names, strict=True):
        given = {**preparation, "pixel_size": facts.pixel_size} if facts.pixel_size else preparation
        entry = Entry(
            Sample(file, facts.mask and str(facts.mask), page, group=facts.group or None, **given),
            name if page is None else f"{name} [{page}]",
            columns=facts.columns,
            paired_mask=paired_masks.get(file) if paired_masks else None,
            origin=completed(facts.origin, facts.label, facts.role),
        )
        images.append(LabelledImage(entry, facts.label))
    return images


def as_volumes(images: list[LabelledImage], masks: list[Path], choice: str) -> list[LabelledImage]:
    """Each series or stack becomes one entry. `choice` is a view, or "auto" for scans alone. `masks` are unpaired.

    Other images among them, such as localizers and screenshots, are left out with a remark.
    """
    whole = {
        image.entry.sample.path: image
        for image in images
        if image.entry.sample.path and image.entry.sample.page is None and not image.entry.region
    }
    stacks = find_stacks(list(whole), choice in VIEWS)
    if choice not in VIEWS:  # slices that are classed or masked one by one are meant as images
        facts = {file: (label, entry.paired_mask, entry.sample.mask) for file, (entry, label) in whole.items()}
        stacks = [stack for stack in stacks if len({facts[file] for file in stack.files}) == 1]
    members = {file for stack in stacks for file in stack.files}
    if not stacks or (choice not in VIEWS and 2 * len(members) <= len(images)):
        return images
    singles = [file for file in whole if file not in members]
    remarks = [f"Not used, as they are no volumes: {some([f.name for f in singles], 3)}."] if singles else []
    paths = [stack.path for stack in stacks]
    uses = Counter(paths)
    paired = pair_volume_masks([path for path in paths if uses[path] == 1], masks)
    made = {}
    for (path, page, files), name in zip(stacks, _short_names(paths), strict=True):
        entry, label = next((whole[file] for file in files if whole[file].entry.columns), whole[files[0]])
        given = {one.name: getattr(entry.sample, one.name) for one in fields(Sample)}
        given.update(source=path, page=page)
        entry = replace(
            entry,
            sample=Volume(**given, view=choice if choice in VIEWS else "planes"),
            name=name if page is None else f"{name} [{page}]",
            paired_mask=entry.paired_mask or paired.get(path),
            origin=entry.origin._replace(remarks=(*entry.origin.remarks, *remarks)),
        )
        made[whole[files[0]].entry] = LabelledImage(entry, label)
    gone = {whole[file].entry for file in (*members, *singles)}
    return [made.get(image.entry, image) for image in images if image.entry in made or image.entry not in gone]


def noting_unpaired(images: list[LabelledImage], masks: Sequence[Path]) -> list[LabelledImage]:
    """With a remark on those of the masks that no image has."""
    paired = {entry.paired_mask for entry, _ in images} if masks else set()
    if not (names := [mask.name for mask in masks if mask not in paired]):
        return images
    remark = f"Not used, as masks that pair with no image: {some(names, 3)}."
    return [
        LabelledImage(replace(entry, origin=entry.origin._replace(remarks=(*entry.origin.remarks, remark))), label)
        for entry, label in images
    ]


def _short_names(files: Sequence[Path]) -> list[str]:
    """The file's name, with as many of its folders as it takes to tell it from the others."""
    paths = [file.as_posix() for file in files]
    names, unclear, depth = dict[str, str](), set(paths), 1
    while unclear:
        endings = {path: "/".join(path.split("/")[-depth:]) for path in unclear}
        uses = Counter(endings.values())
        names |= endings
        unclear, depth = {path for path, ending in endings.items() if uses[ending] > 1}, depth + 1
    return [names[path] for path in paths]
