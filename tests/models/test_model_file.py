import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeClassifier

from lbpstudio import ColorHistogram, Descriptor, Sample, TextureClassifier, evaluate, read_image
from lbpstudio.images import resampling
from lbpstudio.images.sample import load
from lbpstudio.project.bundled import bundled

pytestmark = pytest.mark.filterwarnings("ignore::lbpstudio.models.settings.ScaleWarning")

FORMAT_1 = Path(__file__).with_name("format-1.lbpmodel")
TILES = [
    tile for name in ("lympho", "stroma", "tumor") for tile in sorted(bundled("samples", "tissue", name).iterdir())
]
CLASSES = [tile.parent.name for tile in TILES]
QUERIES = [bundled("samples", "tissue", "mucosa", "mucosa-1.png"), read_image(TILES[4])[:100], TILES[0]]


def pinned_model():
    """What format-1.lbpmodel was saved from."""
    model = TextureClassifier(
        Descriptor("ltp", radius=(1, 2), relative_threshold=True), "learned", scale="varied", rule="auto"
    )
    return model.fit(TILES[::3], CLASSES[::3])


@pytest.mark.parametrize(
    "model",
    [
        TextureClassifier.preset(),
        TextureClassifier.preset("robust"),
        TextureClassifier(Descriptor(contrast="var"), k=3),
        TextureClassifier(Descriptor(contrast="var", contrast_bins=2), scale="adaptive"),
        TextureClassifier(Descriptor(), scale="per-pixel"),
        TextureClassifier(rule="svm", color=ColorHistogram()),
    ],
    ids=["default", "robust", "learned edges", "adaptive", "per-pixel", "svm"],
)
def test_a_saved_model_gives_the_same_answers(tmp_path, model):
    model.fit(TILES[:8], CLASSES[:8]).save(tmp_path / "a.lbpmodel")
    loaded = TextureClassifier.load(tmp_path / "a.lbpmodel")
    for method in ("predict_proba", "class_distances", "novelty"):
        assert_allclose(getattr(loaded, method)(QUERIES), getattr(model, method)(QUERIES), rtol=1e-4, atol=1e-6)
    assert_array_equal(loaded.segment(QUERIES[0]), model.segment(QUERIES[0]))
    assert loaded.segment(QUERIES[0], 24).shape == (150, 150)
    loaded.save(tmp_path / "again.lbpmodel")
    assert_array_equal(TextureClassifier.load(tmp_path / "again.lbpmodel").predict(QUERIES), model.predict(QUERIES))


def test_the_file_records_its_score_and_nothing_of_the_patients(tmp_path):
    samples = [Sample(tile, group=f"Smith {n % 3}") for n, tile in enumerate(TILES)]
    model = TextureClassifier.preset("fast").fit(samples, [1, 1, 1, 2, 2, 2, 10, 10, 10])
    result = evaluate(model, samples, CLASSES)
    model.save(tmp_path / "a.lbpmodel", result)
    loaded = TextureClassifier.load(tmp_path / "a.lbpmodel")
    assert loaded.test_score_["accuracy"] == result.accuracy
    assert loaded.predict(TILES[-1:]).tolist() == [10]
    with zipfile.ZipFile(tmp_path / "a.lbpmodel") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not any(secret in content for secret in (b"Smith", b"tumor-1", read_image(TILES[0])[70, 50:90].tobytes()))


def test_a_loaded_model_maps_images_of_another_pixel_size(tmp_path, photographs):
    references = [Sample(image[:256], pixel_size=1) for image in photographs.values()]
    TextureClassifier.preset("fast").fit(references, range(3)).save(tmp_path / "a.lbpmodel")
    finer = resampling.zoomed(load(np.hstack([image[300:450, :150] for image in photographs.values()])), 2).grey
    texture_map = TextureClassifier.load(tmp_path / "a.lbpmodel").texture_map(Sample(finer, pixel_size=0.5))
    assert np.mean(texture_map.labels == np.arange(900) // 300) > 0.85
    assert texture_map.unlike_share < 0.2


def test_a_file_of_format_1_gives_its_answers():
    loaded, fresh = TextureClassifier.load(FORMAT_1), pinned_model()
    assert loaded.settings.descriptor.terms[0].settings == fresh.descriptor.settings
    assert loaded.predict(TILES[::3]).tolist() == CLASSES[::3]
    assert [loaded.texture_map(Sample(tile)).areas.argmax() for tile in TILES[::3]] == [0, 1, 2]
    assert_allclose(loaded.predict_proba(QUERIES[:2]), [[0.809, 0.172, 0.019], [0.0, 0.869, 0.131]], atol=0.01)


def rewritten(path, name, change):
    with zipfile.ZipFile(FORMAT_1) as source, zipfile.ZipFile(path, "w") as target:
        for member in source.namelist():
            content = change(source.read(member)) if member == name else source.read(member)
            if content is not None:
                target.writestr(member, content)
    return path


def as_npy(values):
    np.save(stream := io.BytesIO(), values, allow_pickle=True)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", lambda text: json.dumps(json.loads(text) | {"version": 2}), "newer LBP Studio"),
        ("model.json", lambda text: None, "not an LBP Studio model"),
        ("model.json", lambda text: json.dumps(json.loads(text) | {"classes": ["one"]}), "do not fit"),
        ("model.json", lambda text: json.dumps(json.loads(text) | {"map": "wide"}), "damaged at map"),
        ("rows.npy", lambda _: as_npy(np.array([print], object)), "damaged"),
        ("rows.npy", lambda content: content[:-99], "damaged"),
        ("grey.weights.npy", lambda _: as_npy(np.zeros((3, 3))), "damaged"),
        ("map.color.weights.npy", lambda _: as_npy(np.zeros((3, 3))), "do not fit"),
        ("grey.usual.npy", lambda _: None, "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_by_name(tmp_path, name, change, message):
    with pytest.raises(ValueError, match=f"bad.lbpmodel: .*{message}"):
        TextureClassifier.load(rewritten(tmp_path / "bad.lbpmodel", name, change))


def test_flipped_bytes_never_change_an_answer(tmp_path, rng):
    content, expected = FORMAT_1.read_bytes(), TextureClassifier.load(FORMAT_1).predict_proba(QUERIES[1:2])
    refused = 0
    for position in rng.integers(0, len(content), 40):
        (tmp_path / "a.lbpmodel").write_bytes(
            content[:position] + bytes([content[position] ^ 85]) + content[position + 1 :]
        )
        try:
            assert_array_equal(TextureClassifier.load(tmp_path / "a.lbpmodel").predict_proba(QUERIES[1:2]), expected)
        except ValueError:
            refused += 1
    assert refused > 30


def test_a_rule_that_needs_code_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match="would have to run code"):
        TextureClassifier(rule=RidgeClassifier()).fit(TILES, CLASSES).save(tmp_path / "a.lbpmodel")
    assert not list(tmp_path.iterdir())
