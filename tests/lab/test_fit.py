from pathlib import Path

import pytest

import semory
from semory.lab import fit

BATTERY = Path(__file__).parents[2] / "examples" / "battery.csv"
FINDINGS = r'(?s)id="findings".*?<p>(.*?)</p>'


@pytest.fixture
def typed(view):
    return lambda scores: view("fit", **(dict.fromkeys(fit.tasks(), "") | scores))


def test_typed_scores_give_what_python_gives(typed, found):
    page = typed({"naming": 20, "naming-items": 48, "matching": 40, "matching-choices": 10})
    fits = semory.fit(
        [
            {"patient": "A", "task": "naming", "score": 20, "items": 48, "choices": None},
            {"patient": "A", "task": "matching", "score": 40, "items": 64, "choices": 10},
        ]
    )
    assert found(FINDINGS, page) == [" ".join(fits.findings("A"))]
    ranges = [each.select("low", "high").rows() for each in (fits.counts, fits.predictions)]
    assert found(r"predicted (\d+ to \d+)", page) == [f"{a} to {b}" for r in ranges for a, b in r]
    assert 'class="notice"' not in page.text


def test_each_made_up_patient_gets_the_account_that_its_button_suggests(typed, found):
    accounts = ["semantic store", "from words to meaning", "from meaning to names", "No lesion is"]
    for scores, account in zip(fit.EXAMPLES.values(), accounts, strict=True):
        (said,) = found(FINDINGS, typed(scores))
        assert account in said.partition("(severity")[0]


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ({"naming": 65}, "Naming must be a whole number from 0 to 64"),
        ({"naming": 5, "naming-items": 0}, "from 1 to 1,000"),
        ({"patients": "lost"}, "it is gone"),
    ],
)
def test_a_mistake_gets_a_message(typed, message, scores, words):
    assert words in message(typed(scores))


def test_with_no_scores_the_page_asks_for_one(typed):
    assert "Type a score" in typed({}).text


def test_each_patient_of_a_file_is_shown(view, upload, found):
    key, fits = upload("fit", BATTERY.read_bytes(), "battery.csv"), semory.fit(BATTERY)
    for number, name in enumerate(fits.table["patient"], 1):
        page = view("fit", patients=key, patient=number)
        assert found(FINDINGS, page) == [" ".join(fits.findings(name))]
        observed = fits.counts.filter(row=number)["observed"]
        assert found(r"<b>(\d+)</b>", page) == [f"{each:g}" for each in observed]


@pytest.mark.parametrize(
    "table",
    [
        "patient,task,score\nA,naming,20\n",
        "patient,task,score,items\nA,juggling,20,64\n",
        "patient,correct,semantic,none\nA,0.5,0.3,0.2\n",
        "patient,correct,semantic,mixed\n<i id=x>,50,30,2\n",
    ],
)
def test_no_advice_on_a_file_names_an_option(client, view, table):
    response = client.post("/fit/upload?name=p.csv", data=table)
    said = view("fit", patients=response.json["key"]).text if response.is_json else response.text
    assert "p.csv" in said
    assert "--" not in said
    assert "<i id" not in said
