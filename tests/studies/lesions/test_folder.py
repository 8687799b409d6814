import pytest

from semory import InputError, lesion_study

SMALL = {"sites": "memory", "severities": [0.3], "networks": 1, "repeats": 2, "tasks": "naming"}


def test_a_second_study_is_refused_while_the_first_writes(tmp_path):
    refusals = []

    def second(done, total):
        with pytest.raises(InputError, match="Another run is writing") as refusal:
            lesion_study(**SMALL, seed=1, out=tmp_path, overwrite=True)
        refusals.append(refusal)

    first = lesion_study(**SMALL, out=tmp_path, progress=second)
    assert refusals
    assert lesion_study(tmp_path / "study.toml", out=tmp_path).table.equals(first.table)


@pytest.mark.parametrize("edit", ["repeats = 7", "repeats = oops"])
def test_an_edited_study_file_is_replaced_only_on_request(tmp_path, edit):
    lesion_study(**SMALL, out=tmp_path)
    file = tmp_path / "study.toml"
    original = file.read_text()
    file.write_text(original.replace("repeats = 2", edit))
    with pytest.raises(InputError, match="has been edited"):
        lesion_study(**SMALL, out=tmp_path)
    assert edit in file.read_text()
    lesion_study(**SMALL, out=tmp_path, overwrite=True)
    assert file.read_text() == original
