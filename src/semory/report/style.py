"""One look for every figure."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from semory.core.errors import InputError, notice
from semory.files.export import replacing

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#F0E442")
MARKERS = "os^Dv<>P"
DASHES = ("-", "--", "-.", ":")

_LACKING = r"Glyph \d+ .*missing from|Matplotlib currently does not support"

_STYLE: Any = {
    "text.parse_math": False,  # Users' names may hold dollar signs.
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 10,
    "legend.frameon": False,
}


class NotebookFigure(Figure):
    """A figure that shows in a notebook without pyplot."""

    def _repr_svg_(self) -> str:
        return svg(self)


def styled() -> AbstractContextManager[None]:
    """A block in which to draw on a user's axes as on our own."""
    return mpl.rc_context(_STYLE)


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """A figure to draw on, in inches. Labels made inside the block are never read as maths."""
    with mpl.rc_context(_STYLE):
        yield NotebookFigure(figsize=(width, height), layout="constrained")


def write_figure(drawn: Figure, path: Path) -> None:
    """Save a figure in the format that the file's ending names."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{path} should end in .png, .svg or .pdf.")
    content, legible = (svg(drawn).encode(), True) if kind == "svg" else rendered(drawn, kind)
    with replacing(path) as file:
        file.write(content)
    if not legible:
        notice(
            f"{path} shows boxes for characters that its font lacks. "
            "Save the figure as .svg, which uses the viewer's fonts."
        )


def rendered(drawn: Figure, kind: str) -> tuple[bytes, bool]:
    """The figure as a PNG or a PDF, and whether its font had every character."""
    content = io.BytesIO()
    with mpl.rc_context(_STYLE), _lacking_glyphs() as lacking:
        drawn.savefig(content, format=kind, dpi=150)
    return content.getvalue(), not lacking


def svg(drawn: Figure) -> str:
    """The figure as an `<svg>` element, the same on every run."""
    text = io.StringIO()
    style: Any = {**_STYLE, "svg.hashsalt": "semory", "svg.fonttype": "none"}
    with mpl.rc_context(style), _lacking_glyphs():  # The viewer draws the text, in its own fonts.
        drawn.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return "<svg" + text.getvalue().partition("<svg")[2]


@contextmanager
def _lacking_glyphs() -> Iterator[list[object]]:
    """Collect Matplotlib's warnings, one for each character that the font lacks."""
    lacking: list[object] = []
    with warnings.catch_warnings():
        warnings.filterwarnings("always", _LACKING)
        show = warnings.showwarning
        warnings.showwarning = lambda message, *more, **named: (
            lacking.append(message)
            if re.match(_LACKING, str(message))
            else show(message, *more, **named)
        )
        yield lacking


def percent(share: float) -> str:
    """A share in per cent, with no needless digits."""
    return f"{round(100 * share, 6):g}%"


def short(name: str, lines: int) -> str:
    """A label that fits. Long names, such as addresses, differ at their ends, so both stay."""
    half = 11 * lines
    return textwrap.fill(
        name if len(name) <= 2 * half else f"{name[: half - 1]}…{name[-half:]}", 22
    )
