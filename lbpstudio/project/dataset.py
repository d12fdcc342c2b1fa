"""`Dataset`: the images of a job, with what is known about them and how that was read."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lbpstudio.images.sample import ImageLike, as_samples
from lbpstudio.models.labels import as_labels
from lbpstudio.project.entries import Entry, LabelledImage, spelled_alike


@dataclass(frozen=True)
class Dataset:
    """What every workflow takes: images with their classes, groups and masks, and the references among or beside them.

    `read_dataset` makes one from folders, class lists and projects, and `Dataset.of` from lists in Python.

    Parameters
    ----------
    images : tuple of LabelledImage
        The images and regions to work on. The class of one is empty if it is not known.
    references : tuple of LabelledImage, optional
        Those that a model learns from.
    notes : tuple of str, optional
        How the classes, groups and masks were read, and what was not used.
    problems : tuple of str, optional
        What had to be set aside, and why.
    sources : tuple of Path, optional
        The class lists and projects that were read.
    split : bool, optional
        Whether the images came divided for training and testing. The references are then the training part.
    label_names : tuple of (float or str, str), optional
        The class of each value or color in the label images that lie beside the images.

    Examples
    --------
    >>> dataset = Dataset.of(["photographs/brick.png", "photographs/grass.png"], ["brick", "grass"])
    >>> [label for _, label in dataset.images]
    ['brick', 'grass']
    """

    images: tuple[LabelledImage, ...]
    references: tuple[LabelledImage, ...] = ()
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()
    split: bool = False
    label_names: tuple[tuple[float | str, str], ...] = ()

    @classmethod
    def of(cls, images: Iterable[ImageLike], classes: Iterable[Any] | None = None) -> "Dataset":
        """Make a data set of images that are already at hand.

        Parameters
        ----------
        images : iterable of array, path or Sample
            The images. A `Sample` brings its group, mask and pixel size.
        classes : iterable, optional
            Each image's class.

        Returns
        -------
        Dataset
            The images, with no references.
        """
        samples = as_samples(images)
        labels = [""] * len(samples) if classes is None else as_labels(classes, len(samples))
        labelled = [
            LabelledImage(Entry(sample, sample.path.name if sample.path else f"Image {position}"), str(label))
            for position, (sample, label) in enumerate(zip(samples, labels, strict=True))
        ]
        return cls(spelled_alike(labelled)[0])

    @property
    def files(self) -> set[Path]:
        """Every file that it is read from: images, masks, class lists and projects."""
        entries = [entry for entry, _ in (*self.images, *self.references)]
        return {*self.sources, *(file for entry in entries for file in (*entry.files, entry.paired_mask) if file)}

    def adding(self, notes: Iterable[str] = (), problems: Iterable[str] = ()) -> "Dataset":
        """Record more of what happened to the images.

        Parameters
        ----------
        notes : iterable of str, optional
            Further notes.
        problems : iterable of str, optional
            Further images that were set aside.

        Returns
        -------
        Dataset
            A copy that has each note and problem once.
        """
        return replace(
            self,
            notes=tuple(dict.fromkeys((*self.notes, *notes))),
            problems=tuple(dict.fromkeys((*self.problems, *problems))),
        )
