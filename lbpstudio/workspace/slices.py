"""The slice that stands for a volume wherever the window shows a picture."""

from dataclasses import replace

import numpy as np

from lbpstudio.images.sample import Sample
from lbpstudio.images.volume import Volume
from lbpstudio.project.entries import Entry
from lbpstudio.runtime.cache import cached

NOT_FOR_VOLUMES = "This works on single images. To use it on a scan, choose File › Show scans slice by slice."


def shown_slice(entry: Entry) -> Entry:
    """Where the mask is widest, or else in the middle. An image stays as it is."""
    volume = entry.sample
    if not isinstance(volume, Volume):
        return entry

    def widest() -> Sample:
        values, labels = volume.read()
        assert labels is not None
        z = int(np.count_nonzero(labels, axis=(1, 2)).argmax())
        return Sample(values[z].copy(), labels[z] != 0, pixel_size=volume.known_pixel_size, crop=volume.crop)

    shown = volume.middle_slice if volume.mask is None else cached(lambda: ("widest slice", volume.key), widest)
    return replace(entry, sample=shown)
