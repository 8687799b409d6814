"""The Damage page's routes."""

from typing import Any

from flask import Blueprint, current_app, request

import semory
from semory.lab.damage import curves, trial
from semory.lab.damage.models import Offer, offers
from semory.lab.damage.pictures import Picture, gallery, uploaded
from semory.lab.fields import Fields
from semory.lab.uploads import File, Uploads
from semory.lab.views import Drawn, drawn

SITES = {
    "input-hidden": "Map → hidden units",
    "hidden-semantic": "Hidden units → memory",
    "memory": "Within the memory",
    "word-semantic": "Heard word → memory",
    "semantic-name": "Memory → spoken name",
}
DAMAGES = {
    "cut": "Cut connections",
    "symmetric-cut": "Cut both directions",
    "remove": "Remove units",
    "noise": "Add noise to weights",
    "shrink": "Shrink weights",
}
FIELDS = Fields(
    model="paper",
    picture="deer",
    site="hidden-semantic",
    damage="cut",
    severity="0",
    seed="0",
    forgotten="0",
    step="",
)
LESSONS = {
    "A deer becomes “animals”": {"severity": "30"},
    "It knows the deer but cannot name it": {"severity": "54"},
    "Tasks side by side": {"model": "clinical", "site": "memory", "severity": "30"},
}

routes = Blueprint("damage", __name__, url_prefix="/damage")
_uploads: Uploads[Picture] = Uploads("picture")


@routes.get("/view")
def view() -> Drawn:
    titles = _uploads.titles(FIELDS["picture"])
    return drawn(
        "damage/view.html",
        FIELDS,
        _results,
        offers=_offers(),
        offer=_offers().get(FIELDS["model"], _offers()["paper"]),
        gallery=gallery(),
        own={key: (title, _uploads[key]) for key, title in titles.items()},
        sites=SITES,
        damages=DAMAGES,
        kinds=curves.KINDS,
        lessons={words: FIELDS.only(values) for words, values in LESSONS.items()},
    )


@routes.post("/upload")
def upload() -> dict[str, Any]:
    file = File.sent()
    picture = uploaded(file.data)
    semory.name(_offers()["encoder"].model, picture.stimulus)  # A slow encoder then has it cached.
    key = _uploads.add(file.name, picture, file.data)
    # The paper's model seldom names a picture that it has not learnt.
    model = {"model": "encoder"} if request.args.get("model") == "paper" else {}
    return {"key": key, "values": {"picture": key, **model}}


def warm_up() -> None:
    """Train the models and work out every curve, so that no change waits for them."""
    drawing = uploaded(next(iter(semory.bundled_pictures().values())).read_bytes())
    for offer in _offers().values():
        for site in offer.model.sites:
            for damage in DAMAGES:
                curves.curve(offer.model, site, damage)
        for damage in DAMAGES:  # The curves may have come from the cache, with no kernel run.
            curves.chart(offer.model, "memory", damage, 1)
        for picture in (drawing, gallery()["deer"]):
            semory.observe(offer.model, picture.stimulus).knowledge()


def _offers() -> dict[str, Offer]:
    return offers(current_app.config["ENCODER"])


def _results() -> dict[str, Any]:
    model = _offers()[FIELDS.one_of("model", _offers())].model
    picture = gallery().get(FIELDS["picture"]) or _uploads[FIELDS["picture"]]
    site, damage = FIELDS.one_of("site", model.sites), FIELDS.one_of("damage", DAMAGES)
    severity, seed = FIELDS.whole("severity", 0, 100), FIELDS.whole("seed", 0, 9_999)
    hurt = model.lesion(site, severity / 100, damage, seed, progressive=True)
    chart = curves.chart(model, site, damage, severity)
    return _trial(hurt, picture, seed) | {"site": site, "severity": severity, "chart": chart}


def _trial(hurt: semory.AttractorModel, picture: Picture, seed: int) -> dict[str, Any]:
    seen = semory.observe(hurt, picture.stimulus, seed)
    network = semory.bundled_facts().lesion(FIELDS.whole("forgotten", 0, 100) / 100, seed)
    last = len(seen.states) - 1
    step = FIELDS.whole("step", 0, last, empty=last)
    shown = {
        "picture": picture,
        "seen": seen,
        "step": step,
        "last": last,
        "frames": trial.frames(step, last),
        "removed": trial.removed(hurt),
        "overlaps": trial.overlaps(seen, step),
        "reason": trial.reason(seen),
        "facts": trial.facts(seen.knowledge(network), picture.concept),
    }
    if picture.concept:
        shown["target"] = hurt.semantics.patterns[hurt.concepts.index(picture.concept)]
        shown["kind"] = semory.name(hurt, picture.stimulus, picture.concept, seed).table["kind"][0]
    return shown
