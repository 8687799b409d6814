import polars as pl
import pytest

from semory.studies.priming.experiment import priming_experiment
from semory.studies.priming.fan import fan_effect
from semory.studies.priming.runs import prime, prime_each

WORDS = "examples/words.csv"


def test_a_time_course_draws_the_highest_nodes():
    result = prime(WORDS, {"doctor": 100}, 3)
    (axes,) = result.plot(top=2).axes
    assert [label.get_text() for label in axes.get_legend().texts] == ["doctor", "nurse"]
    assert list(axes.lines[1].get_ydata()) == list(result.table.filter(node="nurse")["activation"])


def test_last_steps_are_bars_with_a_panel_for_each_prime():
    panels = prime_each(WORDS, ["cat", "bread"], 1, last=True).plot(top=2).axes
    assert [axes.get_title() for axes in panels] == ["prime: cat", "prime: bread"]
    assert [bar.get_width() for bar in panels[1].patches] == [50, 37.5]


def test_an_experiment_draws_its_intervals():
    items = pl.read_csv("examples/priming_items.csv").with_row_index("rt", 500)
    result = priming_experiment(WORDS, items)
    _, activation, times = result.plot().axes
    drawn = activation.collections[0].get_segments()[0][:, 1]
    assert tuple(drawn) == pytest.approx(result.effects.select("low", "high").row(0))
    assert len(times.get_xticks()) == 2


def test_the_fan_figure_has_targets_and_foils():
    (axes,) = fan_effect().plot().axes
    assert [len(points.get_offsets()) for points in axes.collections] == [9, 9]
