"""Facts to ask about, with questions to start from."""

import functools
from typing import NamedTuple

import semory

MOST_LISTED = 500

# Model-labelled.
_STORY = """
dog(rex), blue(rex), dog(fido), loves(tony, maria), loves(maria, rex)
gave(mary, book, john, time=monday), gave(mary, rex, maria, time=friday)
capital_of(lisbon, portugal), thinks(bob, capital_of(porto, portugal))
"""


class Question(NamedTuple):
    words: str
    query: str
    find: str = ""


class Facts(NamedTuple):
    """A network as the page offers it."""

    title: str
    network: semory.Network
    listed: list[semory.Fact]
    """All the facts of a small network, and none of a large one."""
    questions: tuple[Question, ...]
    notices: tuple[str, ...] = ()


def offered(title: str, network: semory.Network, *questions: Question) -> Facts:
    """A network with its questions. With none given, its first fact makes one."""
    listed = sorted(network.facts(), key=str) if len(network) <= MOST_LISTED else []
    if listed and not questions:
        first = listed[0].atom
        query = str(semory.atom(first.relation, *first.arguments[:-1], semory.Variable("x")))
        questions = (Question(query, query),)
    return Facts(title, network, listed, questions)


@functools.cache
def examples() -> dict[str, Facts]:
    """The paper's two examples, and two that are model-labelled."""
    return {
        "people": offered(
            "People and places",
            semory.people_network(),
            Question("Who is in the park and the bank?", "in(?x, park), in(?x, bank)"),
            Question("In the park, but not the bank?", "in(?x, park), not in(?x, bank)"),
            Question("Is the lawyer in the park?", "in(lawyer, park)"),
        ),
        "snakes": offered(
            "Snakes",
            semory.snake_network(),
            Question(
                "Is the water moccasin venomous?",
                "pupil_shape(?v, elliptical), head_shape(?v, triangular), color(?v, dark), "
                "venom_type(?v, ?z)",
                "z",
            ),
            Question("Which have round pupils?", "pupil_shape(?snake, round)"),
        ),
        "concepts": offered(
            "The 28 pictured concepts",
            semory.bundled_facts(),
            Question(
                "What is wooden, with legs and strings?",
                "made_of(?x, wood), has(?x, legs), has(?x, strings)",
            ),
            Question("What is like a deer?", "has(deer, ?part), has(?x, ?part)", "x"),
            Question("Which animals lack legs?", "is_a(?x, animal), not has(?x, legs)"),
        ),
        "story": offered(
            "Gifts and beliefs",
            semory.read_facts(_STORY),
            Question("Who was given a dog?", "gave(mary, ?what, ?who), dog(?what)", "who"),
            Question("What is Portugal's capital?", "capital_of(?c, portugal)"),
            Question("What does Bob think it is?", "thinks(bob, capital_of(?c, portugal))"),
        ),
    }
