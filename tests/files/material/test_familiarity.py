import numpy as np
import polars as pl
import pytest

import semory
from semory import InputError, Notice, Source
from semory.files.patients import read_patients
from semory.tables.roles import sharing

NORMS = """concept,category,Known,feature,Feature Type
dog,mammal,5,barks,other perceptual
dog,mammal,5,has fur,visual perceptual
bat,mammal,2,has fur,visual perceptual
bat,mammal,2,flies,
owl,bird,3,flies,visual perceptual
owl,bird,3,hunts mice,function
"""


@pytest.fixture
def write(tmp_path):
    def written(text, name="norms.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


def test_a_column_a_file_and_several_files_agree(write):
    norms = write(NORMS.replace("Known", "Familiarity"))
    table = write("Word;Fam\nOWL;3,0\nbat;2\ndog;5\nyak;1\n", "rated.csv")
    parts = [
        write("exemplar,rater 1,rater 2,mean\ndog,4,6,5\nbat,2,2,2\n", "mammal.csv"),
        write("exemplar,rater 1,rater 2,mean\nowl,3,3,3\n", "bird.csv"),
    ]
    for given in (None, table, str(table), parts):
        assert Source(norms=norms, familiarity=given).read("clinical").familiarity.tolist() == [
            2,
            5,
            3,
        ]
    assert Source(norms=write(NORMS), familiarity="known").read(
        "clinical"
    ).familiarity.tolist() == [2, 5, 3]


def test_missing_ratings_are_mentioned_or_refused(write):
    norms = write(NORMS.replace("Known", "Familiarity"))
    with pytest.warns(Notice, match="No familiarity is given for 'owl'"):
        model = semory.train(
            norms=norms,
            preset="clinical",
            familiarity=write("concept,rating\nbat,900\ndog,7\nowl,NA", "r.csv"),
        )
    assert model.semantics.standing.tolist() == [1, -1, 0]
    with pytest.raises(InputError, match="Most concepts have no familiarity"):
        Source(norms=norms, familiarity=write("concept,rating\nbat,1\nyak,2", "r.csv")).read(
            "clinical"
        )
    with pytest.raises(InputError, match="fame"):
        Source(norms=norms, familiarity="fame").read()


def test_the_papers_preset_only_labels_by_familiarity(write):
    with pytest.warns(Notice, match="only labels"):
        rated = semory.train(norms=write(NORMS), familiarity="Known")
    worded = NORMS.replace("Known", "Familiarity").translate({ord(n): "high" for n in "235"})
    plain = semory.train(norms=write(worded))
    assert plain.semantics.familiarity is None
    assert np.array_equal(rated.weights("memory"), plain.weights("memory"))


def test_types_are_found_by_their_words(write):
    semantics = semory.train(norms=write(NORMS), familiarity="Known", preset="clinical").semantics

    def features(kind):
        return set(np.array(semantics.attributes)[semantics.units_of(kind)])

    assert features("visual") == {"has fur", "flies"}
    assert features("perceptual") == {"has fur", "flies", "barks"}
    assert features("functional") == {"hunts mice"}


@pytest.mark.parametrize("form", ["column", "file", "frame"])
def test_a_study_file_keeps_familiarity(write, tmp_path, form):
    norms, rated = write(NORMS), write("concept,rating\nbat,2\ndog,5\nowl,3", "r.csv")
    rated = pl.read_csv(rated) if form == "frame" else rated
    given = (
        {"familiarity": "Known"}
        if form == "column"
        else {"familiarity": rated, "columns": {"Known": "ignore"}}
    )
    design = {"sites": "memory", "severities": [0.3], "networks": 1, "tasks": "naming"}
    first = semory.lesion_study(
        norms=norms, preset="clinical", out=tmp_path / "out", **given, **design
    )
    assert set(first.trials["familiarity"]) == {2, 3, 5}
    assert semory.lesion_study(tmp_path / "out" / "study.toml").trials.equals(first.trials)


def test_the_bundled_norms_have_a_column_too():
    named, usual = (Source(familiarity=each).read("clinical") for each in ("Familiarity", None))
    assert named.fingerprint() == usual.fingerprint()
    with pytest.raises(InputError, match="column 'fame'"):
        Source(familiarity="fame").read("clinical")


def test_a_column_of_ratings_goes_with_roles_for_other_tables(write):
    with sharing({"Test 3": "matching"}) as roles:
        source = Source(norms=write(NORMS), familiarity="Known", columns=roles)
        assert source.read("clinical").familiarity.tolist() == [2, 5, 3]
        with pytest.raises(InputError, match="fame"), pytest.warns(Notice, match="Known"):
            Source(norms=write(NORMS), familiarity="fame", columns=roles).read("clinical")
        read_patients(write("patient,Test 3\nA,5/8", "p.csv"), None, columns=roles)
