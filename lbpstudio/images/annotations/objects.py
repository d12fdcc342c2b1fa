"""What the readers of annotation files give."""

from collections.abc import Mapping
from typing import NamedTuple

from lbpstudio.images.regions import Region


class NoAnnotations(ValueError):
    """The file is about something else."""


class Annotation(NamedTuple):
    """A region with what was noted about it.

    Parameters
    ----------
    region : Region
        Its pixels.
    name : str, optional
        Its name.
    label : str, optional
        Its class.
    page : int, optional
        The page of a stack that it was drawn on, counted from 0. None is every page.

    Examples
    --------
    >>> from lbpstudio.images.annotations import Annotation
    >>> from lbpstudio.images.regions import Rectangle
    >>> Annotation(Rectangle(0, 0, 40, 40), "Left corner", "Tumor").label
    'Tumor'
    """

    region: Region
    name: str = ""
    label: str = ""
    page: int | None = None


class Drawn(NamedTuple):
    """An object as its file has it."""

    region: Region | None  # None if it has no area
    kind: str  # in the words of a note
    name: str
    label: str
    color: str  # of its class, as #rrggbb, or empty
    plane: Mapping[str, int]  # its position from 0 along "Z" and "T", or along "" among all the slices of a stack
    is_detection: bool = False
