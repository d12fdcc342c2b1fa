"""Copies of a picture are found, and other pictures of the same texture are not."""

import io
import pickle

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from lbpstudio.images.duplicates import find_duplicates, fingerprint
from lbpstudio.images.reading import read_image
from lbpstudio.runtime.tasks import Cancelled, Task
from tests.data_sets import find


def as_bytes(values):
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def noise(seed, shape=(128, 128)):
    return np.random.default_rng(seed).normal(size=shape)


def texture(seed, shape=(128, 144)):
    return as_bytes(128 + 150 * ndimage.gaussian_filter(noise(seed, shape), 1.5))


def jpeg(image, quality):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def resized(image, factor):
    return np.asarray(Image.fromarray(image).resize([round(factor * side) for side in image.shape[::-1]]))


def with_gap(image):
    values = image.astype(np.float32)
    values[60, 70] = np.nan
    return values


def search(images):
    """The pairs, and how many images were loaded to find them."""
    loaded = []

    def load(position):
        loaded.append(position)
        return images[position]

    return find_duplicates([fingerprint(image) for image in images], load), len(loaded)


COPIES = {
    "identical": np.copy,
    "flipped": np.fliplr,
    "transposed": np.transpose,
    "quarter turn": np.rot90,
    "16 bits, big-endian": lambda image: (image * 257.0).astype(">u2"),
    "tiny floats": lambda image: image * 1e-40,
    "large offset": lambda image: image.astype(np.int64) + 10**12,
    "gain": lambda image: as_bytes(0.6 * image + 30),
    "gamma": lambda image: (image / 255) ** 0.7,
    "a missing value": with_gap,
    "JPEG 95": lambda image: jpeg(image, 95),
    "JPEG 60": lambda image: jpeg(image, 60),
    "cropped by 4": lambda image: image[4:-4, 4:-4],
    "cropped by a quarter": lambda image: image[32:, :-36],
    "padded": lambda image: np.pad(image, ((5, 20), (12, 0))),
    "noisy": lambda image: image + 3 * noise(99, image.shape),
    "blurred": lambda image: ndimage.gaussian_filter(image, 0.7),
    "halved": lambda image: resized(image, 0.5),
    "turned and enlarged": lambda image: resized(np.rot90(image), 1.5),
    "turned, cropped and JPEG": lambda image: jpeg(np.rot90(image)[3:, 4:-1], 75),
}


@pytest.mark.parametrize("kind", COPIES)
def test_each_copy_is_paired_with_its_original(kind):
    originals = [texture(seed) for seed in range(10)]
    pairs, _ = search(originals + [COPIES[kind](image) for image in originals])
    assert pairs == [(n, n + 10) for n in range(10)]


@pytest.mark.parametrize("shape", [(48, 48), (64, 300), (1101, 2100)])
def test_small_and_large_images_are_matched_after_cropping(shape):
    image = texture(0, shape)
    assert search([image, texture(1, shape), np.rot90(image[4:, :-4])])[0] == [(0, 2)]


def test_tiles_are_copies_when_they_share_more_than_half():
    whole = texture(0, (128, 400))
    assert search([whole[:, left : left + 128] for left in (0, 64, 200, 232)])[0] == [(2, 3)]


def test_identical_images_are_connected_without_loading():
    assert search([texture(0)] * 300) == ([(0, n) for n in range(1, 300)], 0)


def test_many_versions_of_one_picture_are_verified_once_each():
    pairs, loads = search([texture(0)[top:, left:] for top in range(8) for left in range(8)])
    assert (len(pairs), loads) == (63, 126)


@pytest.mark.parametrize("period", [8, 11.3, 32])
@pytest.mark.parametrize("sigma", [2, 10])
def test_tiles_of_a_weave_are_not_copies_but_their_crops_are(period, sigma):
    wave = np.sin(2 * np.pi * np.arange(128) / period)
    tiles = [as_bytes(128 + 60 * np.outer(wave, wave) + sigma * noise(seed)) for seed in range(30)]
    assert search([*tiles, tiles[7][4:-4, 4:-4]])[0] == [(7, 30)]


def test_tiles_of_a_repeated_motif_are_not_copies():
    pattern = np.tile(texture(0, (32, 32)), (4, 4))
    assert search([pattern + 2 * noise(seed) for seed in range(30)]) == ([], 0)


def test_very_small_tiles_of_a_motif_are_copies_only_with_the_same_noise():
    tiles = [np.tile(texture(0, (16, 16)), (2, 2)) + 3 * noise(seed, (32, 32)) for seed in range(3)]
    assert search([*tiles, np.rot90(tiles[0])])[0] == [(0, 3)]


RADIUS = np.hypot(*(np.mgrid[:128, :128] - 63.5))
SURROUNDS = {
    "bar": lambda image: np.vstack([image, 255 * (texture(99, (40, 128)) > 140)]),
    "vignette": lambda image: image * np.exp(-((RADIUS / 80) ** 2)),
    "round field": lambda image: image * (RADIUS < 60),
    "black corners": lambda image: ndimage.rotate(image, 30, reshape=False, order=0),
}


@pytest.mark.parametrize("kind", SURROUNDS)
def test_a_shared_surround_does_not_make_copies(kind):
    images = [SURROUNDS[kind](200 + 2 * noise(seed)) for seed in range(30)]
    assert search([*images, images[3][4:, 4:]])[0] == [(3, 30)]


def test_flat_and_tiny_images_are_copies_only_when_identical():
    images = [np.full((64, 64), value) for value in (0, 255, 254, np.nan, 255)]
    images += [np.zeros((32, 128)), np.ones((1, 1)), texture(0, (3, 500)), np.eye(20, dtype=bool)]
    assert search(images) == ([(1, 4)], 0)
    assert search([]) == ([], 0)


def test_a_fingerprint_is_small_and_survives_pickling():
    image = texture(0, (600, 600))
    before = image.copy()
    stored = pickle.loads(pickle.dumps(fingerprint(image)))
    assert stored.nbytes < 4096
    assert find_duplicates([stored, fingerprint(image.T)], [image, image.T].__getitem__) == [(0, 1)]
    assert np.array_equal(image, before)


def test_the_search_can_be_cancelled():
    task = Task()
    task.cancelled = True
    with task.running(), pytest.raises(Cancelled):
        search([texture(0), texture(1)])


def test_overlapping_crops_in_neu_are_copies():
    files = [find("data/neu/crazing") / f"crazing_{number}.jpg" for number in (93, 96, 136, 139)]
    assert search([read_image(file) for file in files])[0] == [(0, 1), (2, 3)]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sipi-rotated", "outex-tc10", "kth-tips", "kylberg", "curet", "usptex"])
def test_the_papers_data_sets_hold_no_copies(name):
    files = sorted(file for file in find(f"data/{name}").rglob("*") if file.suffix in {".bmp", ".png", ".tiff"})
    assert files
    assert search([read_image(file) for file in files])[0] == []
