"""Classes and groups as people write them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from lbpstudio.runtime.arrays import Array


def plain(text: str) -> str:
    """The form in which names are compared: without letter case, odd spaces or differences of Unicode encoding."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def one_spelling(names: Sequence[str]) -> list[str]:
    """Names that differ only in letter case or spacing take their commonest spelling."""
    counts = Counter(names)
    spellings = {plain(name): name for name, _ in reversed(counts.most_common())}
    chosen = {name: " ".join(unicodedata.normalize("NFC", spellings[plain(name)]).split()) for name in counts}
    return [chosen[name] for name in names]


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
