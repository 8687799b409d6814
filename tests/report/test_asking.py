import pytest

import semory
from semory.report.style import svg
from semory.studies.replication import examples


def test_the_subgraph_shows_answers_and_their_facts():
    picture = svg(examples.snake_network().ask(examples.MOCCASIN, "z").plot())
    assert all(f">{word}<" in picture for word in ("venomous", "copperhead", "head_shape", "dark"))


def test_activation_is_drawn_by_cycle():
    panel = examples.snake_network().ask(examples.MOCCASIN, "z").activation().plot().axes[1]
    assert panel.get_title() == "Channel ?z"
    assert panel.lines[0].get_ydata()[[0, 2, 10]] == pytest.approx([0, 2 / 9, 0.39306], abs=1e-5)


def test_names_stay_text_in_figures_and_notebooks():
    answers = semory.Network.from_facts([("a", "p", "<b>$x^$"), ("a", "p", "_under")]).ask(
        "p(a, ?x)"
    )
    for page in (svg(answers.plot()), svg(answers.activation().plot()), answers._repr_html_()):
        assert "&lt;b&gt;$x^$" in page
        assert "_under" in page


def test_no_answers_is_still_a_figure():
    answers = semory.Network.from_facts("p(a, b)").ask("p(b, ?x)")
    assert "No answers" in svg(answers.plot())
