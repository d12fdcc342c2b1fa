import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter

from lbpstudio import (
    GLCM,
    Dataset,
    Descriptor,
    FirstOrder,
    Sample,
    TextureClassifier,
    TextureFeatures,
    Volume,
    compare_groups,
    evaluate,
)
from lbpstudio.experiments.measure import measure
from lbpstudio.images.reading import Pixels
from lbpstudio.images.units import GreyUnits
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.settings import PRESETS
from tests.images.test_scans import write_nifti

CLASSES = ["ordered", "shuffled"] * 6


def pairs(rng, view="planes"):
    """The second class is made as the first, and then has its slices shuffled."""
    stacks = [gaussian_filter(rng.normal(0, 300, (20, 36, 36)), 1, mode="wrap") for _ in CLASSES]
    stacks[1::2] = map(rng.permutation, stacks[1::2])
    return [Volume(stack, spacing=(3, 1, 1), group=n, view=view) for n, stack in enumerate(stacks)]


@pytest.mark.parametrize("extractor", [Descriptor("clbp"), GLCM()])
def test_only_three_planes_see_the_order_of_slices(rng, extractor):
    values = pairs(rng)[0].source
    for view, alike in (("slices", True), ("planes", False)):
        rows = extractor.transform([Volume(stack, view=view) for stack in (values, rng.permutation(values))])
        assert np.allclose(*rows) == alike


@pytest.mark.parametrize("preset", [*PRESETS, None])
def test_a_model_learns_volumes_and_remembers_it(rng, tmp_path, preset):
    model = TextureClassifier.preset(preset) if preset else TextureClassifier(Descriptor() + GLCM())
    model.fit(pairs(rng), CLASSES).save(tmp_path / "a.lbpmodel")
    loaded = TextureClassifier.load(tmp_path / "a.lbpmodel")
    assert loaded.predict(pairs(rng, "slices")).tolist() == CLASSES
    with pytest.raises(ValueError, match="references are volumes"):
        loaded.predict([np.zeros((40, 40))])


def test_a_model_of_images_refuses_volumes(rng):
    volumes = pairs(rng)
    model = TextureClassifier(Descriptor()).fit([volume.middle_slice for volume in volumes], CLASSES)
    with pytest.raises(ValueError, match="references are 2-D images"):
        model.predict(volumes)
    with pytest.raises(ValueError, match="for 2-D images"):
        TextureClassifier(Descriptor(), scale="adaptive").fit(volumes, CLASSES)


def test_evaluation_and_comparison(rng, tmp_path):
    evaluation = evaluate(TextureClassifier.preset(), pairs(rng), CLASSES, folds=2)
    assert (evaluation.accuracy, evaluation.settings.scale) == (1, "fixed")
    comparison = compare_groups(pairs(rng), CLASSES)
    assert comparison.p_value < 0.01 < compare_groups(pairs(rng, "slices"), CLASSES).p_value
    assert comparison.patterns[0].name[:2] in ("xz", "yz")
    comparison.save(tmp_path / "report")


def test_feature_names_say_the_plane(rng):
    features = TextureFeatures(Descriptor() + GLCM() + FirstOrder())
    rows, names = features.fit_transform(pairs(rng)[:2]), features.get_feature_names_out()
    assert rows.shape == (2, len(names))
    assert names[[0, 10, 29, 30]].tolist() == ["xy pattern=0", "xz pattern=0", "yz pattern=9", "glcm_joint_maximum"]


def test_each_object_is_measured_as_its_own_mask(rng):
    values, labels = pairs(rng)[0].source, np.zeros((20, 36, 36), int)
    labels[2:6, 3:9, 4:12], labels[4:12, 9:20, 10:20], labels[0, 0, 0] = 7, 300, 5
    extractor = Descriptor("clbp") + GLCM() + FirstOrder()
    result = measure(Dataset.of([Volume(values, labels, (4, 0.5, 0.5))]), extractor)
    cells = dict(zip(result.table.header, result.table.rows[1], strict=True))
    assert [cells[name] for name in ("object", "voxels", "volume_um3", "z", "y", "x")] == [7, 192, 192, 3.5, 5.5, 7.5]
    assert result.measured.tolist() == [False, True, True]
    assert_allclose(
        result.features[1:], extractor.transform([Volume(values, labels == n, (8, 1, 1)) for n in (7, 300)])
    )
    labels[labels > 0] = 1
    assert len(measure(Dataset.of([Volume(values, labels)]), GLCM(), "connected").rows) == 2


def test_calibrated_values_are_never_rescaled_by_their_peak(rng, tmp_path):
    extractor = Descriptor("ltp", relative_threshold=True)
    soft = rng.integers(0, 80, (3, 20, 20), np.int16)
    with_bone = soft.copy()
    with_bone[:, 0, 0] = 3000
    paths = [write_nifti(tmp_path / f"{n}.nii", one) for n, one in enumerate((soft, with_bone.astype(np.float32)))]
    for reference, query in (
        map(Volume, paths),
        (Sample(path, page=1) for path in paths),
        (Sample(soft[0] - 50), Sample(with_bone[0] - 50)),
        (Sample(soft[0].astype(np.uint8)), Sample(paths[1], page=1)),
    ):
        assert_array_equal(InputSpec.of([reference], extractor).convert(query).load().grey, query.load().grey)
    assert_array_equal(GreyUnits("8-bit", 255).convert(Pixels(with_bone[0] - 50)).grey, with_bone[0] - 50)
