import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lbpstudio.project.class_lists import read_class_list
from tests import data_sets

CLEAN = "path,class,group,pixel size\nset/a 1.png,Größe,p1,0.25\nset/b.TIF,bark,p2,\nset/c.png,bark,p2,2\n"
EXPECTED = [("a 1.png", "Größe", "p1", 0.25), ("b.TIF", "bark", "p2", None), ("c.png", "bark", "p2", 2)]


@pytest.fixture
def read(tmp_path):
    (tmp_path / "set").mkdir()
    for name, *_ in EXPECTED:
        (tmp_path / "set" / name).touch()

    def rows(content):
        (tmp_path / "list.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        listed = read_class_list(tmp_path / "list.csv")
        return [(row.file.name, row.label, row.group or None, row.pixel_size) for row in listed.rows] + listed.problems

    return rows


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace(",", ";").replace("0.25", "0,25"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n").replace("/", "\\"),
        CLEAN.replace("\n", "\r"),
        "Study of 4 May, second try\n\n" + CLEAN.replace("\n", "\n,,,\n\n") + "Checked\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("path,class,group,pixel size", "File Name,LABEL,Patient ID,Pixel size (µm)"),
        CLEAN.replace("pixel size", "pixel_size_nm").replace("0.25", "250").replace(",2\n", ",2 µm\n"),
        CLEAN.replace("set/b.TIF", "SET/B.tif").replace("c.png,bark,p2", "c.png,Bark,P2"),
        CLEAN.replace("set/", "C:\\Users\\me\\set\\"),
        "\n".join(",".join(f'"{cell}"' for cell in line.split(",")[::-1]) for line in CLEAN.splitlines()),
        CLEAN + CLEAN,
        CLEAN.replace("class", "material") + "Total,3,,\n",
        *(CLEAN.replace("group", name) for name in ("Patient No", "participant", "mouse", "Animal #", "slide_nr")),
        *(CLEAN.replace("pixel size", name) for name in ("mpp", "pixel size (µm/px)", "um_per_px", "Scale [µm]")),
        CLEAN.replace("pixel size", "nm/px").replace("0.25", "250").replace(",2\n", ",2000\n"),
        CLEAN.replace("pixel size", "scale").replace("0.25", "0.25 µm/px").replace(",2\n", ",2 um\n"),
        CLEAN.replace("set/", ""),
        CLEAN.replace("path", "image_id").replace("set/", "").replace(".png", "").replace(".TIF", ""),
        CLEAN.replace("path,class", "Datei,Klasse"),
    ],
)
def test_a_list_as_it_is_really_saved(read, content):
    assert read(content) == EXPECTED


def test_a_list_with_no_header_and_a_missing_file(read):
    assert read("set/c.png;bark\nset/d.png;bark") == [
        ("c.png", "bark", None, None),
        "list.csv, line 2: there is no file 'set/d.png'.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no row has an image"),
        (CLEAN + "set/c.png,wood,p2,2", "lines 4 and 5 disagree"),
        (CLEAN.replace("0.25", "wide"), "line 2: The pixel size 'wide'"),
        (CLEAN.replace("0.25", '"1,250"'), "ambiguous"),
        (CLEAN.replace("0.25", "0,25"), "line 2 has more cells"),
        (
            CLEAN.replace("class,group", "label,diagnosis").replace("c.png,bark,p2", "c.png,bark,p3"),
            "could be the class",
        ),
        ("3\nset/c.png 0\n", "announces 3 images"),
    ],
)
def test_an_unclear_list_says_why(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(CLEAN)),
            st.integers(0, 9),
            st.binary(max_size=4) | st.sampled_from([b",", b";", b'"', b"\n", b"..", b"/", b"1\n"]),
        ),
        max_size=5,
    )
)
def test_a_mangled_list_is_read_or_refused_by_name(read, edits):
    content = CLEAN.encode()
    for position, removed, inserted in edits:
        content = content[:position] + inserted + content[position + removed :]
    try:
        assert all(isinstance(row, str) or row[0] in ("a 1.png", "b.TIF", "c.png") for row in read(content))
    except ValueError as error:
        assert "list.csv" in str(error)  # noqa: PT017


def test_outex_lists():
    listed = read_class_list(data_sets.find("data/outex-tc10") / "000" / "train.txt")
    assert [row.file for row in listed.rows] == data_sets.outex("train")[0]
    assert (listed.rows[0].label, len({row.label for row in listed.rows}), listed.problems) == ("canvas001", 24, [])


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("diagnosis,type", ["tumor,a", "tumor,b", "stroma,a"], "tumor tumor stroma"),
        ("class_id,class_name", ["0,oak", "0,oak", "1,ash"], "oak oak ash"),
        ("type,notes", ["oak,dark", "oak,", "ash,dark"], "oak oak ash"),
        ("group,mouse", ["sham,1", "sham,2", "treated,3"], "sham sham treated"),
        ("oak,ash", ["1,0", "1,0", "0,1"], "oak oak ash"),
        ("class", ["1", "1.0", "2"], "1 1 2"),
        ("class", ["", "NA", "ash"], "  ash"),
        ("class", ["α", "β", "≥5"], "α β ≥5"),
        ("class", ["Na", "none", "n/a"], "Na none "),
    ],
)
def test_the_column_of_classes(read, header, cells, expected):
    lines = [f"{name},{row}" for (name, *_), row in zip(EXPECTED, cells, strict=True)]
    assert [row[1] for row in read("\n".join([f"file,{header}", *lines]))] == expected.split(" ")


def test_a_bare_scale_is_no_pixel_size_and_the_widest_group_is_taken(read):
    content = "file,class,slide,patient,scale\na 1.png,oak,s1,p1,1\nb.TIF,oak,s2,p1,1\nc.png,ash,s3,p1,9\n"
    assert [row[2:] for row in read(content)] == [("p1", None)] * 3


def test_an_unlabelled_first_row_stays_without_a_header(read):
    assert [row[:2] for row in read("b.TIF,\nc.png,ash")] == [("b.TIF", ""), ("c.png", "ash")]
