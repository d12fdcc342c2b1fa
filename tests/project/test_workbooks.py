"""A class list in a workbook gives what the same table gives as CSV."""

import zipfile

import pytest

from lbpstudio import read_dataset
from lbpstudio.project.class_lists import read_class_list

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def cell(place, value):
    """A tuple holds the cell's attributes and content as XML."""
    if isinstance(value, str):
        value = 't="inlineStr"', f"<is><t>{value}</t></is>"
    attributes, content = value if isinstance(value, tuple) else ("", f"<v>{value}</v>")
    return f'<c r="{place}" {attributes}>{content}</c>'


def write_workbook(path, sheets, merged="", extra=""):
    def relationships(*links):
        items = (f'<Relationship Id="r{n}" Type="{LINKS}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(links))
        return f"<Relationships>{''.join(items)}</Relationships>"

    with zipfile.ZipFile(path, "w") as archive:
        listed = "".join(
            f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}" state="{"hidden" if name == "old" else "visible"}"/>'
            for n, name in enumerate(sheets)
        )
        archive.writestr("_rels/.rels", relationships(("officeDocument", "xl/workbook.xml")))
        archive.writestr("xl/workbook.xml", f'<workbook {MAIN} xmlns:r="{LINKS}"><sheets>{listed}</sheets></workbook>')
        targets = [("worksheet", f"worksheets/{n}.xml") for n in range(len(sheets))]
        archive.writestr("xl/_rels/workbook.xml.rels", relationships(*targets))
        archive.writestr(
            "xl/styles.xml", '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>'
        )
        for n, rows in enumerate(sheets.values()):
            data = "".join(
                f'<row r="{line}">'
                + "".join(cell(f"{chr(65 + k)}{line}", value) for k, value in enumerate(row) if value is not None)
                + "</row>"
                for line, row in enumerate(rows, 1)
            )
            merges = "".join(f'<mergeCell ref="{span}"/>' for span in merged.split())
            content = f"<sheetData>{data}{extra}</sheetData><mergeCells>{merges}</mergeCells>"
            archive.writestr(f"xl/worksheets/{n}.xml", f"<worksheet {MAIN}>{content}</worksheet>")
    return path


@pytest.fixture
def folder(tmp_path):
    for name in "abcd":
        (tmp_path / f"{name}.png").touch()
    return tmp_path


def test_cells_are_read_as_csv_has_them(folder):
    rows = [
        ["My study"],
        [],
        [None, "file", "class", "patient", "pixel size", "date", "checked"],
        [None, "a.png ", 3, 100000012345, 0.1 + 0.2, ('s="1"', "<v>45293</v>"), ('t="b"', "<v>1</v>")],
        [None, ('t="str"', '<f>"b"&amp;".png"</f><v>b.png</v>'), None, ("", "<f>3+4</f><v>7</v>"), 2],
    ]
    (folder / "list.csv").write_text(
        "file,class,patient,pixel size,date,checked\na.png,3,100000012345,0.3,2024-01-02,TRUE\nb.png,3,7,2,,\n"
    )
    path = write_workbook(folder / "list.xlsx", {"Notes": [["Read me"]], "Images": rows}, merged="A1:G1 C4:C5")
    assert read_class_list(path).rows == read_class_list(folder / "list.csv").rows


def test_sheets_with_the_same_headings_are_joined(folder):
    head = ["path", "class"]
    sheets = {
        "old": [head, ["a.png", "wrong"]],
        "train": [head, ["a.png", "x"], ["b.png", "y"]],
        "test": [head, ["c.png", "x"], ["gone.png", "y"]],
        "sizes": [["path", "width"], ["d.png", 5]],
    }
    dataset = read_dataset(write_workbook(folder / "list.xlsx", sheets))
    assert [[label for _, label in part] for part in (dataset.images, dataset.references)] == [list("xyx"), list("xy")]
    assert 'line 3 of sheet "test"' in dataset.problems[0]
    assert "headings differ: sizes" in dataset.notes[-1]


def test_a_folder_finds_its_workbook_and_not_the_lock_file(folder):
    write_workbook(folder / "list.xlsx", {"A": [["path", "class"], *([f"{name}.png", 1] for name in "abcd")]})
    (folder / "~$list.xlsx").write_bytes(b"\x05owner")
    dataset = read_dataset(folder)
    assert [label for _, label in dataset.images] == ["1"] * 4
    assert "~$" not in " ".join((*dataset.notes, *dataset.problems))


def test_bad_workbooks(folder):
    (folder / "text.xlsx").write_text("path,class\na.png,x\n")
    with pytest.raises(ValueError, match="damaged, or no XLSX"):
        read_class_list(folder / "text.xlsx")
    stray = f'<row r="50000">{cell("ZZ50000", 1)}</row>'
    with pytest.raises(ValueError, match="row 50,000 and column 702"):
        read_class_list(write_workbook(folder / "far.xlsx", {"A": [["a.png", "x"]]}, extra=stray))
