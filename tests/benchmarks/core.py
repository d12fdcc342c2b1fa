import warnings
from functools import partial

import numpy as np
from scipy import ndimage

from lbpstudio import Descriptor, estimate_scale, local_binary_pattern
from lbpstudio.models.settings import COMPLETED
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.scale.levels import SIGMAS
from tests.benchmarks.measuring import (
    USUAL,
    extra_memory,
    once,
    peer_histogram,
    peer_labels,
    peer_recipe,
    photograph,
    row,
    seconds,
    threads,
)


def time_labels():
    """riu2 labels, times as fast as scikit-image"""
    row("side", "P, R", "1 thread", "2 threads", "drop-in, 2 threads", "histogram / labels")
    Descriptor().histogram(photograph(64))  # loads the kernels
    for side in (128, 512, 2048):
        image = photograph(side)
        for points, radius in USUAL:
            descriptor, peer = (
                Descriptor(points=points, radius=radius),
                seconds(partial(peer_labels, image, points, radius)),
            )
            with threads(1):
                one, counting = (
                    seconds(partial(descriptor.labels, image)),
                    seconds(partial(descriptor.histogram, image)),
                )
            with threads(2):
                two = seconds(partial(descriptor.labels, image))
                drop_in = seconds(partial(local_binary_pattern, image, points, radius, "uniform"))
            row(side, f"{points}, {radius}", peer / one, peer / two, peer / drop_in, counting / one)


def time_completed():
    """four-radius CLBP with Gaussian support on one thread, times as fast as scikit-image's three usual maps"""
    row("side", "ratio", "ns a pixel")
    for side in (128, 256, 512, 2048):
        image = photograph(side)
        with threads(1):
            ours = seconds(partial(COMPLETED.histogram, image))
        row(side, seconds(partial(peer_recipe, image)) / ours, ours / image.size * 1e9)


def time_tiles():
    """the histograms of a batch of arrays: one thread against scikit-image, and two threads against one"""
    row("descriptor", "side", "1 thread", "2 threads / 1")
    plain = {usual: Descriptor(points=usual[0], radius=usual[1]) for usual in USUAL}
    for usual, descriptor in (*plain.items(), (None, COMPLETED)):
        for side in (64, 128, 256):
            whole = photograph(4096 if usual else 2048)
            tiles = [
                tile.copy()
                for band in np.vsplit(whole, len(whole) // side)
                for tile in np.hsplit(band, len(whole) // side)
            ]
            some = tiles[: 512**2 // side**2]
            peer = sum(
                once(partial(peer_histogram, tile, *usual) if usual else partial(peer_recipe, tile)) for tile in some
            )
            with threads(1):
                one = seconds(partial(descriptor.histograms, tiles))
            with threads(2):
                two = seconds(partial(descriptor.histograms, tiles))
            row(usual or "four-radius CLBP", side, peer / len(some) * len(tiles) / one, one / two)


def time_variants():
    """a histogram on one thread, times as fast as scikit-image's plain labels; the lowest of 8-bit, 16-bit and float"""
    warnings.filterwarnings("ignore", "Applying `local_binary_pattern` to floating")
    extras = [
        {"contrast": "var"},
        {"contrast": "ci"},
        {"mapping": "min"},
        {"mapping": "nearest"},
        {"smooth": True},
        {"neighborhood": "ellipse"},
    ]
    cases = [(side, points, radius) for points, radius in USUAL[::2] for side in (512, 2048)]
    images = {
        side: [photograph(side) * gain for gain in (np.uint8(1), np.uint16(257), np.float32(1 / 255), 1 / 255)]
        for side in (512, 2048)
    }
    peers = {case: seconds(partial(peer_labels, images[case[0]][0], *case[1:])) for case in cases}
    row("descriptor", *(f"{side}², P = {points}" for side, points, _ in cases))
    for settings in (
        [{"variant": name} for name in VARIANTS if name != "mrelbp"] + extras + [{"neighborhood": "blocks"}]
    ):
        ratios = []
        for side, points, radius in cases:
            try:
                windowed = settings.get("variant") in ("census", "rank")
                descriptor = Descriptor(points=points, radius=min(radius, 2) if windowed else radius, **settings)
                descriptor.plan.check_size()
            except ValueError:
                ratios.append("–")
                continue
            with threads(1):
                slowest = max(
                    seconds(partial(descriptor.fit([image[:256, :256]]).histogram, image), 0.1)
                    for image in images[side]
                )
            ratios.append(peers[side, points, radius] / slowest)
        row(" ".join(f"{name}={value}" for name, value in settings.items()).removeprefix("variant="), *ratios)


def plain_mrelbp(image):
    """The medians, the samples and the bits, without even the counting."""
    rows, columns = np.indices(image.shape)
    inner = [ndimage.median_filter(image, 3)] * 8
    for radius in (2, 4, 6, 8):
        filtered, angles = ndimage.median_filter(image, radius + 1), np.arange(8) * np.pi / 4
        ring = np.array(
            [
                ndimage.map_coordinates(filtered, (rows - radius * np.sin(a), columns + radius * np.cos(a)), float, 1)
                for a in angles
            ]
        )
        yield np.packbits(ring >= ring.mean(axis=0), axis=0), np.packbits(ring >= inner, axis=0)
        inner = ring


def time_mrelbp():
    """one thread, times as fast as plain SciPy"""
    row("side", "8-bit", "16-bit", "float")
    for side in (512, 2048):
        images = [photograph(side) * gain for gain in (np.uint8(1), np.uint16(257), 1 / 255)]
        with threads(1):
            row(
                side,
                *(
                    seconds(lambda image=image: list(plain_mrelbp(image)))
                    / seconds(partial(Descriptor("mrelbp").histogram, image))
                    for image in images
                ),
            )


def plain_scale(image):
    best = np.zeros(image.shape)
    for sigma in SIGMAS:
        np.maximum(best, sigma**2 * np.abs(ndimage.gaussian_laplace(image / 1, sigma)), out=best)


def time_scale():
    """estimate_scale, times as fast as a loop over scipy.ndimage.gaussian_laplace"""
    row("side", "1 thread", "2 threads", "extra MB")
    estimate_scale(photograph(64))
    for side in (200, 509, 1024, 2039):
        work = partial(estimate_scale, image := photograph(side))
        megabytes, peer = extra_memory(work)[1], seconds(partial(plain_scale, image))
        with threads(1):
            one = seconds(work)
        row(side, peer / one, peer / seconds(work), megabytes)
