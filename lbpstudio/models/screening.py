"""A first look at each image: whether it can be used, what is left out of it, and which others are copies of it."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.images.volume import VIEWS, Volume
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.runtime.arrays import Array

if TYPE_CHECKING:
    from lbpstudio.images.duplicates import Fingerprint

_NAMED = 3  # images in a note


class Inspection(NamedTuple):
    sample: Sample  # as a model reads it
    left_out: tuple[str, ...]
    fingerprint: "Fingerprint"


class Screening(NamedTuple):
    kept: Array  # the positions of the usable samples
    inspections: list[Inspection]  # of those
    problems: list[str]


class _Findings(NamedTuple):
    left_out: tuple[str, ...]
    fingerprint: "Fingerprint"

    @property
    def nbytes(self) -> int:
        return self.fingerprint.nbytes


def inspect(sample: Sample, extractor: Extractor) -> Inspection:
    """Raises what the extractor would raise for this sample."""
    from lbpstudio.images.duplicates import fingerprint

    def look(pixels: Pixels) -> _Findings:
        extractor.check(pixels)
        return _Findings(sample.left_out, fingerprint(_digest(pixels.grey) if pixels.scales else pixels.grey))

    return Inspection(sample, *sample.compute(("inspection", extractor), look, extractor.margin))


def _digest(voxels: Array) -> Array:
    """A row of bytes in place of a volume, so that only the same values in any format count as a copy."""
    digest = hashlib.sha256(repr(voxels.shape).encode())
    for one in voxels:
        digest.update(one.astype(np.float64).tobytes())
    return np.frombuffer(digest.digest(), np.uint8)[None]


def screen(samples: Sequence[Sample], extractor: Extractor, labels: Sequence[object] | Array = ()) -> Screening:
    spec = InputSpec.of(samples, extractor, labels)
    results = attempt_each(lambda sample: inspect(spec.convert(sample), extractor), samples)
    kept = np.flatnonzero([isinstance(result, Inspection) for result in results])
    return Screening(kept, [result for result in results if isinstance(result, Inspection)], problems_in(results))


def find_copies(inspections: Sequence[Inspection], margin: int) -> list[tuple[int, int]]:
    """Pairs of positions that hold the same picture, although they are not from one file."""
    from lbpstudio.images.duplicates import find_duplicates

    pairs = find_duplicates([one.fingerprint for one in inspections], lambda n: inspections[n].sample.load(margin).grey)
    return [(a, b) for a, b in pairs if inspections[a].sample.origin != inspections[b].sample.origin]


def name_of(sample: Sample) -> str:
    return "an array" if sample.path is None else "/".join(sample.path.parts[-2:])


def a_few(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")


def preparation_notes(prepared: Sequence[tuple[Sample, tuple[str, ...]] | Inspection]) -> list[str]:
    """What was left out of the samples and how their pixel sizes were treated, in a line each."""
    notes, samples = [], [one[0] for one in prepared]
    if trimmed := [f"{name_of(one[0])} ({'; '.join(one[1])})" for one in prepared if one[1]]:
        notes.append(f"Background: {a_few(list(dict.fromkeys(trimmed)))}.")
    sizes = Counter(sample.resample_to or sample.known_pixel_size for sample in samples)
    if known := sorted(filter(None, sizes)):
        note = f"Pixel size: {known[0]:.4g}" + (f" to {known[-1]:.4g} µm." if known[-1] > 1.02 * known[0] else " µm.")
        if resampled := [f"{name_of(s)} ({s.known_pixel_size:.4g} µm)" for s in samples if s.resample_to]:
            note += f" Resampled to it: {a_few(resampled)}."
        if unknown := [name_of(sample) for sample in samples if not sample.known_pixel_size]:
            note += f" Of unknown size, and used as they are: {a_few(unknown)}."
        notes.append(note)
    return notes + _volume_notes([sample for sample in samples if isinstance(sample, Volume)])


def _volume_notes(volumes: Sequence[Volume]) -> list[str]:
    if not volumes:
        return []
    note = f"Volumes are described {VIEWS[volumes[0].view]}."
    if volumes[0].view == "slices":
        return [note]
    steps = [volume.geometry.spacing[0] for volume in volumes]
    if known := sorted(filter(None, steps)):
        is_even = known[-1] <= 1.02 * known[0]
        note += f" Slices are {known[0]:.5g}{'' if is_even else f' to {known[-1]:.5g}'} µm apart."
        if not is_even:
            note += " That difference alone changes the features across slices (--volumes slices avoids them)."
    if unknown := [name_of(volume) for volume, step in zip(volumes, steps, strict=True) if not step]:
        note += f" One slice or frame counts as one pixel in {a_few(list(dict.fromkeys(unknown)))}."
    return [note]
