"""Nikon ND2 files, through nd2. Each stage position is a scene."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from lbpstudio.images.pages import Scene, Unsuitable, choose_scene
from lbpstudio.images.source import RGB, ImageSource, channel_names
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import check_cancelled


@contextmanager
def open_nd2(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    from nd2 import ND2File

    # nd2 leaves a file open if it fails on the header, unless the file is the caller's.
    with path.open("rb") as file, ND2File(file) as nd2:
        file.seek(-40, os.SEEK_END)
        if not nd2.is_legacy and not file.read().startswith(b"ND2 CHUNK MAP"):
            raise Unsuitable("it is an ND2 file that is cut short: the file ends before its directory.")
        sizes, attributes = nd2.sizes, nd2.attributes
        loops = {axis: length for axis, length in sizes.items() if axis not in "CYXS"}
        stack = Scene("", {axis: length for axis, length in loops.items() if axis != "P"})
        titles = [point.name for loop in nd2.experiment if loop.type == "XYPosLoop" for point in loop.parameters.points]
        scenes = tuple(stack._replace(name=title or "") for title in titles) if "P" in loops else (stack,)
        number, index = choose_scene(page, scenes)
        rows, columns, samples = attributes.heightPx, attributes.widthPx or 1, nd2.components_per_channel
        count = attributes.componentCount // samples
        channels: list[Any] = []
        with suppress(Exception):  # optics that nd2 cannot understand must not keep the pixels from being read
            channels += nd2.metadata.channels or ()
        names = channel_names([channel.channel.name for channel in channels], count)
        if samples > 1:
            parts = RGB if samples == 3 else tuple(map(str, range(samples)))
            names = RGB if (count, samples) == (1, 3) else tuple(f"{name} {part}" for name in names for part in parts)

        def read(indices: Sequence[int]) -> Array:
            values = np.empty((len(indices), rows, columns, count, samples), nd2.dtype)
            for one, target in zip(indices, values, strict=True):
                check_cancelled()
                position, frame = {"P": number, **stack.position(one)}, 0
                for axis, length in loops.items():
                    frame = frame * length + position[axis]
                if frame >= attributes.sequenceCount:  # nd2 would give zeros
                    raise Unsuitable("it is an ND2 file whose recording was stopped before this page.")
                # A frame is a view of the open file, so it is copied. Nikon stores colors as blue, green and red.
                stored = nd2.read_frame(frame).reshape(count, rows, columns, samples).transpose(1, 2, 0, 3)
                target[:] = stored[..., ::-1] if samples == 3 else stored
                del stored
            return values.reshape(len(indices), rows, columns, -1)

        width = height = step = None
        if channels:
            volume = channels[0].volume
            width, height, step = (
                size if is_known else None
                for size, is_known in zip(volume.axesCalibration, volume.axesCalibrated, strict=True)
            )
        yield ImageSource(
            (*stack.axes.values(), rows, columns, len(names)),
            nd2.dtype,
            names,
            lambda: read([index])[0],
            "".join(stack.axes) + "YXC",
            scenes,
            spacing=(height, width) if height and width else None,
            step=step,
            decode_pages=read,
        )
