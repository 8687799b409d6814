import json
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
ANIMALS = ("infer", EXAMPLES / "animals.csv", "--predict", "kind")


def test_one_case_under_the_papers_rule(run):
    given = ("--given", "pupils=elliptical", "head=triangular", "--given", "Color=dark")
    snakes = ("infer", EXAMPLES / "snake_cases.csv", "--predict", "venom", "--ignore", "species")
    code, out, err = run(*snakes, *given, "--rule", "spread", "--format", "csv")
    assert (code, err) == (0, "")
    assert out.startswith("case,rank,answer,score\n1,1,venomous,0.39306")


def test_a_file_of_cases_with_explanations_beside_json(run):
    new = ("--for", EXAMPLES / "new_animals.csv")
    code, out, err = run(*ANIMALS, *new, "--top", 1, "--explain", "--format", "json")
    assert (code, [row["answer"] for row in json.loads(out)]) == (0, ["mammal", "fish", "reptile"])
    assert "Case 3: reptile" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "--given COLUMN=VALUE"),
        (("--given", "fur"), "takes COLUMN=VALUE"),
        (("--given", "coat=fur", "coat=skin"), "two values"),
        (("--given", "cot=fur"), "Did you mean 'coat'"),
        (("--given", "coat=fur", "--top=-1"), "top must be"),
        (("--for", "absent.csv"), "Cannot read absent.csv"),
    ],
)
def test_a_mistake_exits_2(run, arguments, message):
    code, out, err = run(*ANIMALS, *arguments)
    assert (code, out) == (2, "")
    assert message in err
