"""The facts behind one answer, laid out for SVG.

A point is a complex number, with x as its real part.
"""

import math
from typing import NamedTuple

import semory

MOST_ARROWS = 16

_HALF_BOX = 72 + 21j
_LETTER = 8.5
_MOST_LETTERS = 16


class Arrow(NamedTuple):
    path: str
    label: str
    label_place: complex
    against: bool


class Drawing(NamedTuple):
    places: dict[str, complex]
    arrows: list[Arrow]
    left_out: int
    view_box: str
    half_box: complex = _HALF_BOX
    most_letters: int = _MOST_LETTERS


def drawing_of(why: semory.Explanation, answers: list[str]) -> Drawing:
    """The answer at the right, and each other node as many columns away as it is links away."""
    graph = semory.Subgraph.of([why], answers, MOST_ARROWS)
    columns = graph.columns
    letters = min(max((len(arrow.label) for arrow in graph.arrows), default=0), _MOST_LETTERS)
    across = 2 * _HALF_BOX.real + max(90, 45 + _LETTER * letters)
    down = max(54, 240 / max([2, *map(len, columns)]))
    places = {
        name: complex(-depth * across, (row - (len(column) - 1) / 2) * down)
        for depth, column in enumerate(columns)
        for row, name in enumerate(column)
    }
    arrows: list[Arrow] = []
    for tail, head, label, against in graph.arrows:
        curve = _curve(places[tail], places[head])
        path = "M{} C{} {} {}".format(*(f"{point.real:g},{point.imag:g}" for point in curve))
        arrows.append(Arrow(path, label, _clear_place(curve, arrows), against))
    return Drawing(places, arrows, graph.left_out, _view_box(places, arrows))


def _curve(tail: complex, head: complex) -> list[complex]:
    """A Bézier curve from the side of one box to the side of another."""
    if tail.real == head.real:  # Within a column it bows out to the right.
        aside = math.copysign(9, head.imag - tail.imag) * 1j
        start, end = tail + _HALF_BOX.real + aside, head + _HALF_BOX.real - aside
        return [start, start + 60, end + 60, end]
    way = math.copysign(1, head.real - tail.real)
    # Arrows that run in opposite directions keep to opposite sides.
    start, end = tail + way * (_HALF_BOX.real + 6j), head - way * (_HALF_BOX.real - 6j)
    return [start, start + 30 * way, end - 30 * way, end]


def _clear_place(curve: list[complex], others: list[Arrow]) -> complex:
    """The middle of a curve or, where another label is in the way, a point to one side of it."""
    places = [
        sum(math.comb(3, i) * t**i * (1 - t) ** (3 - i) * point for i, point in enumerate(curve))
        for t in (0.5, 0.33, 0.67)
    ]
    return max(places, key=lambda at: min([20, *(abs(at - each.label_place) for each in others)]))


def _view_box(places: dict[str, complex], arrows: list[Arrow]) -> str:
    """Around everything, but never so tight that a small graph is blown up."""
    points = [0j, *places.values(), *(arrow.label_place for arrow in arrows)]
    left, right = min(point.real for point in points), max(point.real for point in points)
    width = max(right - left + 2 * _HALF_BOX.real + 8, 520)
    height = 2 * (max(abs(point.imag) for point in points) + _HALF_BOX.imag + 4)
    return f"{(left + right - width) / 2:g} {-height / 2:g} {width:g} {height:g}"
