"""What is open, what is selected, and how it is to be analyzed."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Any, NamedTuple

from lbpstudio.classify.settings import PRESETS, Settings
from lbpstudio.images.sample import Sample
from lbpstudio.patterns.descriptor import BaseDescriptor
from lbpstudio.runtime.cache import ResultCache


class Change(Flag):
    IMAGES = auto()
    CURRENT = auto()
    SELECTION = auto()
    CLASSES = auto()  # the known classes of the open images
    REFERENCES = auto()
    DESCRIPTOR = auto()
    CLASSIFIER = auto()  # distance, k and the handling of scale
    PART = auto()


@dataclass(frozen=True, eq=False)
class Entry:
    """An image in a list."""

    sample: Sample
    name: str

    @property
    def identity(self) -> Hashable:
        """The same for two entries of one file and page, however they were opened."""
        return (self.sample.path, self.sample.page) if self.sample.path else self.sample


class Reference(NamedTuple):
    entry: Entry
    label: str


class Workspace:
    """Changed only through its methods, on one thread. Its tuples can be handed to jobs as they are."""

    def __init__(self) -> None:
        self.images: tuple[Entry, ...] = ()
        self.classes: Mapping[Hashable, str] = {}  # by identity
        self.current: Entry | None = None
        self.selection: tuple[Entry, ...] = ()
        self.references: tuple[Reference, ...] = ()
        self.settings: Settings = PRESETS["default"].settings
        self.part = 0  # the position, among the descriptor's parts, of the one on show
        self.cache = ResultCache()
        self._listeners: list[tuple[Change, Callable[[], None]]] = []

    def listen(self, changes: Change, listener: Callable[[], None]) -> None:
        self._listeners.append((changes, listener))

    def _announce(self, change: Change) -> None:
        for changes, listener in self._listeners:
            if change & changes:
                listener()

    @property
    def descriptor(self) -> BaseDescriptor:
        return self.settings.descriptor

    def class_of(self, entry: Entry) -> str:
        return self.classes.get(entry.identity, "")

    def add_images(self, entries: Sequence[Entry], classes: Sequence[str] = ()) -> None:
        """Append those that are not open yet, and show the first."""
        if not entries:
            return
        known = {entry.identity: entry for entry in self.images}
        self.images += tuple(entry for entry in entries if entry.identity not in known)
        self.classes = {entry.identity: label for entry, label in zip(entries, classes, strict=False)} | {
            **self.classes
        }
        self.current = known.get(entries[0].identity, entries[0])
        self._announce(Change.IMAGES | Change.CLASSES | Change.CURRENT)

    def remove_images(self, entries: Iterable[Entry]) -> None:
        gone, change = set(entries), Change.IMAGES | Change.SELECTION
        if self.current in gone and self.current in self.images:
            position = self.images.index(self.current)
            nearest_first = self.images[position:] + self.images[:position][::-1]
            self.current = next((entry for entry in nearest_first if entry not in gone), None)
            change |= Change.CURRENT
        self.images = tuple(entry for entry in self.images if entry not in gone)
        self.selection = tuple(entry for entry in self.selection if entry not in gone)
        self.classes = {entry.identity: self.class_of(entry) for entry in self.images}
        self._announce(change)

    def split_into_pages(self, stack: Entry, count: int) -> None:
        label = self.class_of(stack)
        self.remove_images([stack])
        pages = [Entry(replace(stack.sample, page=page), f"{stack.name} [{page}]") for page in range(count)]
        self.add_images(pages, [label] * count)

    def show(self, entry: Entry | None) -> None:
        if entry is not self.current:
            self.current = entry
            self._announce(Change.CURRENT)

    def select(self, entries: Iterable[Entry]) -> None:
        self.selection = tuple(entries)
        self._announce(Change.SELECTION)

    def set_classes(self, labelled: Iterable[Reference]) -> None:
        """Correct the classes of these images, in the image list and among the references alike."""
        labels = {entry.identity: label for entry, label in labelled}
        self.classes = {**self.classes, **labels}
        before = self.references
        relabelled = (Reference(entry, labels.get(entry.identity, label)) for entry, label in before)
        self.references = tuple(reference for reference in relabelled if reference.label)
        self._announce(Change.CLASSES if self.references == before else Change.CLASSES | Change.REFERENCES)

    def add_references(self, references: Sequence[Reference]) -> None:
        merged = {reference.entry.identity: reference for reference in (*self.references, *references)}
        self.references = tuple(merged.values())
        self.classes = {**self.classes, **{entry.identity: label for entry, label in references}}
        self._announce(Change.REFERENCES | Change.CLASSES)

    def remove_references(self, entries: Iterable[Entry]) -> None:
        gone = set(entries)
        self.references = tuple(reference for reference in self.references if reference.entry not in gone)
        self._announce(Change.REFERENCES)

    def configure(self, **changes: Any) -> None:
        """Change fields of the settings."""
        self.adopt(replace(self.settings, **changes))

    def adopt(self, settings: Settings) -> None:
        old, self.settings, change = self.settings, settings, Change(0)
        if settings.descriptor != old.descriptor:
            change |= Change.DESCRIPTOR
            if _part_kinds(settings.descriptor) != _part_kinds(old.descriptor):
                self.part = 0
        if replace(settings, descriptor=old.descriptor) != old:
            change |= Change.CLASSIFIER
        self._announce(change)

    def show_part(self, position: int) -> None:
        self.part = position
        self._announce(Change.PART)


def _part_kinds(descriptor: BaseDescriptor) -> list[str]:
    return [part.name for _, part in descriptor.plan.parts.values()]
