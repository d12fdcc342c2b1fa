"""Classes and groups as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from lbpstudio.runtime.arrays import Array

_NUMBER = re.compile(r"((?:^[-+])?[0-9]+(?:[.,][0-9]+)?(?:[eE]-[0-9]+)?)")


def plain(text: str) -> str:
    """The form in which names are compared: without letter case, odd spaces or differences of Unicode encoding."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def one_spelling(names: Sequence[str], in_use: Iterable[str] = ()) -> list[str]:
    """Names that differ only in letter case or spacing take the spelling in use, or else their commonest."""

    def key(name: str) -> str:
        return re.sub(r"^([0-9]+)\.0+$", r"\1", plain(name))  # a table with gaps saves 3 as 3.0

    counts = Counter(names)
    spellings = {key(name): name for name, _ in reversed(counts.most_common())}
    spellings |= {key(name): name for name in dict.fromkeys(in_use)}
    chosen = {name: " ".join(unicodedata.normalize("NFC", spellings[key(name)]).split()) for name in counts}
    return [chosen[name] for name in names]


def class_order(name: str) -> tuple[list[str | float], str]:
    """A sort key that compares the numbers in names by value (2.5, 5, 17.5), and the rest by code point."""
    pieces = _NUMBER.split(name)
    return [float(piece.replace(",", ".")) if n % 2 else piece for n, piece in enumerate(pieces)], name


def sort_classes(labels: Sequence[Any] | Array) -> tuple[Array, Array]:
    """The classes in `class_order`, and each label's position among them."""
    classes, numbers = np.unique(labels, return_inverse=True)
    if not all(isinstance(name, str) for name in classes):
        return classes, numbers
    order = np.array(sorted(range(len(classes)), key=lambda n: class_order(classes[n])), np.intp)
    return classes[order], np.argsort(order)[numbers]


def as_labels(classes: Iterable[Any], count: int) -> Array:
    """The classes of `count` images, checked."""
    values = list(classes) if np.iterable(classes) and not isinstance(classes, str) else [classes]
    labels = np.asarray(values)
    if labels.shape != (count,):
        raise ValueError(f"Give one class for each of the {count} images, not {labels.shape} classes.")
    for position, value in enumerate(values):
        if str(value) in ("None", "nan", "<NA>") and not isinstance(value, str):
            raise ValueError(f"The class of image {position} is {value}. Give it one, or leave the image out.")
    return labels
