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
        samples, classes, problems = read_class_list(tmp_path / "list.csv")
        return [
            (own.path.name, label, own.group, own.pixel_size) for own, label in zip(samples, classes, strict=True)
        ] + problems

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
        (CLEAN.replace("class,group", "label,type"), "could be the class"),
        (CLEAN.replace("class,", "").replace("bark,", "").replace("Größe,", ""), "headed class"),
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
    samples, classes, problems = read_class_list(data_sets.find("data/outex-tc10") / "000" / "train.txt")
    assert [sample.path for sample in samples] == data_sets.outex("train")[0]
    assert (classes[0], len(set(classes)), problems) == ("canvas001", 24, [])
