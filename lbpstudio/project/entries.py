"""Images and regions as lists hold them: with a name and a class."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from lbpstudio.images.regions import Labelled
from lbpstudio.images.sample import Sample


@dataclass(frozen=True, eq=False)
class Entry:
    """An image, or a region of it if `region` is not 0."""

    sample: Sample
    name: str
    region: int = 0  # stays the same while the region is moved or renamed
    title: str = ""  # the region's name

    @cached_property
    def image(self) -> Hashable:
        """The same for all entries of one file and page, however they were opened."""
        return str(self.sample.path or id(self.sample.source)), self.sample.page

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
        return replace(self, sample=replace(self.sample, **changes))

    def on_page(self, page: int) -> "Entry":
        return replace(self.amended(page=page), name=f"{self.name} [{page}]")


class LabelledImage(NamedTuple):
    """An entry and its class, which is empty if unknown."""

    entry: Entry
    label: str


def unzip(labelled: Sequence[LabelledImage]) -> tuple[list[Sample], list[str]]:
    return [entry.sample for entry, _ in labelled], [label for _, label in labelled]
