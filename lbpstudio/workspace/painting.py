"""Painting classes on an image. Each class has one painted region an image, and the last stroke on a pixel decides."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from lbpstudio.images.regions import Brush, Labelled, Region, Stroke
from lbpstudio.images.slide_levels import INTERACTIVE, downsample_to_fit, shrunk
from lbpstudio.models.labels import one_spelling
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project import Project
from lbpstudio.reports.colors import unused_color
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Step, Workspace


def classes_to_paint(project: Project) -> dict[str, str]:
    """With their colors. A map needs two classes, so two are on offer before any is named."""
    colors = edits.class_colors(project)
    while len(colors) < 2:
        colors[_unused_name(colors)] = unused_color(colors.values())
    return colors


def _unused_name(colors: dict[str, str]) -> str:
    return next(name for name in (f"Texture {number}" for number in count(len(colors) + 1)) if name not in colors)


def with_classes_to_paint(project: Project) -> Project:
    """The classes keep their colors and their order from then on, whichever is painted first."""
    colors = classes_to_paint(project)
    return project if colors == project.colors else replace(project, colors=colors)


def add_class(workspace: Workspace, name: str = "", color: str = "") -> str:
    """Returns the name, in the spelling of the class that already has it."""
    colors = classes_to_paint(workspace.project)
    [name] = one_spelling([name or _unused_name(colors)], colors)
    colors.setdefault(name, color or unused_color(colors.values()))
    workspace.commit(Step.CLASSES, replace(workspace.project, colors=colors))
    return name


def set_color(workspace: Workspace, label: str, color: str) -> None:
    colors = classes_to_paint(workspace.project) | {label: color}
    workspace.commit(Step.COLOR, replace(workspace.project, colors=colors))


def rename_class(workspace: Workspace, old: str, new: str) -> str:
    """To the name of another class, the two are merged. Returns the name as it is then spelled."""
    project = with_classes_to_paint(workspace.project)
    others = [name for name in project.colors if name != old]
    [new] = one_spelling([new], others)

    def renamed(label: str) -> str:
        return new if label == old else label

    colors = {renamed(name): color for name, color in project.colors.items() if name != old or new not in others}
    references = tuple(LabelledImage(entry, renamed(label)) for entry, label in project.references)
    classes = {identity: renamed(label) for identity, label in project.classes.items()}
    label_names = tuple((value, renamed(label)) for value, label in project.label_names)
    project = replace(project, colors=colors, references=references, classes=classes, label_names=label_names)
    workspace.commit(Step.CLASSES, project)
    return new


def remove_class(workspace: Workspace, label: str) -> None:
    """Its regions go. Whole images of the class stay open, and are no longer references."""
    project = with_classes_to_paint(workspace.project)
    project = edits.without_regions(project, [entry for entry in project.regions if project.class_of(entry) == label])
    references = tuple(item for item in project.references if item.label != label)
    colors = {name: color for name, color in project.colors.items() if name != label}
    label_names = tuple((value, "" if name == label else name) for value, name in project.label_names)
    workspace.commit(Step.REMOVE_CLASS, replace(project, references=references, colors=colors, label_names=label_names))


def paint(workspace: Workspace, image: Entry, label: str, stroke: Stroke) -> None:
    """Add the stroke to its class, and take it from the others.

    A stroke that erases is taken from all, and removes the drawn shapes that it touches.
    """
    project, placed = with_classes_to_paint(workspace.project), stroke.erases
    reach = Brush((stroke,)).bounds
    for region in project.regions:
        shape, region_class = region.sample.mask, project.class_of(region)
        if region.image != image.image or not isinstance(shape, Region) or not region_class:
            continue
        if not isinstance(shape, Brush):
            if stroke.erases and not isinstance(shape, Labelled) and _touches(stroke, shape):
                project = edits.without_regions(project, [region])
            continue
        if region_class == label and not placed:
            project, placed = edits.with_region(project, region.amended(mask=Brush((*shape.strokes, stroke)))), True
            continue
        erased = Brush((*shape.strokes, stroke._replace(erases=True)))
        near = reach.within(shape.bounds)
        if all(near.shape) and (_glance(shape, near) != _glance(erased, near)).any():
            is_left = _glance(erased, near).any() or _glance(erased, shape.bounds).any()
            changed = region.amended(mask=erased)
            project = edits.with_region(project, changed) if is_left else edits.without_regions(project, [region])
    if not placed:
        project = edits.with_regions(project, [edits.region_of(image, Brush((stroke,)), label)])
    workspace.commit(Step.PAINT, project if stroke.erases else _on_top(project, image, label, reach))


def _glance(shape: Brush, box: Box) -> Array:
    """Paint may span a whole slide, and is then looked at smaller."""
    factor = downsample_to_fit(box.shape, INTERACTIVE)
    return shrunk(shape, factor).paint(Box(*(edge // factor for edge in box)).grown(int(factor > 1)))


def _touches(stroke: Stroke, shape: Region) -> bool:
    painted = Brush((stroke._replace(erases=False),))
    near = painted.bounds.within(shape.bounds)
    return all(near.shape) and bool((painted.paint(near) & shape.paint(near)).any())


def _on_top(project: Project, image: Entry, label: str, reach: Box) -> Project:
    """Where references overlap, the later counts. So paint moves behind a shape of another class that it corrects."""

    def is_under(reference: LabelledImage) -> bool:
        shape = reference.entry.sample.mask
        is_other = reference.entry.image == image.image and reference.label != label and not isinstance(shape, Brush)
        return is_other and isinstance(shape, Region) and all(reach.within(shape.bounds).shape)

    def is_paint(reference: LabelledImage) -> bool:
        entry = reference.entry
        return entry.image == image.image and reference.label == label and isinstance(entry.sample.mask, Brush)

    if not any(map(is_under, project.references)):
        return project
    return replace(project, references=tuple(sorted(project.references, key=is_paint)))


def set_label_image(workspace: Workspace, image: Entry, path: Path, names: Mapping[float, str]) -> None:
    """The label image that its map is scored against, and the class of each value."""
    project = workspace.project.with_entries(
        lambda entry: replace(entry, paired_mask=path) if entry.image == image.image else entry
    )
    workspace.commit(Step.CLASSES, replace(project, label_names=tuple({**dict(project.label_names), **names}.items())))


def add_label_regions(workspace: Workspace, dataset: Dataset) -> None:
    """Open the images of a folder, with a region for each value of their label images."""
    project = edits.with_images(workspace.project, replace(dataset, references=()))
    images, names = {entry.image: entry for entry in project.images}, dict(project.label_names)
    regions, classes_by_value = list[LabelledImage](), dict[float, set[str]]()
    for entry, label in dataset.references:
        if isinstance(shape := entry.sample.mask, Labelled):
            regions.append(edits.region_of(images[entry.image], shape, names.get(shape.value) or label))
            classes_by_value.setdefault(shape.value, set()).add(regions[-1].label)
    # In class folders with binary masks, one value stands for each folder's class in turn.
    names |= {value: label for value, (label, *others) in classes_by_value.items() if not others}
    project = replace(edits.with_regions(project, regions), label_names=tuple(names.items()))
    workspace.commit(Step.ADD_REFERENCES, project, dataset.images[0].entry)
