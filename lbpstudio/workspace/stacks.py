"""Moving through a file's pages and channels. One entry of the list follows the sliders."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from lbpstudio.images.channels import CHANNEL_NAMES, Channel
from lbpstudio.images.readers import open_image
from lbpstudio.images.source import ImageSource
from lbpstudio.project.entries import Entry
from lbpstudio.workspace.state import Step, Workspace

SCENE = "scene"


class Stack(NamedTuple):
    entry: Entry
    source: ImageSource

    @property
    def axes(self) -> dict[str, int]:
        """The length of each axis that has more than one page."""
        scenes = len(self.source.scenes)
        return ({SCENE: scenes} if scenes > 1 else {}) | self.source.scene.axes

    @property
    def channels(self) -> dict[Channel, str]:
        """Those that are not colors, by what a sample calls them: the name, if it tells them apart."""
        names = self.source.channel_names
        if len(names) < 2 or names[0] in ("grey", "red"):
            return {}
        if len({name.casefold() for name in names}) == len(names) and not any(map(str.isdecimal, names)):
            return {name: name for name in names}
        return {n: f"Channel {n}" if name.isdecimal() else f"{n}: {name}" for n, name in enumerate(names)}


def stack_of(entry: Entry) -> Stack | None:
    if (path := entry.sample.path) is None or entry.sample.dimensions > 2:
        return None
    with open_image(path, entry.sample.page or 0) as source:
        stack = Stack(entry, source)
    return stack if stack.axes or stack.channels else None


def settle(workspace: Workspace, stack: Stack) -> bool:
    """Take the middle slice and the first channel, if none is chosen. It is part of opening, and no step to undo."""
    entry, changes = stack.entry, dict[str, object]()
    if entry.sample.page is None and stack.axes:
        changes["page"] = stack.source.page_at({axis: n // 2 for axis, n in stack.axes.items() if axis == "Z"})
    known = {name.casefold() for name in (*stack.source.channel_names, *CHANNEL_NAMES)}
    named = {channel.casefold() for channel in entry.sample.channels if isinstance(channel, str)}
    is_of_another_scene = SCENE in stack.axes and not named <= known
    if is_of_another_scene or (entry.sample.channel is None and stack.channels):
        changes["channel"] = next(iter(stack.channels), None)
    if changes:
        project = workspace.project.with_entries(
            lambda other: other.amended(**changes) if other.image == entry.image else other
        )
        workspace.complete(project, entry.amended(**changes))
    return bool(changes)


def choose_channel(workspace: Workspace, entry: Entry, channel: Channel | tuple[Channel, ...]) -> None:
    """For every page of the file."""
    project = workspace.project.with_entries(
        lambda other: other.amended(channel=channel) if other.sample.origin == entry.sample.origin else other
    )
    workspace.commit(Step.PREPARE, project)


def _plain_name(entry: Entry) -> str:
    return entry.name.removesuffix(f" [{entry.sample.page}]")


def turn_to(workspace: Workspace, stack: Stack, position: Mapping[str, int]) -> None:
    """A page that has regions or is a reference stays in the list, under its number."""
    project, current, page = workspace.project, workspace.current, stack.source.page_at(position)
    if current is None or current.sample.path != stack.entry.sample.path:
        return
    pages = [entry for entry in project.images if entry.sample.path == current.sample.path]
    if listed := next((entry for entry in pages if entry.sample.page == page), None):
        workspace.show(listed)
        return
    target = replace(current.amended(page=page), name=_plain_name(current))
    moving = next((entry for entry in pages if entry.name == _plain_name(entry)), None)
    in_use = {entry.image for entry in (*project.regions, *(entry for entry, _ in project.references))}
    images, classes = list(project.images), {**project.classes, target.identity: project.class_of(current)}
    if moving is None:
        images.insert(images.index(pages[-1]) + 1 if pages else len(images), target)
    elif moving.image in in_use:
        name = f"{moving.name} [{moving.sample.page}]"
        project = project.with_entries(lambda one: replace(one, name=name) if one.image == moving.image else one)
        at = images.index(moving)
        images = [*project.images[:at], target, *project.images[at:]]
    else:
        images[images.index(moving)] = target
        classes.pop(moving.identity, None)
    workspace.commit(Step.TURN_PAGE, replace(project, images=tuple(images), classes=classes), target, Step.TURN_PAGE)


def open_all_pages(workspace: Workspace, stack: Stack) -> None:
    project, current = workspace.project, stack.entry
    name, label = _plain_name(current), project.class_of(current)

    def numbered(entry: Entry) -> Entry:
        is_page = entry.sample.path == current.sample.path
        return replace(entry, name=f"{name} [{entry.sample.page}]") if is_page else entry

    project = project.with_entries(numbered)
    listed = {entry.sample.page: entry for entry in project.images if entry.sample.path == current.sample.path}
    pages = [listed.get(page) or numbered(current.amended(page=page)) for page in range(stack.source.page_count)]
    images = [
        one for entry in project.images for one in (pages if entry.sample.path == current.sample.path else [entry])
    ]
    classes = {entry.identity: label for entry in pages} | {**project.classes}
    project = replace(project, images=tuple(dict.fromkeys([*images, *pages])), classes=classes)
    workspace.commit(Step.OPEN_PAGES, project, current)
