import pytest

from semory.core.errors import InputError, Notice
from semory.report.style import svg
from semory.studies.patients.fitting import fit


def naming(name, score, test=None):
    return {"patient": name, "test": test, "task": "naming", "score": score, "items": 160}


@pytest.fixture(scope="module")
def result():
    return fit([naming(f"<P{number}>", number) for number in range(160)])


def test_a_chosen_patient_is_drawn_in_full(result):
    scores, region = result.plot("<P24>").axes
    assert [line.get_xdata()[0] for line in scores.lines if line.get_marker() == "o"] == [24 / 160]
    assert region.lines[0].get_xdata()[0] == result.table["severity"][24]
    assert "&lt;P24&gt;: one site" in svg(region.figure)


def test_many_patients_are_drawn_as_intervals(result):
    figure = result.plot()
    assert sum(len(axes.lines) + len(axes.texts) for axes in figure.axes) == 150
    assert figure.get_suptitle() == "The first 150 of 160 rows"


def test_an_unknown_patient_or_course_is_an_error(result):
    with pytest.raises(InputError, match="Did you mean"):
        result.plot("P24")
    with pytest.raises(InputError, match="one test"):
        result.plot_course("<P24>")


def test_a_report_has_words_first_and_keeps_names_as_text(tmp_path):
    name = "../<b>$x$"
    result = fit([naming(name, 120, "<i>"), naming(name, 20, "later")])
    index = result.report(tmp_path).read_text(encoding="utf-8")
    figures = {f"1--b-x-{kind}.{end}" for kind in ("fit", "course") for end in ("svg", "png")}
    assert {path.name for path in (tmp_path / "patients").iterdir()} == {"1--b-x.html", *figures}
    assert 'href="patients/1--b-x.html"' in index
    page = (tmp_path / "patients" / "1--b-x.html").read_text(encoding="utf-8")
    assert page.index("picture naming (120 of 160)") < page.index("<svg") < page.index("<table")
    assert "not a diagnosis" in page
    assert "<b>$x$" not in page + index
    assert "<i>" not in page + index
    with pytest.raises(InputError, match="from other work"):
        fit([naming("A", 9)]).report(tmp_path)


def test_rival_pairs_are_drawn():
    scores = {"naming": "20/64", "matching": "30/64", "association-pictures": "48/52"}
    with pytest.warns(Notice, match="choices"):
        result = fit([{"patient": "A", **scores, "association-words": "30/52"}], choices=10)
    reached = result.region.drop_nulls("second_low").sort("probability", descending=True)["site"]
    drawn = {
        label.get_text().replace("\n+ ", "+") for label in result.plot().axes[1].get_yticklabels()
    }
    assert len(reached) > 1
    assert set(reached[:3]) <= drawn
