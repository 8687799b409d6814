import pytest

import semory
from semory.attractor.damage import DAMAGES
from semory.attractor.scoring import KINDS
from semory.attractor.settings import Settings
from semory.lab import damage

RESPONSE = r'id="response">(.*?)<'


def chips(state):
    return rf'<dd class="chip {state}">(.*?)<'


def test_the_page_offers_what_the_model_has():
    assert tuple(damage.SITE_LABELS) == damage.model().sites
    assert list(damage.DAMAGES) == list(DAMAGES)
    assert tuple(damage.KINDS) == KINDS[:5] == damage.model().criteria.possible_kinds


def test_intact_it_names_each_picture_and_knows_its_facts(view, found):
    for concept in damage.gallery():
        page = view("damage", picture=concept)
        assert found(RESPONSE, page) == [concept]
        assert found(chips("known"), page)
        assert not found(chips("(?:lost|wrong)"), page)
        assert "astray" not in page.text


def test_a_deer_called_an_animal_still_breathes_and_has_lost_its_antlers(view, found):
    pages = (view("damage", severity=severity) for severity in range(0, 70, 3))
    page = next(page for page in pages if found(RESPONSE, page) == ["animals"])
    assert "breathe" in found(chips("known"), page)
    assert "antlers" in found(chips("lost"), page)
    assert found(r'"verdict"><i class="(\w+)', page) == ["superordinate"]


@pytest.mark.parametrize("site", Settings().sites)
@pytest.mark.parametrize("kind", DAMAGES)
def test_the_page_shows_what_python_gives(view, found, site, kind):
    hurt = damage.model().lesion(site, 0.55, kind, 3, progressive=True)
    seen = semory.observe(hurt, damage.gallery()["harp"].grid, 3)
    for step in {0, len(seen.states) - 1}:
        page = view(
            "damage", picture="harp", site=site, damage=kind, severity=55, seed=3, step=step
        )
        assert found(RESPONSE, page) == [seen.response or "nothing"]
        names, numbers = found(r"<span>(\w+)</span>\s*<svg", page), found(r">(-?\d\.\d\d)<", page)
        overlaps = seen.table.filter(sweep=step).select("name", "overlap").rows()
        assert dict(zip(names, map(float, numbers), strict=True)) == pytest.approx(
            dict(overlaps), abs=0.0051
        )
        units = found(r'class="(on|off)\b', page)
        assert [unit == "on" for unit in units[-100:]] == list(seen.states[-1] > 0)


def test_removed_facts_are_lost_though_the_name_is_not(view, found):
    page = view("damage", forgotten=100)
    assert found(RESPONSE, page) == ["deer"]
    assert not found(chips("known"), page)


def test_the_curve_starts_correct_and_its_bands_fill_the_plot():
    tops = damage.curve("memory", "cut")
    assert tops["correct"].startswith("0,0.0 ")
    assert tops["correct"].endswith(" 100,100.0")
    assert {float(point.split(",")[1]) for point in tops["none"].split()} == {0}


def test_an_uploaded_copy_is_named_like_the_picture(client, view, upload, found):
    learnt = next(name for name in damage.model().items.names if "/violin/" in name)
    key = upload("damage", semory.bundled_pictures()[learnt].read_bytes())
    page = view("damage", picture=key)
    assert found(RESPONSE, page) == ["violin"]
    assert "strings" in found(chips("known"), page)
    assert key in client.get("/", query_string={"picture": key}).text
    assert key not in client.get("/").text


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
        ({"site": "memry"}, "Did you mean 'memory'?"),
        ({"damage": "burn"}, "burn"),
        ({"picture": __file__}, "does not have that picture"),
    ],
)
def test_a_bad_field_gets_a_message(view, fields, words):
    response = view("damage", **fields)
    assert response.status_code == 400
    assert words in response.text
