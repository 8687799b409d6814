import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from semory.core.errors import InputError, LimitError, Notice
from semory.core.kernels import Kernel
from semory.files.graphs.links import read_links
from semory.multichannel.network import Network
from semory.multichannel.spreading import workspace
from semory.multichannel.spreading.time_course import PrimeSettings, open_channels
from semory.multichannel.spreading.workspace import Workspace, workspace_of
from semory.multichannel.store.fact_set import FactSet
from semory.studies.priming.runs import prime, prime_each
from tests.reference import spreadr

pytestmark = pytest.mark.filterwarnings("ignore:Some nodes link to themselves")

NODES = tuple("abcdefg")
DOCTOR = [("doctor", "nurse", 9), ("doctor", "hospital", 1)]
TYPED = [("cat", "is_a", "pet"), ("cat", "rhymes", "hat"), ("hat", "rhymes", "bat")]

node, share = st.sampled_from(NODES), st.sampled_from([0, 0.25, 0.5, 0.9, 1])
fact_sets = st.one_of(
    st.dictionaries(st.tuples(node, st.sampled_from("pq"), node), weights, min_size=1, max_size=20)
    for weights in (st.just(1.0), st.floats(0.01, 50))
)
input_lists = st.lists(
    st.tuples(node, st.floats(0, 100), st.integers(0, 3)), min_size=1, max_size=4
)


def levels(result):
    return {row[:-1]: row[-1] for row in result.table.iter_rows()}


def network_of(facts):
    rows = [(*fact, weight) for fact, weight in facts.items()]
    links = pl.DataFrame(rows, ["subject", "relation", "object", "weight"], orient="row")
    return Network.from_facts(FactSet(links, nodes=NODES))


def random_network():
    rng = np.random.default_rng(2)
    return read_links(sparse.random_array((4_000, 4_000), density=0.0007, random_state=rng))


def sort_links(network, undirected=False):
    (channel,) = open_channels(network, PrimeSettings(undirected=undirected), 0).values()
    workspace_of(channel.graph).sort_links()


@given(
    fact_sets,
    input_lists,
    st.one_of(share, st.dictionaries(node, share)),
    share,
    st.sampled_from([0, 0.7071]),
    st.booleans(),
    st.sampled_from(["pushed", "swept", "interpreted"]),
)
def test_it_follows_the_plain_rule(facts, inputs, retention, decay, suppress, undirected, how):
    network, links = network_of(facts), dict(facts)
    for (near, relation, far), weight in facts.items() if undirected else ():
        links[far, relation, near] = max(weight, facts.get((far, relation, near), 0))
    own = retention if isinstance(retention, dict) else dict.fromkeys(NODES, retention)
    expected = spreadr.time_course(
        NODES,
        [(near, far, weight) for (near, _, far), weight in links.items()],
        inputs,
        5,
        dict.fromkeys(NODES, 0.5) | own,
        decay,
        suppress,
    )
    if how == "swept":
        sort_links(network, undirected)
    settings = {"retention": retention, "decay": decay, "suppress": suppress, "initial": True}
    start = [("node", "activation", "time"), *inputs]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "patience", 60.0 * (how == "interpreted"))
        for _ in range(2):  # The second run shows that the first left its memory clear.
            result = prime(network, start, 5, undirected=undirected, **settings)
            assert levels(result) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("settings", [{}, {"suppress": 1e-3, "decay": 0.1}, {"undirected": True}])
def test_pushing_sweeping_and_pulling_give_the_same_bits(settings, monkeypatch):
    monkeypatch.setattr(workspace, "_STEPS_BEFORE_SWEEPING", 1 << 60)
    network = random_network()
    start = {"node": ["1", "2", "77", "3000"], "activation": [100, 5, 1, 2], "time": [0, 4, 11, 12]}
    pushed = prime(network, start, 12, **settings)
    sort_links(network, settings.get("undirected", False))
    monkeypatch.setattr(workspace, "_STEPS_IN_A_CALL", 64)
    best = pushed.table.filter(time=12).sort("activation")["node"][-300::60].to_list()
    for chosen in (best, ["77"], best[:1]):
        pulled = levels(prime(network, start, 12, nodes=chosen, **settings))
        assert pulled == {key: level for key, level in levels(pushed).items() if key[0] in chosen}
        assert any(pulled.values())
    assert prime(network, start, 12, **settings).table.equals(pushed.table)


def test_chosen_nodes_cost_far_less(monkeypatch):
    network, steps = random_network(), []
    sort_links(network, undirected=True)

    def counting(space, job, *arguments):
        steps.append(job(space.by_node, space.by_kind, 1 << 40, *arguments))

    monkeypatch.setattr(Workspace, "advance", counting)
    for nodes in (None, ["9"]):
        prime(network, {"1": 1}, 6, undirected=True, nodes=nodes, last=True)
    assert steps[1] < steps[0] / 4


@pytest.mark.parametrize("options", [{}, {"suppress": 0.01, "nodes": ["7", "150", "3999"]}])
def test_each_prime_has_a_run_of_its_own_on_any_threads(options):
    network, primes = random_network(), [str(number) for number in range(203, 0, -1)]
    options = {"undirected": True, "retention": {"7": 0.1}, "decay": 0.1, "steps": 8, **options}
    one, two = (prime_each(network, primes, workers=count, **options).table for count in (1, 2))
    assert one.equals(two)
    assert one["prime"].unique(maintain_order=True).to_list() == primes
    for word in ("203", "150", "7", "1"):
        alone = prime(network, {word: 100}, **options).table
        assert one.filter(prime=word).drop("prime").equals(alone)


def test_lanes_are_the_same_interpreted(monkeypatch):
    network = read_links("examples/words.csv")
    compiled = prime_each(network, network.nodes.text, 3, suppress=2).table
    monkeypatch.setattr(Kernel, "patience", 60.0)
    assert prime_each(network, network.nodes.text, 3, suppress=2).table.equals(compiled)
    assert Kernel.patience < 60


def test_a_long_table_lists_every_node_at_every_time():
    ring = read_links(sparse.eye_array(5_000, k=1))
    table = prime_each(ring, ["10", "4000"], 2, retention=0).table
    assert table.height == 20_000
    assert table.filter(pl.col("activation") > 0).rows() == [
        ("10", "11", 1, 100), ("10", "12", 2, 100),
        ("4000", "4001", 1, 100), ("4000", "4002", 2, 100),
    ]  # fmt: skip


def test_the_order_of_rows_changes_nothing():
    links = [("a", "b", 0.1), ("a", "c", 0.7), ("c", "b", 0.3), ("b", "a", 1)]
    start = [{"node": "a", "activation": amount} for amount in (0.1, 0.2, 0.3)]
    assert prime(links, start).table.equals(prime(links[::-1], start[::-1]).table)


def test_relations_and_channels():
    def reached(**settings):
        result = prime(TYPED, settings.pop("start", {"cat": 8}), 2, last=True, **settings)
        return {key[:-1]: level for key, level in levels(result).items() if level}

    assert reached(relations="is_a") == {("cat",): 2, ("pet",): 6}
    channels = {"meaning": ["is_a"], "sound": ["rhymes"]}
    assert reached(relations=channels) == {
        ("meaning", "cat"): 2, ("meaning", "pet"): 6,
        ("sound", "cat"): 2, ("sound", "hat"): 4, ("sound", "bat"): 2,
    }  # fmt: skip
    start = [{"node": "hat", "activation": 8, "channel": "sound"}]
    assert reached(relations=channels, start=start) == {("sound", "hat"): 2, ("sound", "bat"): 6}
    with pytest.raises(InputError, match="Did you mean 'rhymes'"):
        reached(relations=["rymes"])
    with pytest.raises(InputError, match="no channel 'sound'"):
        reached(start=start)


def test_activation_passes_through_a_proposition():
    result = prime(Network.from_facts("gave(mary, book, john)"), {"mary": 9}, 2, retention=0)
    assert levels(result)["gave(mary, book, john)", 1] == 9
    assert levels(result)["john", 2] == 3


def test_a_lesion_cuts_undirected_links_whole():
    pairs = [(f"a{number}", f"b{number}") for number in range(400)]
    network = read_links(pairs + [pair[::-1] for pair in pairs])

    def kept(side, seed=1):
        start = {pair[side]: 1 for pair in pairs}
        result = prime(network, start, 1, undirected=True, lesion=0.3, seed=seed, nodes=start)
        return (result.table["activation"] < 1).to_list()

    assert kept(0) == kept(1) != kept(0, seed=2)
    assert np.mean(kept(0)) == pytest.approx(0.7, abs=0.07)
    assert len(network) == 800


def test_it_stops_below_a_level_once_no_input_is_due():
    def end(start, steps=50):
        result = prime([("a", "b")], start, steps, retention=1, decay=0.5, stop_below=1, last=True)
        return result.table.row(0)

    assert end({"a": 10}) == ("a", 4, 0.625)
    assert end({"a": 10}, steps=2) == ("a", 2, 2.5)
    assert end({"node": ["a"], "activation": [2], "time": [20]}) == ("a", 22, 0.5)


def test_retention_comes_from_a_table(tmp_path):
    path = tmp_path / "retention.csv"
    path.write_text("Node;Retention\nDoctor;0,9\n")
    assert levels(prime(DOCTOR, {"doctor": 100}, 1, retention=path))["doctor", 1] == 90
    path.write_text("node,retention\ndoctor,0.9\ndoctor,0.1\n")
    with pytest.raises(InputError, match="line 3"):
        prime(DOCTOR, {"doctor": 100}, retention=path)


def test_pandas_series_serve_as_mappings():
    result = prime(DOCTOR, pd.Series({"doctor": 100}), 1, retention=pd.Series({"doctor": 0.9}))
    assert levels(result)["doctor", 1] == 90


def test_a_late_input_is_noticed():
    with pytest.warns(Notice, match="after the last step"):
        result = prime(DOCTOR, {"node": ["doctor"], "activation": [1], "time": [11]})
    assert result.table["activation"].max() == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": {"docter": 1}}, "Did you mean 'doctor'"),
        ({"start": {"doctor": -1}}, "from 0 up"),
        ({"start": {"doctor": float("nan")}}, "from 0 up"),
        ({"start": {}}, "at least one"),
        ({"start": [{"node": "doctor", "activaton": 1, "degree": 2}]}, "Did you mean 'activaton'"),
        ({"retention": 50}, "write 0.5"),
        ({"retention": [0.5, 0.5, 0.5]}, "proportion"),
        ({"retention": {"nurse": 2}}, "'nurse'"),
        ({"decay": -0.1}, "proportion"),
        ({"lesion": 30}, "write 0.3"),
        ({"steps": 0}, "from 1 up"),
        ({"steps": 10**9}, "at most"),
        ({"nodes": []}, "at least one"),
        ({"relations": []}, "at least one"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        prime(DOCTOR, **{"start": {"doctor": 1}, **arguments})


def test_a_vast_result_is_refused():
    with pytest.raises(LimitError, match="--last"):
        prime(random_network(), {"1": 1}, 100_000)
