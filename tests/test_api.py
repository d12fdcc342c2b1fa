"""Every public name has a whole docstring, every example in a docstring runs, and the API page is up to date."""

import doctest
import runpy
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from numpydoc.docscrape import get_doc_object
from numpydoc.validate import validate

import lbpstudio
from lbpstudio.project.bundled import bundled

ROOT = Path(__file__).parent.parent
SCRIPT = runpy.run_path(str(ROOT / "packaging" / "make_api.py"))
# An extended summary, See Also, and a summary that starts with a verb.
OPTIONAL = {"ES01", "SA01", "SS05"}


def docstring_faults(entry):
    optional = OPTIONAL | {"EX01"} if entry.is_member else OPTIONAL
    return {code: text for code, text in validate(get_doc_object(entry.target))["errors"] if code not in optional}


def doctests():
    for file in sorted((ROOT / "lbpstudio").rglob("*.py")):
        if ">>>" in file.read_text("utf-8"):
            module = import_module(".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"))
            yield from (test for test in doctest.DocTestFinder().find(module) if test.examples)


def test_every_public_name_is_documented():
    entries = {entry.target: entry for entry in SCRIPT["public_entries"]()}.values()
    faults = [
        f"{entry.module}.{entry.name}: {code} {text}"
        for entry in entries
        for code, text in docstring_faults(entry).items()
    ]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


def test_public_members_include_inherited_ones_but_not_those_of_scikit_learn():
    names = {entry.name for entry in SCRIPT["public_entries"]()}
    assert names >= {"read_image", "Descriptor.histogram", "Descriptor.margin", "TextureClassifier.preset"}
    assert not names & {"TextureClassifier.set_score_request", "TextureFeatures.set_output"}


@pytest.mark.parametrize("test", list(doctests()), ids=lambda test: test.name)
def test_the_example_runs(test, tmp_path, monkeypatch):
    shutil.copytree(bundled("samples"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    test.globs = {"np": np} | {name: getattr(lbpstudio, name) for name in lbpstudio.__all__}
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert not runner.run(test, out=report.append).failed, "".join(report)


def test_the_api_page_follows_the_docstrings():
    assert SCRIPT["PAGE"].read_text("utf-8") == SCRIPT["page"](), "Run packaging/make_api.py."
