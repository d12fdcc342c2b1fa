"""From a page's channels to one grey plane: luma, a single channel, or a histological stain."""

from typing import Any, TypeAlias

import numpy as np

from lbpstudio.images.pages import SeveralChannels
from lbpstudio.images.source import RGB
from lbpstudio.images.stains import STAIN_NAMES, Stains, density
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of, whole_in

Channel: TypeAlias = int | str | None

COLOR_CHANNELS = RGB
STAINS = ("hematoxylin", "eosin")
CHANNEL_NAMES = ("grey", *COLOR_CHANNELS, *STAIN_NAMES)

_PIXELS_AT_ONCE = 1 << 18  # keeps the temporaries of a conversion small


def parse_channels(text: str) -> Channel | tuple[Channel, ...]:
    """From words such as "red, green", "2" or "Alexa Fluor 488". A `Sample` checks names against its file."""
    words: list[str] = []
    for part in text.split(","):
        is_plain = all(word.isdecimal() or word in CHANNEL_NAMES for word in part.lower().split())
        words += part.lower().split() if is_plain else [part.strip()]
    channels = tuple(int(word) if word.isdecimal() else word for word in words)
    return channels if len(channels) > 1 else None if channels in ((), ("grey",)) else channels[0]


def plane(values: Array, is_rgb: bool, channel: Channel, stains: Stains | None = None) -> tuple[Array, str]:
    """The plane, and a note on how it was made."""
    count = values.shape[2]
    if channel is None or channel == "grey":
        if is_rgb:
            return luma(values), "color to grey (BT.601)"
        if count > 1:
            raise SeveralChannels(
                f"it has {count} channels that are not RGB. Choose one with channel=0 to {count - 1}.", count
            )
        return values[..., 0], ""
    if not isinstance(channel, str):
        if count == 1 and channel:
            raise ValueError(f"it is grey, so it has no channel {channel}.")
        return values[..., whole_in("channel", channel, 0, count - 1)], f"channel {channel}"
    one_of("channel", channel, CHANNEL_NAMES)
    if not is_rgb:
        raise ValueError(f"it is not an RGB image, so it has no {channel!r} channel.")
    if channel in STAIN_NAMES:
        return density(values, channel, stains), f"{channel} density"
    return values[..., COLOR_CHANNELS.index(channel)], f"{channel} channel"


def luma(rgb: Array) -> Array:
    grey = np.empty(rgb.shape[:2], rgb.dtype)
    work_type: np.dtype[Any] = np.dtype(
        np.float64 if rgb.dtype.kind == "f" else np.int32 if rgb.itemsize <= 2 else np.int64
    )
    rows = max(1, _PIXELS_AT_ONCE // rgb.shape[1])
    for top in range(0, len(rgb), rows):
        red, green, blue = (rgb[top : top + rows, :, channel].astype(work_type) for channel in range(3))
        # Written around green, so that equal channels give exactly their own value.
        thousandths = 299 * (red - green) + 114 * (blue - green)
        grey[top : top + rows] = green + (thousandths / 1000 if rgb.dtype.kind == "f" else (thousandths + 500) // 1000)
    return grey
