"""Reports: text, tables and charts, as one self-contained page or as a folder of files."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lbpstudio.project.bundled import bundled
from lbpstudio.reports.charts import Chart, render
from lbpstudio.reports.exports import Metadata, Table, as_json, write_csv
from lbpstudio.runtime.storage import replacing
from lbpstudio.runtime.tasks import check_cancelled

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


def write_folder(folder: Path, report: Report) -> str:
    """report.html, each table as CSV and each chart as PNG and SVG. Returns the page."""
    folder.mkdir(parents=True, exist_ok=True)
    pngs = {}
    for position, block in enumerate((*report.blocks, *report.appendix)):
        check_cancelled()
        if isinstance(block, str):
            continue
        stem = re.sub(r"\W+", "-", block.title.lower()).strip("-")
        if isinstance(block, Table):
            write_csv(folder / f"{stem}.csv", block, report.metadata)
            continue
        pngs[position], svg = render(block, "png", "svg")
        for kind, content in (("png", pngs[position]), ("svg", svg)):
            with replacing(folder / f"{stem}.{kind}") as file:
                file.write(content)
    page = _as_html(report, pngs)
    write_page(folder / "report.html", page)
    return page
