"""Describing the images of a study, and finding which of them are one specimen and which were imaged alike."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.measure import with_masks
from lbpstudio.experiments.result import require_any
from lbpstudio.features.extractor import Extractor, cached_features, check_table_size
from lbpstudio.features.labelled import has_label_image, measure_objects
from lbpstudio.features.scaled import unscaled
from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.images.stains import STAIN_NAMES
from lbpstudio.images.units import GreyUnits
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.labels import plain
from lbpstudio.models.screening import Inspection, a_few, find_copies, inspect, name_of, preparation_notes
from lbpstudio.models.settings import COMPLETED
from lbpstudio.models.splits import related_sets
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.project.class_lists import UNUSED_COLUMNS
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import LabelledImage, unzip
from lbpstudio.project.variables import Variable
from lbpstudio.project.words import counted
from lbpstudio.runtime.arrays import Array

# Radii about an octave apart see fine and coarse grain. Each of the 40 bins is one pattern that can be drawn, is well
# filled even in a small image, and ignores how a specimen was turned or how brightly it was lit.
GRAIN = Descriptor("lbp", radius=COMPLETED.radii, mapping="riu2", smooth=True)

_EIGHT_BITS = GreyUnits("8-bit", 255)
_PIXELS_SAMPLED = 1 << 16
_SIZE_STEP = 1.25  # images that were resampled by factors this close count as imaged alike


class _Mean(NamedTuple):
    """The mean features of an image's objects. An image without a label image is one object."""

    features: Array
    objects: int
    unmeasured: int


@dataclass(frozen=True, eq=False)
class Described:
    """The usable images, with a value in each list and a row of `features` for each."""

    dataset: Dataset
    extractor: Extractor  # with what it learned
    spec: InputSpec
    images: list[LabelledImage]  # with the variable's level as their class
    samples: list[Sample]  # as they were read
    features: Array
    specimens: list[str]
    imaging: list[str]  # the same for images of one bit depth, pixel size and compression
    objects: Array  # how many were measured in each image, whose row of features is their mean

    @property
    def has_objects(self) -> bool:
        return bool((self.objects > 1).any())

    @property
    def part(self) -> str:
        """What was described, for the methods."""
        return "object" if self.has_objects else "image"

    @property
    def pooled(self) -> Array:
        """Rows whose mean over a specimen's images of one level is the mean over all its objects."""
        if not self.has_objects:
            return self.features
        _, sets = np.unique(np.column_stack([self.specimens, self.levels]), axis=0, return_inverse=True)
        usual = np.bincount(sets, self.objects) / np.bincount(sets)
        return np.asarray(self.features * (self.objects / usual[sets])[:, None])

    @property
    def object_sentences(self) -> list[str]:
        sentence = f"Each specimen is the mean of its labelled objects, {self.objects.sum():,} in all."
        return [sentence] if self.has_objects else []

    @property
    def feature_names(self) -> list[str]:
        return self.extractor.feature_names(self.spec.channels)

    @property
    def levels(self) -> list[str]:
        return [label for _, label in self.images]

    @property
    def ways(self) -> str:
        """How the images differ in the way that they were taken, or "" if they do not."""
        kinds = sorted(set(self.imaging))
        named = [f"some are {kind}" for kind in kinds[:6] if kind] + (["others are not"] if "" in kinds else [])
        return f"The images were not all taken alike: {'; '.join(named)}." if len(kinds) > 1 else ""

    @property
    def unit(self) -> str:
        """A warning if the specimens were not named."""
        if any(sample.has_group for sample in self.samples):
            return ""
        return (
            "No specimens were named, so each image was taken as one specimen. If several images show the same animal, "
            "patient or culture, this result is too sure of itself: name the specimens."
        )

    @property
    def preparation(self) -> str:
        """For the methods."""
        sentences = []
        if any(sample.left_out for sample in self.samples):
            sentences.append("Blank areas and information bars were left out.")
        if any(sample.resample_to for sample in self.samples):
            sentences.append(f"Images were brought to a pixel size of {self.spec.pixel_size:.4g} µm.")
        unit = "Each image was taken as one specimen" if self.unit else "The specimen was the unit of analysis"
        sentences.append(f"{unit}; parts of one file and copies of one picture were never separate specimens.")
        return " ".join(sentences)


def describe_specimens(
    dataset: Dataset, variable: Variable, extractor: Extractor, paired: bool = True, objects: str = "labels"
) -> Described:
    """Unless `paired`, one name under two levels is two specimens. An image that cannot be used is named."""
    levelled = tuple(
        LabelledImage(entry, level) for (entry, _), level in zip(dataset.images, variable.levels, strict=True)
    )
    masked, dataset = with_masks(Dataset(levelled), objects).images, with_masks(dataset, objects)
    # The list was read before the column was chosen, so its remark may call this very column unused.
    notes = [
        note
        for note in dataset.notes
        if not (note.startswith(UNUSED_COLUMNS) and variable.name in note.partition(":")[2])
    ]
    dataset = replace(dataset, notes=tuple(notes))
    images, dataset = _with_specimens(dataset.adding(variable.notes), masked, paired)
    (samples, levels), extractor = unzip(images), unscaled(extractor)
    check_table_size(extractor, sum(len(sample.channels) for sample in samples))
    spec = InputSpec.of(samples, extractor, () if variable.is_measurement else levels)

    def look(sample: Sample) -> tuple[Inspection, tuple[str, bool]]:
        sample = spec.convert(sample)
        # A stain's density is a float whatever the file holds.
        stored = replace(
            sample,
            units=None,
            resample_to=None,
            channel=None if sample.channels[0] in STAIN_NAMES else sample.channel,
        )
        return inspect(sample, extractor), stored.compute(_depth, _depth, extractor.margin)

    looks = attempt_each(look, samples)
    seen = [(image, *result) for image, result in zip(images, looks, strict=True) if isinstance(result, tuple)]
    require_any(seen, dataset := dataset.adding(problems=problems_in(looks)))
    samples, depths = [one.sample for _, one, _ in seen], {depth for _, _, (depth, _) in seen}
    if len(depths) > 1 and spec.units is None:
        spec = replace(spec, units=_EIGHT_BITS)
        samples = list(map(spec.convert, samples))
    extractor = extractor.fit(samples)
    rows = attempt_each(partial(_mean_of, extractor, objects), samples)
    kept, means = [n for n, row in enumerate(rows) if isinstance(row, _Mean)], [r for r in rows if isinstance(r, _Mean)]
    require_any(kept, dataset := dataset.adding(problems=problems_in(rows)))
    images, inspections, samples = [seen[n][0] for n in kept], [seen[n][1] for n in kept], [samples[n] for n in kept]
    # An 8-bit image that was only saved at another depth is still an 8-bit image.
    is_deep = "8-bit" in depths and len(depths) > 1 and any(deep for _, _, (_, deep) in seen)
    imaging = [_imaging(seen[n][1].sample, seen[n][2][0] if is_deep else "") for n in kept]
    specimens, notes = _specimens(images, inspections, extractor.margin)
    if unmeasured := sum(mean.unmeasured for mean in means):
        notes.append(f"Left out for having no features, as when too small: {counted(unmeasured, 'object')}.")
    dataset = dataset.adding([*preparation_notes(inspections), *notes])
    features, counts = np.array([mean.features for mean in means]), np.array([mean.objects for mean in means])
    return Described(dataset, extractor, spec, images, samples, features, specimens, imaging, counts)


def _mean_of(extractor: Extractor, objects: str, sample: Sample) -> _Mean:
    if objects == "mask" or not has_label_image(sample):
        return _Mean(cached_features(extractor, sample), 1, 0)

    def average(_: Pixels) -> _Mean:
        rows = measure_objects(extractor, sample, objects == "connected", partial(check_table_size, extractor)).rows
        if not len(values := np.delete(rows.values, list(rows.reasons), axis=0)):
            raise ValueError(f"None of its objects can be measured. {next(iter(rows.reasons.values()))}")
        return _Mean(values.mean(axis=0), len(values), len(rows.reasons))

    return sample.compute(("mean of objects", objects, extractor), average, extractor.margin)


def _with_specimens(
    dataset: Dataset, levelled: Sequence[LabelledImage], paired: bool
) -> tuple[list[LabelledImage], Dataset]:
    """The images that have a level and, if any has one, a specimen."""
    images = [image for image in levelled if image.label]
    images.sort(key=lambda image: (str(image.entry.sample.path), image.entry.sample.page or 0, image.entry.region))
    named = [image for image in images if _is_named(image.entry.sample)]
    if not named:
        return [LabelledImage(entry.amended(group=None), level) for entry, level in images], dataset
    if unnamed := [entry.caption for entry, _ in images if not _is_named(entry.sample)]:
        dataset = dataset.adding([f"Left out for having no specimen, while others have one: {a_few(unnamed)}."])
    if not paired:
        named = [LabelledImage(entry.amended(group=f"{entry.sample.group} ({level})"), level) for entry, level in named]
    return named, dataset


def _is_named(sample: Sample) -> bool:
    """A table's gaps arrive as NaN or NA."""
    return (isinstance(sample.group, str) or str(sample.group) not in ("nan", "<NA>")) and sample.has_group


def _depth(pixels: Pixels) -> tuple[str, bool]:
    """The bit depth, and whether there are more grey levels than 8 bits hold."""
    step = max(1, math.isqrt(pixels.grey.size // _PIXELS_SAMPLED))
    return pixels.depth, pixels.depth != "8-bit" and len(np.unique(pixels.grey[::step, ::step])) > 256


def _imaging(sample: Sample, depth: str) -> str:
    size = ""
    if sample.resample_to and sample.known_pixel_size:
        steps = round(math.log(sample.known_pixel_size / sample.resample_to, _SIZE_STEP))
        size = f"resampled from about {sample.resample_to * _SIZE_STEP**steps:.2g} µm"
    is_jpeg = sample.path is not None and sample.path.suffix.lower() in (".jpg", ".jpeg")
    return " and ".join(filter(None, (depth, size, "JPEG" if is_jpeg else "")))


def _specimens(images: list[LabelledImage], inspections: list[Inspection], margin: int) -> tuple[list[str], list[str]]:
    """A different name for each set of related images, and notes on what joined them."""
    samples, copies = [one.sample for one in inspections], find_copies(inspections, margin)
    related = related_sets(samples, copies).tolist()
    members: dict[int, dict[Hashable, str]] = {}
    for number, (entry, _) in zip(related, images, strict=True):
        name = str(entry.sample.group) if entry.sample.has_group else entry.name
        members.setdefault(number, {}).setdefault(plain(name) if entry.sample.has_group else entry.sample.origin, name)
    names, taken = dict[int, str](), set[str]()
    for number, parts in members.items():
        name = a_few(sorted(parts.values())).replace(", ", " + ") if len(parts) > 1 else next(iter(parts.values()))
        names[number] = f"{name} ({number + 1})" if name in taken else name
        taken.add(name)
    notes = []
    if copies:
        pairs = [
            " = ".join(name_of(samples[n]) if samples[n].path else images[n].entry.name for n in p) for p in copies
        ]
        notes.append(f"Copies, which count as one specimen: {a_few(pairs)}.")
    if samples[0].has_group and (joined := [names[number] for number, parts in members.items() if len(parts) > 1]):
        notes.append(f"Taken as one specimen, as they share a file or a picture: {a_few(joined)}.")
    return [names[number] for number in related], notes
