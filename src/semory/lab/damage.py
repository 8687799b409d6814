"""The Damage page: one picture on its way through a lesioned attractor model."""

import base64
import functools
import io
from typing import NamedTuple

import numpy as np
from flask import Blueprint, render_template, request
from numpy.typing import NDArray
from PIL import Image

import semory
from semory.lab.fields import whole
from semory.lab.uploads import Uploads

SITE_LABELS = {
    "input-hidden": "Map → hidden units",
    "hidden-semantic": "Hidden units → memory",
    "memory": "Within the memory",
}
DAMAGES = {
    "cut": "Cut connections",
    "symmetric-cut": "Cut both directions",
    "remove": "Remove units",
    "noise": "Add noise to weights",
    "shrink": "Shrink weights",
}
# In the order that `response_kinds` numbers them.
KINDS = {
    "correct": "Correct",
    "semantic": "Semantic error",
    "superordinate": "Category only",
    "unrelated": "Unrelated error",
    "none": "No response",
}
CURVE_SEVERITIES = range(0, 101, 5)
CURVE_LESIONS = 20


class Picture(NamedTuple):
    """A picture as the model sees it. Of an upload, the concept and category are unknown."""

    grid: NDArray[np.uint8]
    concept: str = ""
    category: str = ""

    @property
    def address(self) -> str:
        file = io.BytesIO()
        Image.fromarray(self.grid).save(file, "PNG")
        return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


pages = Blueprint("damage", __name__)
_uploads: Uploads[Picture] = Uploads("that picture")


@pages.get("/")
def page() -> str:
    key = request.args.get("picture")
    sites = {site: SITE_LABELS[site] for site in model().sites}
    choices = {"gallery": gallery(), "sites": sites, "damages": DAMAGES}
    own = {"key": key, "own": _uploads.get(key), "unseen": unseen_accuracy()}
    return render_template("damage.html", **choices, **own)


@pages.post("/damage/upload")
def upload() -> str:
    own = Picture(semory.read_picture(request.get_data()))
    return render_template("damage_own.html", key=_uploads.add(own), own=own)


@pages.get("/damage/view")
def view() -> str:
    key, seed = request.args.get("picture", "deer"), whole("seed", 0, 0, 9_999)
    picture, severity = gallery().get(key) or _uploads[key], whole("severity", 0, 0, 100)
    site, damage = request.args.get("site", "hidden-semantic"), request.args.get("damage", "cut")
    hurt = model().lesion(site, severity / 100, damage, seed, progressive=True)
    seen = semory.observe(hurt, picture.grid, seed)
    facts = semory.bundled_facts().lesion(whole("forgotten", 0, 0, 100) / 100, seed)
    last = len(seen.states) - 1
    step = min(whole("step", last, 0, 1_000), last)
    return render_template(
        "damage_view.html",
        picture=picture,
        seen=seen,
        site=site,
        severity=severity,
        step=step,
        last=last,
        frames=frames(step, last),
        target=model().semantics.patterns[model().concepts.index(key)] if picture.concept else None,
        kind=_kind(hurt, picture, seed),
        kinds=KINDS,
        overlaps=_overlaps(seen, step),
        facts=_facts(seen.knowledge(facts), picture.concept),
        curve=curve(site, damage),
        shares=shares(site, damage, severity),
        lesions=CURVE_LESIONS,
    )


def warm_up() -> None:
    """Train the model and work out every curve, so that no change waits for them."""
    for site in model().sites:
        for damage in DAMAGES:
            curve(site, damage)
    unseen_accuracy()
    semory.observe(model(), gallery()["deer"].grid).knowledge()


@functools.cache
def model() -> semory.AttractorModel:
    """The paper's model, whose pathway learns one picture of each concept."""
    return semory.train(held_out=False, learn="one")


@functools.cache
def gallery() -> dict[str, Picture]:
    """The pictures that the model has learnt, by concept."""
    paths, pictures = semory.bundled_pictures(), {}
    for name in model().items.names:
        category, concept, _ = name.split("/")
        pictures[concept] = Picture(semory.read_picture(paths[name]), concept, category)
    return pictures


@functools.cache
def unseen_accuracy() -> float:
    """The share of the other bundled pictures that the intact model names."""
    others = {n: p for n, p in semory.bundled_pictures().items() if n not in model().items.names}
    named = semory.name(model(), list(others.values()), [name.split("/")[1] for name in others])
    return float(np.mean(named.table["kind"].to_numpy() == "correct"))


def shares(site: str, damage: str, severity: int) -> NDArray[np.float64]:
    """The percentage of responses of each kind, over all the pictures and several lesions."""
    lesion = semory.Lesion(site, severity / 100, damage, progressive=True)
    kinds = model().response_kinds(lesion, CURVE_LESIONS).ravel()
    return 100 * np.bincount(kinds, minlength=len(KINDS)) / len(kinds)


@functools.cache
def curve(site: str, damage: str) -> dict[str, str]:
    """The upper edge of each kind's band in a stack, as SVG points in per cent."""
    tops = np.cumsum([shares(site, damage, severity) for severity in CURVE_SEVERITIES], axis=1)
    return {
        kind: " ".join(f"{x},{100 - y:.1f}" for x, y in zip(CURVE_SEVERITIES, top, strict=True))
        for kind, top in zip(KINDS, tops.T, strict=True)
    }


def frames(step: int, last: int) -> list[int]:
    """The sweeps that there is room to draw: the first, the last, and three around the chosen.

    >>> frames(2, 2), frames(20, 20), frames(9, 20)
    ([0, 1, 2], [0, 17, 18, 19, 20], [0, 8, 9, 10, 20])
    """
    first = max(1, min(step - 1, last - 3))
    return sorted({0, *range(first, min(first + 3, last)), last})


def _kind(hurt: semory.AttractorModel, picture: Picture, seed: int) -> str | None:
    named = semory.name(hurt, picture.grid, picture.concept or None, seed).table
    return named["kind"][0] if picture.concept else None


def _overlaps(seen: semory.Observation, step: int) -> dict[str, dict[str, float]]:
    """For each category, one sweep's overlaps with its prototype and then its exemplars."""
    overlaps = dict(seen.table.filter(sweep=step).select("name", "overlap").iter_rows())
    groups: dict[str, dict[str, float]] = {}
    for concept, picture in gallery().items():
        group = groups.setdefault(picture.category, {picture.category: overlaps[picture.category]})
        group[concept] = overlaps[concept]
    return groups


def _facts(knowledge: semory.Result, concept: str) -> dict[str, dict[str, str]]:
    """By relation, whether each answer is known, lost or wrong, beside the concept's own facts."""
    known = knowledge.table.filter("known").select("relation", "answer").rows()
    true = _facts_about(concept) if concept else known
    relations: dict[str, dict[str, str]] = {}
    for relation, answer in dict.fromkeys([*true, *known]):
        pair = relation, answer
        state = "lost" if pair not in known else "known" if pair in true else "wrong"
        relations.setdefault(relation, {})[answer] = state
    return relations


@functools.cache
def _facts_about(concept: str) -> list[tuple[str, str]]:
    atoms = (fact.atom for fact in semory.bundled_facts().facts())
    pairs = [(a.relation, str(a.arguments[1])) for a in atoms if a.arguments[0] == concept]
    return sorted(pairs, key=lambda pair: (pair[0] != "is_a", pair))
