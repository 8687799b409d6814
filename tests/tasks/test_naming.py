import numpy as np
import pytest

from semory.core.errors import InputError, QueryError
from semory.files.material.training import train
from semory.files.pictures.folders import bundled_pictures
from semory.files.pictures.grids import read_picture
from semory.tasks.knowledge import ask, bundled_facts, sources
from semory.tasks.naming import name
from semory.tasks.observation import observe

DEER = bundled_pictures()["animals/deer/noto_deer.png"]


@pytest.fixture(scope="module")
def model():
    return train(held_out=False)


def known(seen, facts=None):
    return set(seen.knowledge(facts).table.filter(known=True).select("relation", "answer").rows())


def test_a_picture_in_any_form(model):
    grid = read_picture(DEER)
    table = name(model, [DEER, DEER.read_bytes(), grid[:, ::-1], "Deer", "frog"], "deer").table
    assert table.columns == ["picture", "response", "level", "kind"]
    assert table["kind"].to_list() == ["correct"] * 4 + ["semantic"]
    assert set(name(model).table["kind"]) == {"correct"}
    with pytest.raises(InputError, match="mean 'deer'"):
        name(model, "dear")


def test_vectors_in_any_form():
    table = {"concept": list("abc"), "category": list("xxy"), "p": [1, 5, 9], "q": [7, 2, 6]}
    model = train(vectors=table)
    assert name(model, [[9, 6], [1, 7]]).table["response"].to_list() == ["c", "a"]
    assert observe(model, np.array([5, 2])).response == "b"
    assert name(model, {"q": [7], "p": [1]}).table["response"].to_list() == ["a"]
    with pytest.raises(InputError, match="2 values"):
        name(model, [1, 2, 3])


def test_watching_changes_nothing(model):
    for seed in range(8):
        hurt = model.lesion("memory", 0.55, seed=seed)
        seen = observe(hurt, DEER, seed)
        assert seen.response == name(hurt, DEER, seed=seed).table["response"][0]
        course = seen.table.filter(name="deer")["overlap"].to_numpy()
        assert course == pytest.approx((seen.states * model.semantics.patterns[1]).mean(axis=1))
    assert seen.activity.shape == (10, 10)


def test_intact_each_concept_knows_just_its_own_facts(model):
    network = bundled_facts()
    for concept in model.concepts[::3]:
        own = {
            (relation, answer)
            for relation in ("is_a", "has", "can", "made_of", "used_for", "found_in")
            for answer in network.ask(f"{relation}({concept}, ?x)", rule="exact", top=0).table[
                "answer"
            ]
        }
        assert known(observe(model, concept)) == own


def test_damaged_it_says_animal_and_has_lost_the_antlers(model):
    assert ("has", "antlers") in known(observe(model, DEER))
    sights = [observe(model.lesion("hidden-semantic", 0.35, seed=seed), DEER) for seed in range(40)]
    vague = [known(seen) for seen in sights if seen.response == "animals"]
    assert vague
    assert all(("can", "breathe") in facts and ("has", "antlers") not in facts for facts in vague)
    assert not known(observe(model.lesion("memory", 1), DEER))


def test_knowledge_fades_with_the_state_and_not_by_its_kind(model):
    deer, animal = model.semantics.patterns[1], model.semantics.class_vectors[0]
    state, strengths = deer.copy(), []
    for unit in np.flatnonzero(deer != animal):
        state[unit] = animal[unit]
        answers = ask(sources(model, state), "has(?it, ?x)", bundled_facts(), None)
        strengths.append(answers.filter(answer="antlers")["strength"][0])
    assert (np.diff(strengths) < 0).all()
    assert strengths[-1] == pytest.approx(1 / 7, abs=0.01)


def test_queries_of_other_shapes_and_facts_of_ones_own(model):
    seen = observe(model, DEER)
    assert [seen.ask(f"has(?it, {part})").table["known"][0] for part in ("antlers", "fins")] == [
        1,
        0,
    ]
    facts = [("Deer", "eats", "grass"), ("Deer", "eats", "bark"), ("grass", "is", "green")]
    assert (
        seen.ask("eats(?it, ?x), is(?x, ?y)", facts).table.filter(known=True)["answer"][0]
        == "green"
    )
    assert seen.ask("eats(?it, ?x), is(?x, green)", facts).table["answer"].to_list() == ["grass"]
    with pytest.raises(QueryError, match=r"\?it"):
        seen.ask("has(?x, ?y)")
    assert set() < known(seen, bundled_facts().lesion(0.5)) < known(seen)
