"""The manual's examples run, its links lead somewhere, and its reference page is up to date."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lbpstudio.cli.commands import app
from lbpstudio.project.bundled import bundled
from lbpstudio.project.class_lists import read_class_list
from lbpstudio.project.lessons import read_lesson

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|console|toml|csv)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(bundled("samples"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    scope = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, scope)
        elif language == "console":
            for line in code.splitlines():
                outcome = CliRunner().invoke(app, shlex.split(line.removeprefix("$ lbpstudio ")))
                assert outcome.exit_code == 0, (line, outcome.output)
        else:
            (path := tmp_path / f"example.{language}").write_text(code, "utf-8")
            assert read_lesson(path).steps if language == "toml" else not read_class_list(path).problems


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
    assert page.name in ("README.md", "index.md") or f"({page.name})" in (ROOT / "docs" / "index.md").read_text("utf-8")


def test_the_reference_page_follows_the_declarations():
    script = runpy.run_path(str(ROOT / "packaging" / "make_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "Run packaging/make_reference.py."
