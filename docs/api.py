"""Write api.md from the docstrings of the public names: `make docs`."""

import ast
import dataclasses
import functools
import inspect
import itertools
import re
from pathlib import Path

import semory

PAGE = Path(__file__).with_suffix(".md")
SECTIONS = {
    "Attractor model": ("attractor",),
    "Multichannel network": ("multichannel",),
    "Link prediction": ("prediction",),
    "Cases": ("cases",),
    "Tasks and studies": ("tasks", "studies"),
    "Files": ("files",),
    "Results and errors": ("core",),
}


def page():
    things = {name: getattr(semory, name) for name in semory.__all__ if name[0] != "_"}
    blocks = ["# API reference", "Every name here is `semory.NAME`. `make docs` writes this page."]
    for title, packages in SECTIONS.items():
        blocks.append(f"## {title}")
        for name, thing in sorted(things.items()):
            if thing.__module__.split(".")[1] in packages:
                blocks += entry(name, thing)
    return "\n\n".join(filter(None, blocks)) + "\n"


def entry(name, thing):
    yield f"### {name}"
    if not inspect.isclass(thing) or is_built_by_users(thing):
        yield f"`{name}{signature(thing)}`"
    yield prose(thing)
    if dataclasses.is_dataclass(thing):
        yield "\n".join(f"- `{field}`: {about}" for field, about in fields(thing))
    for member, value in members(thing) if inspect.isclass(thing) else ():
        yield f"#### `{name}.{member}{signature(value) if callable(value) else ''}`"
        yield prose(value)


def is_built_by_users(cls):
    made_for_them = issubclass(cls, semory.Result | Exception)
    return not made_for_them and not any(map(inspect.ismethod, dict(members(cls)).values()))


def fields(cls):
    """The public fields of a dataclass that have a docstring under them."""
    body = ast.parse(inspect.getsource(cls)).body[0].body
    for field, after in itertools.pairwise(body):
        documented = isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
        if documented and field.target.id[0] != "_":
            yield field.target.id, " ".join(after.value.value.split())


def members(cls):
    """The documented methods and properties that the class itself defines."""
    for name in vars(cls):
        value = getattr(cls, name)
        is_code = inspect.isroutine(value) or isinstance(
            value, property | functools.cached_property
        )
        if is_code and name[0] != "_" and name != "verify" and value.__doc__:
            yield name, value


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    text = str(inspect.Signature(bare)).replace("<factory>", "...")
    for default in (p.default for p in bare if dataclasses.is_dataclass(p.default)):
        text = text.replace(repr(default), f"{type(default).__name__}()")
    return text


def prose(thing):
    """A docstring as Markdown: its arguments as a list, and its examples as code."""
    text = inspect.cleandoc(thing.__doc__ or "")
    text = re.sub(r"^(Args|Attributes|Returns|Raises):$", r"\1:\n", text, flags=re.MULTILINE)
    text = re.sub(r"^    (\*{0,2}\w+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    text = re.sub(r"^ {8}(?=\S)", "  ", text, flags=re.MULTILINE)
    return re.sub(r"^>>> .*(\n.+)*", "```pycon\n\\g<0>\n```", text, flags=re.MULTILINE)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
