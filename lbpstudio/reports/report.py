"""Reports: text, tables and charts, as one self-contained page or as a folder of files."""

import base64
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lbpstudio.project.bundled import bundled
from lbpstudio.reports.charts import Chart, render
from lbpstudio.reports.exports import Metadata, Table, as_json, write_csv
from lbpstudio.runtime.outputs import OutputFolder
from lbpstudio.runtime.storage import replacing
from lbpstudio.runtime.tasks import check_cancelled

MAP_FILES = (".labels.tif", "areas.csv", "areas.csv.json")  # a report may share its folder with texture maps

Block = str | Table | Chart


class Report(NamedTuple):
    title: str
    blocks: Sequence[Block]
    metadata: Metadata
    appendix: Sequence[Table] = ()  # tables too long for the page, which are only saved beside it


def shown(cell: object) -> str:
    return "" if cell is None or cell != cell else f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def _as_html(report: Report, pngs: dict[int, bytes]) -> str:
    """`pngs` holds each chart's picture, by its position among the blocks."""
    from jinja2 import Environment

    pictures = {position: base64.b64encode(png).decode() for position, png in pngs.items()}
    template = Environment(autoescape=True, trim_blocks=True).from_string(bundled("report.html").read_text("utf-8"))
    return template.render(report=report, metadata=as_json(report.metadata, 1), shown=shown, pictures=pictures)


def write_page(path: Path, page: str) -> None:
    with replacing(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def write_folder(path: Path, report: Report, inputs: Iterable[Path]) -> str:
    """report.html, tables as CSV and charts as PNG and SVG, in place of any earlier report. Returns the page."""
    folder, pngs = OutputFolder(path, inputs), {}
    try:
        for position, block in enumerate((*report.blocks, *report.appendix)):
            check_cancelled()
            if isinstance(block, str):
                continue
            stem = re.sub(r"\W+", "-", block.title.lower()).strip("-")
            if isinstance(block, Table):
                write_csv(folder.claim_table(stem), block, report.metadata)
                continue
            pngs[position], svg = render(block, "png", "svg")
            for suffix, content in ((".png", pngs[position]), (".svg", svg)):
                with replacing(folder.claim(stem, suffix)) as file:
                    file.write(content)
        page = _as_html(report, pngs)
        write_page(folder.claim("report", ".html"), page)
    finally:
        folder.close(keep=MAP_FILES)
    return page
