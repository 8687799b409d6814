"""The facts behind one answer, laid out for SVG.

A point is a complex number, with x as its real part. The unit is a sixteenth of the text's size.
"""

import math
import re
import textwrap
from dataclasses import replace
from typing import NamedTuple

import semory
from semory.lab.ask.words import Words

MOST_ARROWS = 16
LINE = 19

_LETTER = 9.6
_LETTERS_ACROSS = 18
_MOST_LINES = 6
_GAP = 14
_LEAST_WIDTH = 360


class Box(NamedTuple):
    place: complex
    half: complex
    """From its centre to a corner."""
    lines: list[str]


class Arrow(NamedTuple):
    path: str
    lines: list[str]
    label_place: complex
    kind: str
    """`stored`, `against`, `concluded`, or `part` for a line to one of a fact's many names."""


class Drawing(NamedTuple):
    boxes: dict[str, Box]
    arrows: list[Arrow]
    left_out: int
    corner: complex
    size: complex
    line: int = LINE


def drawing_of(why: semory.Explanation, answers: list[str], words: Words) -> Drawing:
    """The answer at the left, and each other node as many columns away as it is links away."""
    concluded = [reason.missing for reason in why.reasons]
    concluded += [semory.Fact(step.fact) for step in why.derivations]
    whole = replace(why, facts=(*dict.fromkeys(concluded), *why.facts))
    graph = semory.Subgraph.of([whole], answers or _subjects(whole), MOST_ARROWS)
    facts = (*whole.facts, *why.against, *why.route, *(f for r in why.reasons for f in r.facts))
    sentences = {str(fact.atom): words.text(fact.atom) for fact in facts}
    labels = [_wrapped(words.relation(arrow.label)) for arrow in graph.arrows]
    columns = [
        {name: _wrapped(sentences.get(name) or words.name(name)) for name in column}
        for column in graph.columns
    ]
    boxes = _boxes(columns, max(70, 56 + max(map(_width, labels), default=0)))
    dashed = {tuple(map(str, fact.atom.arguments)) for fact in concluded}
    arrows: list[Arrow] = []
    for (tail, head, _, against), lines in zip(graph.arrows, labels, strict=True):
        curve = _curve(boxes[tail], boxes[head])
        path = "M{} C{} {} {}".format(*(f"{point.real:g},{point.imag:g}" for point in curve))
        kind = "concluded" if (tail, head) in dashed else "part" if tail in sentences else "stored"
        place = _clear_place(curve, lines, arrows)
        arrows.append(Arrow(path, lines, place, "against" if against else kind))
    return Drawing(boxes, arrows, graph.left_out, *_bounds(boxes, arrows))


def _subjects(why: semory.Explanation) -> list[str]:
    """Where to start the drawing for a yes or a no."""
    return [
        str(term) for fact in (*why.facts, *why.against)[:1] for term in fact.atom.arguments[:1]
    ]


def _wrapped(text: str) -> list[str]:
    """Lines that break after a space, an underscore or a slash. Only an essay is cut short.

    >>> _wrapped("disease_or_syndrome of/the/liver")
    ['disease_or_', 'syndrome of/the/', 'liver']
    """
    lines = [""]
    for part in re.findall(r"[^\s_/]+[\s_/]*|[\s_/]+", text):
        for piece in textwrap.wrap(part, _LETTERS_ACROSS, drop_whitespace=False):
            if lines[-1] and len(lines[-1] + piece.rstrip()) > _LETTERS_ACROSS:
                lines.append("")
            lines[-1] += piece
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 2], "…", lines[-1]]


def _width(lines: list[str]) -> float:
    return _LETTER * max(len(line.strip()) for line in lines)


def _half(lines: list[str]) -> complex:
    return complex(_width(lines), LINE * len(lines)) / 2


def _boxes(columns: list[dict[str, list[str]]], between: float) -> dict[str, Box]:
    boxes, left = {}, 0.0
    for column in columns:
        width = 24 + max(map(_width, column.values()))
        heights = [14 + LINE * len(lines) for lines in column.values()]
        gap = _GAP if len(column) > 3 else 5 * _GAP
        top = -(sum(heights) + gap * (len(column) - 1)) / 2
        for (name, lines), height in zip(column.items(), heights, strict=True):
            half = complex(width, height) / 2
            boxes[name] = Box(complex(left, top) + half, half, lines)
            top += height + gap
        left += width + between
    return boxes


def _curve(tail: Box, head: Box) -> list[complex]:
    """A Bézier curve from the side of one box to the side of another."""
    if tail.place.real == head.place.real:  # Within a column it bows out to the right.
        aside = math.copysign(9, head.place.imag - tail.place.imag) * 1j
        start, end = tail.place + tail.half.real + aside, head.place + head.half.real - aside
        return [start, start + 60, end + 60, end]
    way = math.copysign(1, head.place.real - tail.place.real)
    # Arrows that run in opposite directions keep to opposite sides.
    start = tail.place + way * (tail.half.real + 6j)
    end = head.place - way * (head.half.real - 6j)
    return [start, start + 30 * way, end - 30 * way, end]


def _clear_place(curve: list[complex], lines: list[str], others: list[Arrow]) -> complex:
    """The middle of a curve or, where another label is in the way, a point to one side of it."""
    places = [
        sum(math.comb(3, i) * t**i * (1 - t) ** (3 - i) * point for i, point in enumerate(curve))
        for t in (0.5, 0.36, 0.64)
    ]

    def covered(place: complex, other: Arrow) -> float:
        reach, gap = _half(lines) + _half(other.lines), place - other.label_place
        return max(0, reach.real - abs(gap.real)) * max(0, reach.imag - abs(gap.imag))

    return min(places, key=lambda place: sum(covered(place, other) for other in others))


def _bounds(boxes: dict[str, Box], arrows: list[Arrow]) -> tuple[complex, complex]:
    """The upper left corner of everything, and its size, with room around a small drawing."""
    spans = [(box.place, box.half) for box in boxes.values()]
    spans += [(arrow.label_place, _half(arrow.lines)) for arrow in arrows]
    corners = [place + way * (half + 4 + 4j) for place, half in spans for way in (-1, 1)] or [0j]
    across, down = sorted(each.real for each in corners), sorted(each.imag for each in corners)
    size = complex(max(across[-1] - across[0], _LEAST_WIDTH), down[-1] - down[0])
    return complex((across[0] + across[-1] - size.real) / 2, down[0]), size
