import importlib.util
import itertools
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import semory
from semory.attractor.damage import DAMAGES
from semory.attractor.scoring import KINDS
from semory.attractor.settings import Settings
from semory.lab.damage import curves, models, page
from semory.lab.damage.models import offers, paper_model
from semory.lab.damage.pictures import gallery
from semory.tasks.association import association
from semory.tasks.naming import naming

RESPONSE = r'id="response">(.*?)<'
REASON = r'id="reason">(.*?)<'


def chips(state):
    return rf'<dd class="chip {state}">(.*?)<'


def test_the_page_offers_what_the_models_have():
    assert tuple(page.SITES) == offers(None)["clinical"].model.sites
    assert list(page.DAMAGES) == list(DAMAGES)
    assert tuple(curves.KINDS) == KINDS[:6]
    assert isinstance(paper_model().perception, semory.FeatureMap)


@pytest.mark.parametrize(
    ("installed", "weights", "encoder"),
    [(False, "dino/model", "edges"), (True, None, "edges"), (True, "dino/model", "dino")],
)
def test_the_vision_model_is_used_only_if_it_is_installed_and_downloaded(
    monkeypatch, installed, weights, encoder
):
    hub = SimpleNamespace(try_to_load_from_cache=lambda *_: weights)
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: installed)
    assert models._at_hand() == encoder


def test_intact_it_names_each_picture_and_knows_its_facts(view, found):
    for concept in gallery():
        shown = view("damage", picture=concept)
        assert found(RESPONSE, shown) == [concept]
        assert found("<dt>(.*?)<", shown)[0] == "is a kind of"
        assert not found(chips("(?:lost|wrong)"), shown)
        assert "astray" not in shown.text
        assert 'class="removed"' not in shown.text


def test_each_lesson_shows_what_its_button_says(view, found):
    animal, nameless, tasks = (view("damage", **values) for values in page.LESSONS.values())
    assert found(RESPONSE, animal) == ["animals"]
    assert "breathe" in found(chips("known"), animal)
    assert "antlers" in found(chips("lost"), animal)
    assert found(r'"verdict"><i class="(\w+)', animal) == ["superordinate"]
    assert found(RESPONSE, nameless) == ["nothing"]
    assert not found(chips("(?:lost|wrong)"), nameless)
    assert found("<h3>(.*?)<", tasks) == [task.title for task in curves.TASKS]


@pytest.mark.parametrize("site", Settings().sites)
@pytest.mark.parametrize("kind", DAMAGES)
def test_the_page_shows_what_python_gives(view, found, site, kind):
    hurt = paper_model().lesion(site, 0.55, kind, 3, progressive=True)
    seen = semory.observe(hurt, "harp", 3)
    for step in {0, len(seen.states) - 1}:
        shown = view(
            "damage", picture="harp", site=site, damage=kind, severity=55, seed=3, step=step
        )
        assert found(RESPONSE, shown) == [seen.response or "nothing"]
        names = found(r"<span>(\w+)</span>\s*<svg", shown)
        numbers = found(r"<span>(-?\d\.\d\d)<", shown)
        overlaps = seen.table.filter(sweep=step).select("name", "overlap").rows()
        assert dict(zip(names, map(float, numbers), strict=True)) == pytest.approx(
            dict(overlaps), abs=0.0051
        )
        units = found(r'class="(on|off|removed)\b', shown)[-100:]
        assert [{"on": 1, "off": -1, "removed": 0}[unit] for unit in units] == list(seen.states[-1])


def test_the_reason_agrees_with_the_response(view, found):
    endings = set()
    for picture, severity in itertools.product(list(gallery())[::4], (30, 45, 60, 75)):
        shown = view("damage", picture=picture, severity=severity)
        (said,), (reason,) = found(RESPONSE, shown), found(REASON, shown)
        if said == "nothing":
            endings.add(ending := "A category needs 0.70")
        else:
            endings.add(ending := "overlap with" if said in gallery() else "The category")
            ending += f" {said} "
        assert ending in reason
    assert len(endings) == 3


def test_removed_facts_are_lost_though_the_name_is_not(view, found):
    shown = view("damage", forgotten=100)
    assert found(RESPONSE, shown) == ["deer"]
    assert not found(chips("known"), shown)


def test_the_curve_starts_correct_and_its_bands_fill_the_plot():
    lines = curves.chart(paper_model(), "memory", "cut", 50).lines
    assert lines["correct"].points.startswith("0,0.0 ")
    assert lines["correct"].points.endswith(" 100,100.0")
    assert {float(point.split(",")[1]) for point in lines["none"].points.split()} == {0}
    assert sum(line.now for line in lines.values()) == pytest.approx(100)


def test_a_curve_comes_back_from_the_cache_and_belongs_to_its_model(monkeypatch):
    made = curves.curve(paper_model(), "memory", "noise")
    other = curves.curve.__wrapped__(paper_model().lesion("memory", 0.5), "memory", "noise")
    monkeypatch.setattr(curves, "_percentages", None)
    assert curves.curve.__wrapped__(paper_model(), "memory", "noise") == made != other


def test_the_tasks_are_those_of_a_cohort_and_a_word_lesion_spares_pictures():
    model = offers(None)["clinical"].model
    chart = curves.chart(model, "word-semantic", "cut", 85)
    now = {task.title: line.now for task, line in chart.lines.items()}
    lesion = semory.Lesion("word-semantic", 0.85, progressive=True)
    cohort = semory.Cohort(model, lesion, range(chart.lesions))
    assert now["Picture naming"] == pytest.approx(100 * naming(cohort)["exemplar"].mean())
    words = 100 * np.nanmean(association(cohort)["words"])
    assert now["Association of words"] == pytest.approx(words)
    assert words < now["Association of pictures"] - 10


@pytest.mark.parametrize("model", ["paper", "encoder", "clinical"])
def test_an_uploaded_copy_is_named_like_the_picture(view, upload, found, model):
    key = upload("damage", semory.bundled_pictures()[gallery()["violin"].stimulus].read_bytes())
    shown = view("damage", picture=key, model=model)
    assert found(RESPONSE, shown) == ["violin"]
    assert "strings" in found(chips("known"), shown)


@pytest.mark.parametrize("data", [b"", b"subject,relation,object"])
def test_a_file_that_is_no_picture_gets_a_message(client, data):
    response = client.post("/damage/upload", data=data)
    assert (response.status_code, response.mimetype) == (400, "text/plain")
    assert "PNG" in response.text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"severity": 101}, "Severity must be a whole number from 0 to 100"),
        ({"seed": "1.5"}, "Seed must be a whole number"),
        ({"step": "30"}, "Step must be a whole number from 0 to 0"),
        ({"site": "word-semantic"}, "The choices are input-hidden, hidden-semantic, memory."),
        ({"damage": "burn"}, "burn"),
        ({"model": "best"}, "best"),
        ({"picture": __file__}, "it is gone"),
    ],
)
def test_a_bad_field_gets_a_message_and_the_controls_stay(view, message, fields, words):
    response = view("damage", **fields)
    assert words in message(response)
    assert 'value="guitar"' in response.text
