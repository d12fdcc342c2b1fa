"""Telling masks from the images that they lie beside, and pairing them."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.mask_detection import looks_like_mask
from lbpstudio.images.masks import labels_of
from lbpstudio.images.readers import open_image
from lbpstudio.images.readers.formats import image_stem
from lbpstudio.images.soft_edges import distinct
from lbpstudio.project.folders import inner_folders
from lbpstudio.project.words import MASK_FOLDER, MASK_WORDS, WRAPPER, split_role, word
from lbpstudio.runtime.arrays import evenly_spaced
from lbpstudio.runtime.tasks import check_cancelled

_CHECKED = 6  # files of each kind; if these agree, the others are not read
_FEW_VALUES = 16

_MASK_NAME = re.compile(rf"[_ .-](?:cp_)?({MASK_WORDS})(?:[_ -]\d+)?$|^({MASK_WORDS})(?:[_ .-]|(?=\d)|$)")
_IMAGE_NAME = re.compile(r"^(image|img)[_ .-]?|[_ .-](image|img)$")


class Paired(NamedTuple):
    images: list[Path]
    masks: dict[Path, Path]  # by image
    unpaired: list[Path]  # the masks of no image


def pair_masks(files: list[Path]) -> Paired:
    """A mask has both the place or name of one and the content of one."""
    return _paired(files, None)


def _paired(files: list[Path], masks: set[int] | None) -> Paired:
    """`masks` are the positions of those that are already known to be masks."""
    folders, stems = inner_folders(files), [image_stem(file.name).lower() for file in files]
    masks = _find_masks(files, folders, stems) if masks is None else masks
    if len(masks) in (0, len(files)):
        return Paired(files, {}, [])
    images = [n for n in range(len(files)) if n not in masks]

    @cache
    def place(inner: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
        """The part of a split, and the folders that an image and its mask have alike."""
        role = next(filter(None, (split_role(_MASK_NAME.sub("", name.lower())) for name in inner)), "")
        names = (name.lower() for name in inner if not (split_role(name) or WRAPPER.fullmatch(word(name))))
        return role, tuple(filter(None, (_MASK_NAME.sub("", name) for name in names)))

    def keys(n: int) -> list[Hashable]:
        """From the closest match to the loosest."""
        name = _MASK_NAME.sub("", stems[n]) if n in masks else stems[n]
        name = _IMAGE_NAME.sub("", image_stem(name))
        role, classes = place(folders[n])
        return [(role, classes, name), (classes, name), name]

    keys_of, pairs, free = [keys(n) for n in range(len(files))], dict[Path, Path](), sorted(masks)
    for step in range(3):
        waiting: dict[Hashable, list[Path]] = {}
        for n in images:
            if files[n] not in pairs:
                waiting.setdefault(keys_of[n][step], []).append(files[n])
        claims = Counter(keys_of[n][step] for n in free)
        for n in free:
            partners = waiting.get(key := keys_of[n][step], [])
            if step == 0 or len(partners) == claims[key] == 1:
                pairs |= {image: files[n] for image in partners if image not in pairs}
        used = set(pairs.values())
        free = [n for n in free if files[n] not in used]
    return Paired([files[n] for n in images], pairs, [files[n] for n in free])


def pair_volume_masks(volumes: list[Path], masks: list[Path]) -> dict[Path, Path]:
    """By name, where a series has its folder's. Failing that, a folder's only mask goes with its only volume."""
    pairs = _paired([*volumes, *masks], set(range(len(volumes), len(volumes) + len(masks)))).masks
    homes = {mask: mask.parents[bool(MASK_FOLDER.fullmatch(mask.parent.name))] for mask in masks}
    claims, used = Counter(homes.values()), set(pairs.values())
    for mask, home in homes.items():
        if mask not in used and claims[home] == 1:
            inside = [volume for volume in volumes if volume.is_relative_to(home)]
            pairs |= {volume: mask for volume in inside if len(inside) == 1 and volume not in pairs}
    return pairs


def _has_few_values(path: Path) -> bool:
    """Labels of cells or grains have too many pieces to look like a mask, but their name and their values tell."""
    with suppress(ValueError, OSError), open_image(path) as source:
        return len(distinct(labels_of(source).values)) <= _FEW_VALUES
    return False


def _find_masks(files: Sequence[Path], folders: list[tuple[str, ...]], stems: list[str]) -> set[int]:
    mask_folders = {inner: name for inner in set(folders) for name in inner if MASK_FOLDER.fullmatch(name)}
    kinds: dict[Hashable, list[int]] = {}
    namesakes: dict[Hashable, list[int]] = {}
    uses, marks = Counter(zip(folders, stems, strict=True)), {stem: _MASK_NAME.search(stem) for stem in set(stems)}
    for n, (inner, stem) in enumerate(zip(folders, stems, strict=True)):
        if inner in mask_folders:
            kinds.setdefault(("folder", mask_folders[inner]), []).append(n)
        elif match := marks[stem]:
            kinds.setdefault(("name", match[match.lastindex or 0]), []).append(n)
        elif uses[inner, stem] > 1:
            namesakes.setdefault((inner, stem), []).append(n)
    twins = list(namesakes.values())
    for n in (n for positions in twins for n in positions):
        kinds.setdefault(("type", files[n].suffix.lower()), []).append(n)

    image_stems = {s for inner, s in zip(folders, stems, strict=True) if inner not in mask_folders and not marks[s]}

    @cache
    def is_mask(n: int) -> bool:
        check_cancelled()
        is_named = (folders[n] in mask_folders or marks[stems[n]]) and _MASK_NAME.sub("", stems[n]) in image_stems
        return looks_like_mask(files[n]) or bool(is_named and _has_few_values(files[n]))

    masks: set[int] = set()
    for positions in kinds.values() if len(files) > 1 else ():
        verdicts = [is_mask(positions[n]) for n in evenly_spaced(len(positions), _CHECKED)]
        if any(verdicts):
            masks.update(positions if all(verdicts) else filter(is_mask, positions))
    # Two files of one name that both look like masks are one flat image, saved twice.
    return masks - {n for positions in twins if masks.issuperset(positions) for n in positions}
