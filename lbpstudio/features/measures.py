"""`Measures`: the base of extractors whose features are named quantities, and not the bins of a histogram."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

from lbpstudio.features.extractor import Extractor
from lbpstudio.features.objects import Objects, Rows
from lbpstudio.images.reading import Pixels
from lbpstudio.images.volume import PLANES
from lbpstudio.runtime.arrays import Array


class Measures(Extractor):
    """Subclasses are dataclasses of their settings. An image is measured as one object, so the two always agree."""

    margin = 0
    is_histogram = False

    @property
    @abstractmethod
    def titles(self) -> dict[str, str]:
        """Each feature's name, and its title in plain words."""

    @property
    @abstractmethod
    def method(self) -> str:
        """The settings in words, for the methods section of a paper."""

    @abstractmethod
    def _describe_plane(self, grey: Array, objects: Objects) -> Rows: ...

    @property
    def settings(self) -> dict[str, Any]:
        """Every argument's value."""
        return dict(vars(self))

    def replace(self, **changes: Any) -> Self:
        """Copy the extractor with some settings changed.

        Parameters
        ----------
        **changes
            The new settings.

        Returns
        -------
        Extractor
            The copy.
        """
        if unknown := changes.keys() - self.settings.keys():
            choices = f"Choose from {', '.join(self.settings)}." if self.settings else "It has none."
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}. {choices}")
        return type(self)(**self.settings | changes)

    @property
    def length(self) -> int:
        return len(self.titles)

    def feature_names(self, channels: Sequence[object] = (None,)) -> list[str]:
        names, is_one = list(self.titles), len(channels) == 1 or tuple(channels) == PLANES
        return names if is_one else [f"{channel} {name}" for channel in channels for name in names]

    def describe_objects(self, pixels: Pixels, objects: Objects) -> Rows:
        return Rows.side_by_side([self._describe_plane(plane.grey, objects) for plane in pixels.planes])

    def describe(self, pixels: Pixels) -> Array:
        if not len(objects := Objects.whole(pixels.grey.shape, pixels.mask)):
            raise ValueError("The mask is empty: it must be nonzero on the pixels to count.")
        return self.describe_objects(pixels, objects).only_row()

    def check(self, pixels: Pixels) -> None:
        self.describe(pixels)
