"""Write docs/api.md from the docstrings of the public names."""

import inspect
import pkgutil
import re
import textwrap
from functools import cached_property
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from numpydoc.docscrape import NumpyDocString

import lbpstudio.experiments

PAGE = Path(__file__).resolve().parent.parent / "docs" / "api.md"
INTRODUCTION = """# API

Every public class and function. [Python](python.md) is the guide to them. The examples run in a copy of
`resources/samples`, after `import numpy as np` and `from lbpstudio import *`. `packaging/make_api.py` writes this page
from the docstrings."""
LISTS = ("Parameters", "Other Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns")
# What docstrings use of reStructuredText, and the same in Markdown.
MARKUP = {
    r":doi:`([^`]+)`": r"[doi:\1](<https://doi.org/\1>)",
    r":\w+:`~?([^`]+)`": r"`\1`",
    r"``([^`]+)``": r"`\1`",
    r"^\.\. (\[\w+\])": r"- \1",
    r" ?(\[\w+\])_": r" \1",
    r"::$": ":",
}


class Entry(NamedTuple):
    module: str
    name: str
    target: object
    is_member: bool = False


def public_modules():
    experiments = [f"experiments.{module.name}" for module in pkgutil.iter_modules(lbpstudio.experiments.__path__)]
    maps = ["models.areas", "models.specks", "models.objects", "models.agreement"]
    images = ["images.regions", "images.annotations", "images.slides", "images.stains", "images.stain_estimate"]
    names = [*images, "patterns.chunks", *maps, *sorted(experiments)]
    modules = [lbpstudio, *(import_module(f"lbpstudio.{name}") for name in names)]
    return [module for module in modules if hasattr(module, "__all__")]


def is_ours(member):
    if isinstance(member, property | cached_property):
        member = member.fget if isinstance(member, property) else member.func
    return inspect.isroutine(member) and getattr(member, "__module__", "").startswith("lbpstudio")


def members(cls):
    """The public methods and properties that we define. An override with no docstring yields to what it overrides."""
    for name in sorted(name for name in dir(cls) if not name.startswith("_")):
        definitions = [vars(base)[name] for base in cls.__mro__ if name in vars(base)]
        definitions = [getattr(definition, "__func__", definition) for definition in definitions]
        if definitions and is_ours(definitions[0]):
            yield name, next((member for member in definitions if is_ours(member) and member.__doc__), definitions[0])


def public_entries():
    for module in public_modules():
        for name in module.__all__:
            target = getattr(module, name)
            if inspect.isclass(target) or inspect.isroutine(target):
                yield Entry(module.__name__, name, target)
            if inspect.isclass(target):
                for member_name, member in members(target):
                    yield Entry(module.__name__, f"{name}.{member_name}", member, is_member=True)


def signature(entry):
    """Without annotations or the reprs of objects, which differ from one Python to the next."""
    if inspect.isclass(entry.target) and issubclass(entry.target, BaseException):
        return f"class {entry.name}({entry.target.__base__.__name__})"
    parameters = []
    for parameter in inspect.signature(entry.target).parameters.values():
        is_plain = parameter.default is parameter.empty or is_literal(parameter.default)
        if parameter.name not in ("self", "cls"):
            default = parameter.default if is_plain else ...
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    text = f"{entry.name}{inspect.Signature(parameters)}".replace("=Ellipsis", "=...")
    # Lines break only between parameters.
    words = re.sub(r" (?![a-z_*/])", "\0", text)
    return textwrap.fill(words, 88, subsequent_indent="    ", break_on_hyphens=False).replace("\0", " ")


def is_literal(value):
    if type(value) is tuple:
        return all(map(is_literal, value))
    return value is None or type(value) in (bool, int, float, str)


def prose(lines):
    text = "\n".join(lines)
    for pattern, replacement in MARKUP.items():
        text = re.sub(pattern, replacement, text, flags=re.M)
    return text


def bullet(item):
    kind = f"*{prose([item.type])}*" if item.type else ""
    head = f"`{item.name}`".replace("\\", "") + (f" ({kind})" if kind else "") if item.name else kind
    return f"- {head}: " + textwrap.indent(prose(item.desc), "  ").lstrip() if item.desc else f"- {head}"


def examples(lines):
    paragraphs = "\n".join(lines).split("\n\n")
    for is_code, group in groupby(paragraphs, lambda paragraph: ">>>" in paragraph):
        text = "\n\n".join(group)
        yield f"```pycon\n{text}\n```" if is_code else prose([text])


def blocks(entry):
    docstring = NumpyDocString(inspect.cleandoc(entry.target.__doc__ or ""))
    yield f"{'####' if entry.is_member else '###'} {entry.name}"
    if callable(entry.target):
        yield f"```text\n{signature(entry)}\n```"
    yield ("" if callable(entry.target) else "*Property.* ") + prose(docstring["Summary"])
    yield prose(docstring["Extended Summary"])
    for section in LISTS:
        if docstring[section]:
            yield f"**{section}**\n\n" + "\n".join(map(bullet, docstring[section]))
    if related := [f"`{name}`" for names, _ in docstring["See Also"] for name, _ in names]:
        yield f"**See also** {', '.join(related)}"
    for section in ("Warnings", "Notes", "References"):
        if docstring[section]:
            yield f"**{section}**\n\n{prose(docstring[section])}"
    if docstring["Examples"]:
        yield "**Examples**"
        yield from examples(docstring["Examples"])


def page():
    parts, described = [INTRODUCTION], {}
    for module, entries in groupby(public_entries(), lambda entry: entry.module):
        parts.append(f"## {module}")
        for _, family in groupby(entries, lambda entry: entry.name.partition(".")[0]):
            family = list(family)
            repeated = [described[entry.target] for entry in family if entry.target in described]
            for entry in family:
                if described.setdefault(entry.target, entry.name) == entry.name:
                    parts.extend(blocks(entry))
                if repeated and not entry.is_member:
                    parts.append(f"**Described above:** {', '.join(f'`{name}`' for name in repeated)}.")
    return "\n\n".join(part.strip() for part in parts if part) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
