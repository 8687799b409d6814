import pytest
from hypothesis import given
from hypothesis import strategies as st

import semory
from semory.multichannel.notation.parser import outline, parse_facts, parse_query, parse_statements
from semory.multichannel.notation.syntax import (
    OPERATORS,
    Fact,
    Rule,
    Variable,
    atom,
    compare,
    path,
    simple_parts,
)

AWKWARD = [
    "not",
    "OR",
    ".",
    "a.",
    "?x",
    "#1",
    "a#b",
    "007",
    'say "hi"',
    "a\\b",
    "f(x)",
    "“a”",
    "a=b",
    "a+",
    "*",
    "<",
    "<a>",
    ">5",
    "a!",
    "a<?b",
    "if",
]
letters = st.characters(exclude_categories=["Cs", "M"], exclude_characters="\0")
names = st.sampled_from(AWKWARD) | st.text(letters, min_size=1, max_size=6)
X = st.just(Variable("x"))
atoms = st.one_of(
    st.builds(atom, names | X, names | X, names),
    st.builds(path, names, names | X, names, st.sampled_from("+*")),
    st.builds(compare, X, st.sampled_from(OPERATORS), names),
)
formulas = st.recursive(
    atoms,
    lambda inner: st.one_of(
        inner.map(lambda a: ~a),
        st.tuples(inner, inner).map(lambda pair: pair[0] & pair[1]),
        st.tuples(inner, inner).map(lambda pair: pair[0] | pair[1]),
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def network():
    return semory.Network.from_facts(
        'treats(doctor, Flu) "part of"(Bronx, "New York") dog(rex) met(a, b, place=café)'
    )


@given(formulas)
def test_formulas_survive_being_written_and_read(formula):
    assert parse_query(str(formula)) == formula
    rule = Rule(atom("head", Variable("x")), formula)
    assert parse_statements(f"{rule}\n{rule}") == ([], [rule, rule])


@given(formulas)
def test_an_outline_has_one_place_for_each_name(formula):
    parts = [part for part, _ in simple_parts(formula)]
    terms = [t for part in parts for t in (getattr(part, "relation", None), *part.arguments)]
    assert len(outline(str(formula))[1]) == sum(isinstance(term, str) for term in terms)


@given(st.sampled_from(AWKWARD), st.sampled_from(AWKWARD))
def test_any_name_can_be_asked_about(relation, name):
    network = semory.Network.from_facts([atom(relation, name, "yes")])
    assert network.ask(atom(relation, name, Variable("x"))).table["answer"].to_list() == ["yes"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a(x) AND b(x) Or c(x)", "(a(x), b(x)) or c(x)"),
        ("a(x), b(x) or c(x)", "a(x), (b(x) or c(x))"),
        ("NOT(a(x)).", "not a(x)"),
        ("  a ( “New York” )  # a comment", 'a("New York")'),
        ("a(not, or)", 'a("not", "or")'),
    ],
)
def test_spellings_agree(typed, meant):
    assert parse_query(typed) == parse_query(meant)


@pytest.mark.parametrize(
    "query",
    [
        "TREATS(Doctor, flu)",
        '"Part of"(bronx, “new york”)',
        "Dog(REX).",
        "met(a, b, place=cafe\u0301)",
    ],
)
def test_names_match_in_any_case_or_accent_form(network, query):
    assert network.ask(query).table["answer"].to_list() == ["yes"]


@pytest.mark.filterwarnings("ignore::semory.Notice")
def test_a_name_that_fits_two_is_ambiguous():
    network = semory.Network.from_facts("is(Turkey, country) is(turkey, bird)")
    assert network.ask("is(turkey, ?x)").table["answer"].to_list() == ["bird"]
    with pytest.raises(semory.QueryError, match="'Turkey', 'turkey'"):
        network.ask("is(TURKEY, ?x)")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("treats(docter, ?x)", "Unknown name 'docter'. Did you mean 'doctor'"),
        ("treets(doctor, ?x)", "Unknown relation 'treets'. Did you mean 'treats'"),
        ("treats(?x)", "takes 2 arguments, not 1"),
        ("met(a, ?x, plase=b)", "no role 'plase'. Did you mean 'place'"),
        ("treats(doctor, ?x", r"column 18\):\n  treats\(doctor, \?x\n {19}\^"),
        ("treats(?x, New York)", "double quotes"),
        ('treats(?x, "Flu)', "never closed"),
        ("treats(?x, ?y)", "Say which to find"),
        ("not dog(?x)", "only under a 'not'"),
        ("dog(?x) or dog(rex)", "every alternative"),
        ("dog(?x), dog(?_y) or dog(rex), not dog(?_y)", "only some alternatives"),
        ("\udc80q(?y, b)", "Expected a condition"),
        ('dog("\0")', "never closed"),
        ('dog("' + '\\"' * 45_000, "never closed"),
        ("", "Expected a condition"),
        ("(" * 500, "Nesting"),
        ("dog(" * 500, "Nesting"),
        ("dog(rex)," * 60 + "dog(rex)", "50 conditions"),
        ("dog(rex) or " * 5000 + "dog(rex)", "100 links"),
        ("x" * 200_000, "100,000 characters"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_mistakes_are_named(network, query, message):
    with pytest.raises(semory.InputError, match=message):
        network.ask(query)


def test_a_batch_names_its_first_faulty_query(network):
    with pytest.raises(semory.QueryError, match="Query 3: Unknown name 'fido'"):
        network.ask_many(["dog(rex)", "dog(?x)", "dog(fido)", "dog(rex)", "dog("])


def test_facts_in_text():
    text = "# pets\r\ndog(rex).\r\nlikes(rex, bones) = 0.5.\nage(rex, 3.5), cat(tom) = 2\n"
    assert parse_facts(text) == [
        Fact(atom("dog", "rex")),
        Fact(atom("likes", "rex", "bones"), 0.5),
        Fact(atom("age", "rex", "3.5")),
        Fact(atom("cat", "tom"), 2),
    ]


@pytest.mark.parametrize(
    "line", ["dog(?x)", "dog(rex) = -1", "dog(rex) = nan", "dog rex", "dog()", "dog(\udc80)"]
)
def test_a_bad_fact_names_its_line(line):
    with pytest.raises(semory.QueryError, match=r"pets\.txt line 2"):
        parse_facts(f"cat(tom)\n{line}\n", "pets.txt")
