"""Images and regions as lists hold them: with a name and a class."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from lbpstudio.images.regions import Labelled
from lbpstudio.images.sample import Sample
from lbpstudio.models.labels import one_spelling


class Origin(NamedTuple):
    """Where the facts about an image were read, in the words of a note. Those that were not read are empty."""

    label: str = ""  # the class as it was read, which tells it from one set by hand
    classes: str = ""
    groups: str = ""
    masks: str = ""
    sizes: str = ""
    split: str = ""  # only for the training images of a split
    listed: bool = False  # whether a class list gave the class
    remarks: tuple[str, ...] = ()  # what was not used, or not clear


@dataclass(frozen=True, eq=False)
class Entry:
    """An image, or a region of it if `region` is not 0."""

    sample: Sample
    name: str
    region: int = 0  # stays the same while the region is moved or renamed
    title: str = ""  # the region's name
    columns: Mapping[str, str] = field(default_factory=dict)  # its row of a class list, by heading
    paired_mask: Path | None = None  # a mask that lies beside the image, and applies only when asked for
    origin: Origin = field(default_factory=Origin)

    @cached_property
    def image(self) -> Hashable:
        """The same for all entries of one file and page, however they were opened."""
        source = self.sample.source
        return str(source if isinstance(source, Path) else self.sample.path or id(source)), self.sample.page

    @cached_property
    def identity(self) -> Hashable:
        return self.image, self.region

    @property
    def caption(self) -> str:
        return f"{self.name}: {self.title}" if self.region else self.name

    @property
    def where(self) -> str:
        return str(self.sample.path or self.name)

    @property
    def files(self) -> list[Path]:
        """The image's file and its mask's, as far as they are files."""
        mask = self.sample.mask.path if isinstance(self.sample.mask, Labelled) else self.sample.mask
        return [Path(file) for file in (self.sample.path, mask) if isinstance(file, str | os.PathLike)]

    def amended(self, **changes: Any) -> "Entry":
        """With other values for fields of its sample."""
        origin = self.origin._replace(sizes="") if "pixel_size" in changes else self.origin
        return replace(self, sample=replace(self.sample, **changes), origin=origin)

    def with_paired_mask(self) -> "Entry":
        if self.paired_mask is None or self.sample.mask is not None:
            return self
        masked = self.amended(mask=str(self.paired_mask))
        return replace(masked, origin=self.origin._replace(masks="the files beside the images"))

    def updated_by(self, other: "Entry") -> "Entry":
        """With what another reading of the same image adds. Only a class list overrules what is known."""
        facts, origin = {}, self.origin
        for name, topic in (("group", "groups"), ("pixel_size", "sizes"), ("mask", "masks")):
            value, source = getattr(other.sample, name), getattr(other.origin, topic)
            may_change = getattr(self.sample, name) is None or (other.columns and not (name == "mask" and self.region))
            if value is not None and source and may_change:
                facts[name], origin = value, origin._replace(**{topic: source})
        if other.origin.listed or not origin.label:
            origin = origin._replace(label=other.origin.label, classes=other.origin.classes, listed=other.origin.listed)
        remarks = tuple(dict.fromkeys((*origin.remarks, *other.origin.remarks)))
        origin = origin._replace(split=other.origin.split or origin.split, remarks=remarks)
        columns, paired_mask = {**self.columns, **other.columns}, self.paired_mask or other.paired_mask
        same_facts = all(getattr(self.sample, name) == value for name, value in facts.items())
        if same_facts and (origin, columns, paired_mask) == (self.origin, self.columns, self.paired_mask):
            return self
        return replace(self.amended(**facts), columns=columns, paired_mask=paired_mask, origin=origin)

    def on_page(self, page: int) -> "Entry":
        return replace(self.amended(page=page), name=f"{self.name} [{page}]")


class LabelledImage(NamedTuple):
    """An entry and its class, which is empty if unknown."""

    entry: Entry
    label: str


def unzip(labelled: Sequence[LabelledImage]) -> tuple[list[Sample], list[str]]:
    return [entry.sample for entry, _ in labelled], [label for _, label in labelled]


def spelled_alike(*lists: Sequence[LabelledImage]) -> list[tuple[LabelledImage, ...]]:
    """The same lists, with one spelling of each class and each group over all of them."""
    labels = [label for images in lists for _, label in images]
    groups = [entry.sample.group for images in lists for entry, _ in images if isinstance(entry.sample.group, str)]
    new_labels, new_groups = (
        {old: new for old, new in zip(names, one_spelling(names), strict=True) if old != new}
        for names in (labels, groups)
    )

    def respelled(image: LabelledImage) -> LabelledImage:
        entry, label = image
        if isinstance(group := entry.sample.group, str) and group in new_groups:
            entry = entry.amended(group=new_groups[group])
        return LabelledImage(entry, new_labels.get(label, label))

    return [tuple(map(respelled, images) if new_labels or new_groups else images) for images in lists]
