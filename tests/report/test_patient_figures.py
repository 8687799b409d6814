import pytest

from semory.core.errors import InputError
from semory.report.style import svg
from semory.studies.patients.fitting import fit


@pytest.fixture(scope="module")
def result():
    kinds = {"correct": 83, "semantic": 19, "superordinate": 13, "unrelated": 1}
    return fit([{"patient": f"<P{number}>", **kinds, "none": number} for number in range(160)])


def test_a_chosen_patient_is_drawn_in_full(result):
    region, counts = result.plot("<P24>").axes
    assert [bar.get_height() for bar in counts.patches] == [83, 19, 13, 1, 24]
    assert region.lines[0].get_xdata()[0] == result.table["severity"][24]
    assert "&lt;P24&gt;: fits" in svg(region.figure)


def test_many_patients_are_drawn_as_intervals(result):
    figure = result.plot()
    assert sum(len(axes.lines) for axes in figure.axes) == 150
    assert figure.get_suptitle() == "The first 150 of 160 rows"


def test_an_unknown_patient_is_an_error(result):
    with pytest.raises(InputError, match="Did you mean"):
        result.plot("P24")
