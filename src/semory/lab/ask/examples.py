"""Facts to ask about, with questions to start from."""

import functools

import semory
from semory.lab.ask.facts import Facts, Question

# Model-labelled.
_STORY = """
dog(rex), blue(rex), dog(fido), loves(tony, maria), loves(maria, rex)
gave(mary, book, john, time=monday), gave(mary, rex, maria, time=friday)
capital_of(lisbon, portugal), thinks(bob, capital_of(porto, portugal))
"""
_BIRDS = """
kind_of(bird, animal), kind_of(fish, animal), kind_of(canary, bird), kind_of(penguin, bird)
kind_of(shark, fish), can(animal, breathe), can(bird, fly), can(fish, swim), can(canary, sing)
can(penguin, swim), never(penguin, fly)
can(?x, ?y) if kind_of+(?x, ?z), can(?z, ?y), not never(?x, ?y)
"""
_FORGOTTEN = 0.15


@functools.cache
def examples() -> dict[str, Facts]:
    """The paper's two examples, and some that are model-labelled."""
    return {
        "people": Facts(
            "People and places",
            semory.people_network(),
            (
                Question("Who is in the park and the bank?", "in(?x, park), in(?x, bank)"),
                Question("In the park, but not the bank?", "in(?x, park), not in(?x, bank)"),
                Question("Is the lawyer in the park?", "in(lawyer, park)"),
            ),
        ),
        "snakes": Facts(
            "Snakes",
            semory.snake_network(),
            (
                Question(
                    "Is the water moccasin venomous?",
                    "pupil_shape(?v, elliptical), head_shape(?v, triangular), color(?v, dark), "
                    "venom_type(?v, ?z)",
                    "z",
                ),
                Question("Which have round pupils?", "pupil_shape(?snake, round)"),
            ),
        ),
        "concepts": Facts(
            "The 28 pictured concepts",
            semory.bundled_facts(),
            (
                Question(
                    "What is wooden, with legs and strings?",
                    "made_of(?x, wood), has(?x, legs), has(?x, strings)",
                ),
                Question("What is like a deer?", "has(deer, ?part), has(?x, ?part)", "x"),
                Question("Which animals lack legs?", "is_a(?x, animal), not has(?x, legs)"),
            ),
        ),
        "learned": Facts(
            "The concepts, with gaps to infer",
            semory.learn(semory.bundled_facts().lesion(_FORGOTTEN, seed=1)),
            (
                Question("What can breathe?", "can(?x, breathe)"),
                Question("What has a mouse got?", "has(mouse, ?x)"),
            ),
        ),
        "story": Facts(
            "Gifts and beliefs",
            semory.read_facts(_STORY),
            (
                Question("Who was given a dog?", "gave(mary, ?what, ?who), dog(?what)", "who"),
                Question("What is Portugal's capital?", "capital_of(?c, portugal)"),
                Question("What does Bob think it is?", "thinks(bob, capital_of(?c, portugal))"),
            ),
        ),
        "birds": Facts(
            "Birds and fish, with a rule",
            semory.read_facts(_BIRDS),
            (
                Question("What can a canary do?", "can(canary, ?x)"),
                Question("Can a penguin fly?", "can(penguin, fly)"),
                Question("Which are animals?", "kind_of+(?x, animal)"),
            ),
        ),
    }
