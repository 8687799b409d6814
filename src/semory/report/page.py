"""Self-contained HTML pages. Every value is escaped unless it is one of our own figures."""

import base64
import functools
import io
from typing import Any

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure
from PIL import Image

from semory._version import __version__
from semory.core.arrays import Array
from semory.report.style import rendered, svg


def render(template: str, **values: Any) -> str:
    """Fill one of the templates."""
    return _environment().get_template(template).render(version=__version__, **values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("semory.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(drawn=_drawn, png=_png, points=_points, score=_score)
    return environment


def _drawn(figure: Figure, name: str) -> Markup:
    """A figure, with links that save it. There is no PNG where its font lacks a character."""
    text = svg(figure)
    figure.set_layout_engine("none")  # Laying it out again would double the time.
    pixels, legible = rendered(figure, "png")
    links = [_link(name, "svg", "svg+xml", text.encode())]
    links += [_link(name, "png", "png", pixels)] * legible
    return Markup('{}<span class="save">Save as {}</span>').format(
        Markup(text), Markup(" or ").join(links)
    )


def _link(name: str, ending: str, kind: str, content: bytes) -> Markup:
    link = Markup('<a download="{}.{}" href="data:image/{};base64,{}">{}</a>')
    return link.format(name, ending, kind, base64.b64encode(content).decode(), ending.upper())


def _png(greys: Array) -> str:
    """8-bit greys as an image's source."""
    content = io.BytesIO()
    Image.fromarray(greys).save(content, "PNG")
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()


def _score(value: float | None) -> str:
    return "" if value is None else f"{value:.4g}"


def _points(share: float | None, digits: int = 0) -> str:
    return "" if share is None else f"{100 * share:.{digits}f}"
