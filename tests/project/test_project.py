import errno
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from lbpstudio import Sample
from lbpstudio.images.regions import Labelled
from lbpstudio.models.settings import PRESETS
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project_file import load_project, save_project
from lbpstudio.project.reading import read_dataset
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Workspace
from tests.images.test_specimens import SHAPES

FORMAT_1 = Path(__file__).with_name("format-1.lbpstudio")
FORMAT_2 = Path(__file__).with_name("format-2.lbpstudio")


@pytest.fixture
def project(tmp_path, texture):
    for name in ("oak/1.png", "ash/1.png", "ash/ü 2.png"):
        (tmp_path / "study" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(texture).save(tmp_path / "study" / name)
    workspace, (first, second, third) = Workspace(), read_dataset(tmp_path / "study").images
    edits.add_images(
        workspace,
        Dataset((first, second, LabelledImage(Entry(Sample(texture[:2, :3], skip_background=True), "Pasted 1"), ""))),
    )
    edits.add_references(workspace, [third, first])
    edits.prepare(workspace, None, channel=("red", 1), crop=(0, 5, 0, 0))
    edits.prepare(workspace, workspace.images[1], pixel_size=0.25, skip_background=False)
    workspace.commit("", workspace.project.with_entries(lambda entry: entry.amended(group=entry.name[0])))
    workspace.set_splitter(kind="leave-one-out", seed=7, groups="pattern", pattern="(.)")
    shapes = [*zip(SHAPES, ["a", "", "b", ""], strict=True), (Labelled(third.entry.sample.path, 7), "c")]
    edits.add_regions(workspace, [edits.region_of(workspace.images[0], *shape) for shape in shapes])
    edits.set_color(workspace, "a", "#102030")
    workspace.adopt(replace(PRESETS["robust"].settings, k=3))
    workspace.set_window(60)
    return workspace.project


def contents(project):
    def of(entry):
        fields = {name: value for name, value in vars(entry.sample).items() if name in Sample.__dataclass_fields__}
        return (
            entry.caption,
            project.class_of(entry),
            fields | {"source": entry.sample.path or entry.sample.source.tolist()},
        )

    lists = (project.images, project.regions, [entry for entry, _ in project.references])
    return (
        [list(map(of, own)) for own in lists],
        project.colors,
        project.settings,
        project.preparation,
        (project.window, project.smallest, project.label_names),
        project.splitter,
    )


def test_everything_comes_back_and_paths_are_relative(project, tmp_path):
    save_project(project, tmp_path / "study" / "a.lbpstudio")
    assert contents(load_project(tmp_path / "study" / "a.lbpstudio")) == contents(project)
    assert tmp_path.name not in (tmp_path / "study" / "a.lbpstudio").read_text()
    (tmp_path / "study").rename(tmp_path / "elsewhere")
    assert not load_project(tmp_path / "elsewhere" / "a.lbpstudio").missing_files()


def test_a_file_of_format_1_opens_whole(project, tmp_path):
    shutil.copy(FORMAT_1, tmp_path / "study")
    stored = load_project(tmp_path / "study" / FORMAT_1.name)
    assert contents(replace(stored, settings=project.settings)) == contents(project)
    assert [term.variant for term in stored.settings.descriptor.terms] == ["clbp", "ltp"]


@pytest.fixture
def listed_project(tmp_path, texture):
    """From a list with masks, a split and further columns, and an image with a mask beside it."""
    folder = tmp_path / "listed"
    folder.mkdir()
    for name in ("a.png", "b.png", "c.png"):
        Image.fromarray(texture).save(folder / name)
    for name in ("outline.png", "c_mask.png"):
        Image.fromarray(np.pad(np.full((20, 20), 255, np.uint8), 20)).save(folder / name)
    rows = [
        "file,diagnosis,mouse,mpp,mask,set,stain",
        "a.png,oak,m1,0.5,outline.png,train,HE",
        "b.png,ash,m2,,,test,PAS",
    ]
    (folder / "list.csv").write_text("\n".join(rows))
    workspace = Workspace()
    edits.add_images(workspace, read_dataset(folder))
    edits.add_regions(workspace, [edits.region_of(workspace.images[0], SHAPES[0], "knot")])
    workspace.set_window(48)
    return workspace.project


def test_a_file_of_format_2_opens_whole_and_is_written_alike(listed_project, tmp_path):
    path = Path(shutil.copy(FORMAT_2, tmp_path / "listed"))
    stored = load_project(path)
    assert contents(replace(stored, settings=listed_project.settings)) == contents(listed_project)
    assert (stored.notes, stored.sources) == (listed_project.notes, listed_project.sources)
    assert stored.images[1].columns["stain"] == "PAS"
    save_project(listed_project, path)
    written, pinned = (json.loads(file.read_text()) for file in (path, FORMAT_2))
    assert all(written[key] == pinned[key] for key in pinned.keys() - {"settings", "written_by"})


def test_masks_follow_relinking(listed_project, tmp_path):
    moved = (tmp_path / "listed").rename(tmp_path / "moved")
    first, _, third = listed_project.relinked(moved).images
    assert (Path(first.sample.mask), third.paired_mask) == (moved / "outline.png", moved / "c_mask.png")


def test_a_project_without_its_suffix_is_known_and_its_columns_can_be_chosen(listed_project, tmp_path):
    save_project(listed_project, tmp_path / "study v1.2")
    assert [label for _, label in read_dataset(tmp_path / "study v1.2").images] == ["oak", "knot", "ash", ""]
    chosen = read_dataset(tmp_path / "study v1.2", class_column="stain", masks=True).images
    assert [label for _, label in chosen] == ["HE", "knot", "PAS", ""]
    assert Path(chosen[-1].entry.sample.mask).name == "c_mask.png"


def test_notes_follow_the_edits(listed_project):
    workspace = Workspace()
    workspace.start(listed_project)
    assert '2 groups from column "mouse" of list.csv' in workspace.project.notes[0]
    edits.set_classes(workspace, [LabelledImage(workspace.images[1], "OAK")])
    assert "2 classes (knot, oak)" in workspace.project.notes[0]
    assert "edits by hand" in workspace.project.notes[0]
    edits.remove_references(workspace, [entry for entry, _ in workspace.references])
    edits.remove_images(workspace, workspace.images[:2])
    assert "list.csv" not in " ".join(workspace.project.notes)


def test_relinking_tells_namesakes_apart_and_never_guesses(project, tmp_path):
    (tmp_path / "study").rename(tmp_path / "moved")
    relinked = project.relinked(tmp_path / "moved")
    assert not relinked.missing_files()
    assert all(entry.sample.path.parent.name == label for entry, label in relinked.references[:2])
    (tmp_path / "moved" / "oak" / "1.png").unlink()
    assert project.relinked(tmp_path / "moved").missing_files() == [tmp_path / "study" / "oak" / "1.png"]


def test_a_full_disk_leaves_the_earlier_file(project, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "a.lbpstudio").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"a\.lbpstudio: No space left"):
        save_project(project, tmp_path / "a.lbpstudio")
    assert (tmp_path / "a.lbpstudio").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.lbpstudio", "study"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "newer LBP Studio"),
        ("lbpstudio-project", "other", "not an LBP Studio"),
        ('"window": 60', '"window": "wide"', "damaged at window"),
        ('"k": 3', '"k": 0', "k must be"),
        ("}", "", "damaged or cut short"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, old, new, message):
    (tmp_path / "a.lbpstudio").write_text(FORMAT_1.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=f"a.lbpstudio: .*{message}"):
        load_project(tmp_path / "a.lbpstudio")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["sum", "kind", "x"]), inner),
    max_leaves=4,
)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), JSON, st.sampled_from([FORMAT_1, FORMAT_2]))
def test_a_mangled_file_is_opened_or_refused_by_name(tmp_path, data, value, pinned):
    content = json.loads(pinned.read_text())

    def places(node):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield node, key
            yield from places(child) if isinstance(child, dict | list) else ()

    everywhere = list(places(content))
    node, key = everywhere[data.draw(st.integers(0, len(everywhere) - 1))]
    node[key] = value
    (tmp_path / "a.lbpstudio").write_text(json.dumps(content))
    try:
        project = load_project(tmp_path / "a.lbpstudio")
    except ValueError as error:
        assert "a.lbpstudio" in str(error)  # noqa: PT017
    else:
        save_project(project, tmp_path / "b.lbpstudio")
        assert np.isfinite(project.settings.descriptor.margin)
