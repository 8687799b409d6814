import numpy as np
import polars as pl
import pytest
from scipy import stats

from semory.core.errors import InputError, Notice
from semory.files.graphs.links import read_links
from semory.studies.priming.experiment import priming_experiment
from semory.studies.priming.fan import fan_effect
from semory.studies.priming.response_times import fit_response_times
from semory.studies.priming.runs import prime


@pytest.fixture(scope="module")
def words():
    return read_links("examples/words.csv")


@pytest.fixture
def items():
    return pl.read_csv("examples/priming_items.csv")


def sides(result):
    return (result.table.filter(condition=name)["activation"] for name in ("related", "unrelated"))


def test_each_item_is_its_targets_activation(words, items):
    result = priming_experiment(words, items, 4, decay=0.1)
    assert result.table.drop("activation").equals(items)
    for start, target, _, level in result.table.iter_rows():
        assert prime(words, {start: 100}, 4, decay=0.1, nodes=target).table.item(3, 2) == level


def test_shared_targets_are_paired(words, items):
    result = priming_experiment(words, items)
    effect = result.effects.row(0, named=True)
    assert (effect["baseline"], effect["targets"], effect["paired"]) == ("unrelated", 6, True)
    expected = stats.ttest_rel(*sides(result)).confidence_interval()
    assert (effect["low"], effect["high"]) == pytest.approx(expected)
    turned = priming_experiment(words, items, baseline="Related").effects
    assert turned["effect"][0] == -effect["effect"] < 0


def test_different_targets_get_welchs_interval(words, items):
    result = priming_experiment(words, items[[0, 2, 4, 7, 9, 11]])
    expected = stats.ttest_ind(*sides(result), equal_var=False).confidence_interval()
    assert result.effects.select("low", "high").row(0) == pytest.approx(expected)
    assert not result.effects["paired"][0]


def test_one_target_gives_no_interval_and_one_condition_no_effect(words, items):
    assert priming_experiment(words, items[:2]).effects.select("low", "high").row(0) == (None, None)
    assert priming_experiment(words, items.drop("condition")).effects.is_empty()


def test_conditions_may_stand_side_by_side_in_any_letter_case(words, items):
    wide = items.pivot("condition", index="target").select(pl.all().str.to_uppercase())
    wide.columns = ["Target", "related prime", "Prime_unrelated"]
    assert priming_experiment(words, wide).effects.equals(priming_experiment(words, items).effects)


def test_an_unknown_word_keeps_its_row(words, items):
    items[0, "prime"] = "surgeon"
    with pytest.warns(Notice) as notices:
        result = priming_experiment(words, items)
    assert "1 of 12 items" in str(notices[0].message)
    assert "'surgeon'" in str(notices[0].message)
    assert result.table["activation"].is_null().to_list() == [True] + [False] * 11
    assert result.effects["targets"][0] == 5
    with pytest.raises(InputError, match="No item"):
        priming_experiment(words, items[:1])


def test_a_word_that_could_be_two_is_refused():
    with pytest.warns(Notice, match="letter case"):
        network = read_links([("Turkey", "ankara"), ("turkey", "bird")])
    with pytest.raises(InputError, match="could be any"):
        priming_experiment(network, {"prime": ["TURKEY"], "target": ["bird"]})


def test_response_times_are_fitted(words, items):
    activation = priming_experiment(words, items).table["activation"]
    timed = items.with_columns(RT=500 + 90 / (2 + activation))
    timed[3, "RT"] = None
    with pytest.warns(Notice, match="only one condition"):
        result = priming_experiment(words, timed, resting=2)
    assert (result.fit.a, result.fit.b, result.fit.r) == pytest.approx((500, 90, 1))
    assert result.table["predicted"][3] == pytest.approx(500 + 90 / (2 + activation[3]))
    assert result.effects["measure"].to_list() == ["activation", "rt", "predicted"]


def test_a_full_lesion_leaves_no_effect(words, items):
    with pytest.warns(Notice, match="not fitted"):
        result = priming_experiment(words, items.with_row_index("rt", 1), lesion=1)
    assert result.fit is None
    assert result.effects.select("effect", "low", "high").row(0) == (0, 0, 0)


def test_channels_add_up():
    items = {"prime": ["cat", "cat"], "target": ["pet", "hat"], "condition": ["kin", "rhyme"]}
    channels = {"meaning": ["is_a"], "sound": ["rhymes"]}
    with pytest.warns(Notice, match="Took 'rhyme' for the baseline"):
        table = priming_experiment("examples/typed_words.csv", items, 1, relations=channels).table
    assert table.select("^activation.*$").rows() == [(50, 50, 0), (50, 0, 50)]


def test_the_fit_is_least_squares():
    rng = np.random.default_rng(0)
    activation, times = rng.random(30) + 0.1, rng.normal(600, 50, 30)
    fit, line = fit_response_times(activation, times), stats.linregress(1 / activation, times)
    assert (fit.a, fit.b, fit.r) == pytest.approx((line.intercept, line.slope, line.rvalue))
    assert fit.rmse == pytest.approx(np.std(times - fit.predict(activation)))
    with pytest.raises(InputError, match="resting"):
        fit_response_times([0, 1, 2], [3, 2, 1])


def test_the_fan_effect_fits_andersons_means():
    fit = fan_effect()
    assert fit.table.height == 18
    assert fit.r >= 0.89
    for probe in fit.table.partition_by("probe"):
        by_fan = probe.sort(pl.col("person_fan") + pl.col("place_fan"))["predicted"]
        assert by_fan[0] == by_fan.min() < by_fan[-1] == by_fan.max()
