"""The edits that a user makes to a project's lists. Each is one step that can be undone."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lbpstudio.experiments.evaluate import usual_test
from lbpstudio.images.regions import Region
from lbpstudio.models.labels import one_spelling
from lbpstudio.models.settings import Settings
from lbpstudio.project.annotations import ANNOTATIONS
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project import Project
from lbpstudio.reports.colors import color_each, unused_color
from lbpstudio.workspace.state import Step, Workspace


def _adopted(project: Project, labelled: Iterable[LabelledImage]) -> list[LabelledImage]:
    """Entries as the project already has them, if it does."""
    known = {entry.identity: entry for entry in project.entries}
    return [image._replace(entry=entry) if (entry := known.get(image.entry.identity)) else image for image in labelled]


def _informed(project: Project, labelled: Iterable[LabelledImage]) -> Project:
    """With the groups, pixel sizes, masks and columns that a new reading has for images that are open."""
    present = {entry.identity: entry for entry in project.entries}
    again = (entry for entry, _ in labelled if present.get(entry.identity, entry) is not entry)
    if not (read := {entry.image: entry for entry in again if not entry.region}):
        return project
    return project.with_entries(lambda entry: entry.updated_by(read[entry.image]) if entry.image in read else entry)


def _in_known_spelling(project: Project, labelled: Iterable[LabelledImage]) -> list[LabelledImage]:
    """Classes as the project's other images spell them."""
    labelled = list(labelled)
    changing = {entry.identity for entry, _ in labelled}
    in_use = (label for identity, label in project.classes.items() if identity not in changing)
    labels = one_spelling([label for _, label in labelled], in_use)
    return [
        image if image.label == label else image._replace(label=label)
        for image, label in zip(labelled, labels, strict=True)
    ]


def _with_sources(project: Project, sources: Iterable[Path]) -> Project:
    return replace(project, sources=tuple(dict.fromkeys((*project.sources, *map(Path.absolute, sources)))))


def add_images(workspace: Workspace, dataset: Dataset) -> None:
    """Append those that are not open yet, and show the first."""
    if dataset.images:
        workspace.commit(Step.OPEN, with_images(workspace.project, dataset), dataset.images[0].entry)


def read_again(workspace: Workspace, dataset: Dataset) -> None:
    """In place of the open images, which keep their classes and groups, but not their regions and references."""
    old, project = workspace.project, replace(workspace.project, images=(), regions=(), references=(), classes={})
    known = {entry.sample.path: entry for entry in old.images}
    known |= {path.parent: entry for path, entry in known.items() if path and path.parent not in known}

    def kept(image: LabelledImage) -> LabelledImage:
        path = image.entry.sample.path
        before = known.get(path) or known.get(path.parent if path else None)
        return LabelledImage(image.entry.amended(group=before.sample.group), old.class_of(before)) if before else image

    if dataset.images:
        dataset = replace(dataset, images=tuple(map(kept, dataset.images)))
        workspace.commit(Step.OPEN, with_images(project, dataset), dataset.images[0].entry)


def with_images(project: Project, dataset: Dataset) -> Project:
    """Only a class list overrules what is known of an image. The training part of a split becomes references."""
    regions = [image for image in dataset.images if image.entry.region]
    dataset = replace(dataset, images=tuple(image for image in dataset.images if not image.entry.region))
    project = _informed(_with_sources(project, dataset.sources), dataset.images)
    project = _relabelled(project, [image for image in dataset.images if image.entry.origin.listed])
    added = _adopted(project, _in_known_spelling(project, dataset.images))
    images = tuple({entry.identity: entry for entry in (*project.images, *(entry for entry, _ in added))}.values())
    classes = {entry.identity: label for entry, label in added} | {
        key: label for key, label in project.classes.items() if label
    }
    project = replace(project, images=images, classes=classes)
    if dataset.references:
        training = [LabelledImage(entry, project.class_of(entry)) for entry, _ in dataset.references]
        project = with_references(project, training)
    if dataset.split:
        project = replace(project, splitter=project.splitter._replace(kind="test"))
    project = with_regions(project, regions, lambda entry: entry.origin.classes == ANNOTATIONS)
    return project.with_one_spelling()


def apply_paired_masks(workspace: Workspace) -> None:
    workspace.commit(Step.PREPARE, workspace.project.with_entries(Entry.with_paired_mask))


def remove_images(workspace: Workspace, entries: Iterable[Entry]) -> None:
    """Their regions go too, but references stay."""
    project, gone = workspace.project, {entry.image for entry in entries}
    kept = {entry.identity for entry, _ in project.references}
    images = tuple(entry for entry in project.images if entry.image not in gone)
    regions = tuple(entry for entry in project.regions if entry.image not in gone or entry.identity in kept)
    workspace.commit(Step.CLOSE, _tidied(replace(project, images=images, regions=regions)))
    if workspace.current is not None and workspace.current.image in gone:
        workspace.show(images[0] if images else None)


def _tidied(project: Project) -> Project:
    """Without the regions and classes of what no list has any more."""
    kept, open_images = {entry.identity for entry, _ in project.references}, {entry.image for entry in project.images}
    open_images |= {entry.image for entry, _ in project.references if not entry.region}
    project = replace(
        project, regions=tuple(item for item in project.regions if item.image in open_images or item.identity in kept)
    )
    return replace(project, classes={entry.identity: project.class_of(entry) for entry in project.entries})


def _relabelled(project: Project, labelled: Iterable[LabelledImage]) -> Project:
    labels = {entry.identity: label for entry, label in _in_known_spelling(project, labelled)}
    references = (LabelledImage(entry, labels.get(entry.identity, label)) for entry, label in project.references)
    return replace(
        project, classes={**project.classes, **labels}, references=tuple(item for item in references if item.label)
    )


def set_classes(workspace: Workspace, labelled: Iterable[LabelledImage]) -> None:
    """In the image list, the regions and the references alike."""
    workspace.commit(Step.CLASSES, _relabelled(workspace.project, labelled))


def with_references(project: Project, references: Sequence[LabelledImage]) -> Project:
    project = _informed(project, references)
    added = _adopted(project, references)
    merged = {item.entry.identity: item for item in (*project.references, *added)}
    return _relabelled(replace(project, references=tuple(merged.values())), added)


def add_references(workspace: Workspace, references: Sequence[LabelledImage], sources: Iterable[Path] = ()) -> None:
    project = with_references(_with_sources(workspace.project, sources), [item for item in references if item.label])
    workspace.commit(Step.ADD_REFERENCES, _tested_as_usual(project.with_one_spelling()))


def remove_references(workspace: Workspace, entries: Iterable[Entry]) -> None:
    project, gone = workspace.project, {entry.identity for entry in entries}
    references = tuple(item for item in project.references if item.entry.identity not in gone)
    workspace.commit(Step.REMOVE_REFERENCES, _tested_as_usual(_tidied(replace(project, references=references))))


def _tested_as_usual(project: Project) -> Project:
    """The project records the test, so that the commands give the window's score."""
    dataset = Dataset(tuple(project.labelled), project.references)
    return replace(project, splitter=usual_test(dataset, project.splitter)[1])


def adopt_recipe(workspace: Workspace, settings: Settings, preparation: Mapping[str, Any]) -> None:
    project = workspace.project
    project = project.with_entries(lambda entry: entry.amended(**preparation)) if preparation else project
    workspace.commit(
        Step.RECIPE, replace(project, settings=settings, preparation={**project.preparation, **preparation})
    )


def prepare(workspace: Workspace, only: Entry | None, **changes: Any) -> None:
    """Change how one image is read, or all images and those opened later."""
    project = workspace.project
    project = project.with_entries(
        lambda entry: entry.amended(**changes) if only is None or entry.image == only.image else entry
    )
    preparation = project.preparation if only else {**project.preparation, **changes}
    workspace.commit(Step.PREPARE, replace(project, preparation=preparation), gesture=(only and only.image, *changes))


def with_regions(
    project: Project, regions: Iterable[LabelledImage], teaches: Callable[[Entry], bool] = lambda entry: True
) -> Project:
    """Those that it does not have yet, numbered on from its own. One with a class that `teaches` is a reference."""
    present = {(entry.image, entry.sample.mask) for entry in project.regions}
    if not (new := [image for image in regions if (image.entry.image, image.entry.sample.mask) not in present]):
        return project
    first = max((entry.region for entry in (*project.regions, *(entry for entry, _ in project.references))), default=0)
    added = [
        LabelledImage(replace(entry, region=number, title=entry.title or f"Region {number}"), label)
        for number, (entry, label) in enumerate(new, first + 1)
    ]
    added = _in_known_spelling(project, added)
    project = _relabelled(replace(project, regions=(*project.regions, *(entry for entry, _ in added))), added)
    references = (item for item in added if item.label and teaches(item.entry))
    return replace(project, references=(*project.references, *references))


def region_of(image: Entry, shape: Region, label: str, title: str = "") -> LabelledImage:
    return LabelledImage(replace(image.amended(mask=shape), title=title), label)


def add_regions(
    workspace: Workspace,
    regions: Sequence[LabelledImage],
    colors: Mapping[str, str] | None = None,
    gesture: Hashable = None,
) -> None:
    """The last is selected. `colors` are for the classes that have none yet."""
    project = workspace.project
    if colors:
        known = class_colors(project)
        project = replace(project, colors=known | {name: color for name, color in colors.items() if name not in known})
    if (changed := with_regions(project, regions)) is not project:
        workspace.commit(Step.ADD_REGION, changed, changed.regions[-1], gesture)


def with_region(project: Project, changed: Entry) -> Project:
    """Touches only the regions and references, as a drag calls it at every move."""
    regions = tuple(changed if item.identity == changed.identity else item for item in project.regions)
    references = tuple(
        item._replace(entry=changed) if item.entry.identity == changed.identity else item for item in project.references
    )
    return replace(project, regions=regions, references=references)


def change_region(workspace: Workspace, changed: Entry, gesture: Hashable = None) -> None:
    workspace.commit(Step.CHANGE_REGION, with_region(workspace.project, changed), gesture=gesture)


def without_regions(project: Project, entries: Iterable[Entry]) -> Project:
    gone = {entry.identity for entry in entries}
    regions = tuple(item for item in project.regions if item.identity not in gone)
    references = tuple(item for item in project.references if item.entry.identity not in gone)
    return _tidied(replace(project, regions=regions, references=references))


def remove_regions(workspace: Workspace, entries: Iterable[Entry]) -> None:
    workspace.commit(Step.REMOVE_REGION, without_regions(workspace.project, entries))


def set_color(workspace: Workspace, label: str, color: str) -> None:
    workspace.commit(Step.COLOR, replace(workspace.project, colors={**workspace.project.colors, label: color}))


def class_colors(project: Project) -> dict[str, str]:
    """Those with a color of their own, then the rest in order of first use, so that a new class changes no color."""
    labels = [*(label for _, label in project.references), *map(project.class_of, project.regions)]
    colors = dict(project.colors)
    for label, usual in color_each(filter(None, dict.fromkeys(labels))).items():
        if label not in colors:
            colors[label] = unused_color(colors.values()) if project.colors and usual in colors.values() else usual
    return colors
