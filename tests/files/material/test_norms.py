import numpy as np
import pytest

from semory.core.errors import InputError, Notice
from semory.files.material.norms import read_norms
from semory.files.material.source import Source
from semory.files.pictures.folders import BUNDLED
from semory.files.study_file import study_text
from semory.tables.roles import ColumnError

WIDE = "concept,category,barks,flies,fur\ndog,mammal,4,0,4\nbat,mammal,0,3,2\nowl,bird,0,4,1\n"
BARE = "concept,barks,flies,fur\ndog,4,0,4\nbat,0,3,2\nowl,0,4,1\n"
LONG = """concept,feature,category,frequency
owl,flies,bird,4
owl,fur,bird,1
dog,fur,mammal,4
Dog,barks,Mammal,4
bat,flies,mammal,3
bat,fur,mammal,2
"""


@pytest.fixture
def write(tmp_path):
    def file(text, name="norms.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return file


def check(material):
    assert material.hierarchy.concepts == ("bat", "dog", "owl")
    assert material.hierarchy.levels == (("mammal", "mammal", "bird"),)
    assert material.features.attributes == ("barks", "flies", "fur")
    assert material.features.has.tolist() == [[0, 1, 1], [1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        LONG,
        "My norms\n\n" + WIDE.replace(",", ";").replace("3", "2,5").replace("concept", "CONCEPT"),
        WIDE.replace("concept", '""').replace(",0", ","),
        "fur,category,flies,name,barks\n4,mammal,0,dog,4\n2,mammal,3,bat,0\n1,bird,4,owl,0\n",
    ],
)
def test_every_form_gives_the_same_norms(write, text):
    check(Source(norms=write(text), threshold=2).read())


def test_words_for_true_and_false_and_plain_lists(write):
    marks = WIDE.replace("4,0,4", "x,No,TRUE").replace("0,3,2", ",yes,1").replace("0,4,1", "-1,Y,n")
    check(Source(norms=write(marks)).read())
    pairs = [row.split(",")[:3] for row in LONG.splitlines() if not row.endswith("1")]
    check(Source(norms=pairs).read())


def test_a_column_of_remarks_is_passed_over(write):
    lines = zip(WIDE.splitlines(), ("Remarks", "checked", "", "see notes"), strict=True)
    with pytest.warns(Notice, match="did not use 'Remarks'"):
        check(Source(norms=write("\n".join(map(",".join, lines))), threshold=2).read())


def test_slips_of_case_and_full_stop_make_no_category(write):
    with pytest.warns(Notice, match=r"categories were taken for others.*'Mammal\.'"):
        check(Source(norms=write(WIDE.replace("bat,mammal", "bat,Mammal.")), threshold=2).read())
    headless = write("Dog.,mammal\nbat,mammal\nowl,bird\n", "kinds.csv")
    check(Source(norms=write(BARE), threshold=2, categories=headless).read())


def test_features_listed_in_one_cell_are_refused(write):
    with pytest.raises(InputError, match="several features in a cell"):
        Source(norms=write('concept,features\ndog,"barks, fur"\ncat,"purrs, fur"\n')).read()


def test_codes_for_no_are_not_features(write):
    with pytest.raises(InputError, match="every concept would have every feature"):
        Source(norms=write("concept,category,barks,purrs\ndog,a,1,2\ncat,a,2,1\n")).read()
    long = write("concept,category,feature,said\ndog,a,barks,1\ndog,a,purrs,-1\ncat,a,purrs,1\n")
    with pytest.warns(Notice, match="'said' as value"):
        assert Source(norms=long).read().features.has.tolist() == [[0, 1], [1, 0]]


def test_categories_from_other_files(write):
    table = write("concept,category\nOwl,bird\ndog,mammal\nbat,mammal\ncod,fish\n", "kinds.csv")
    check(Source(norms=write(BARE), threshold=2, categories=table).read())
    lists = [
        write("exemplar,mean\nowl,9\n", "bird_ratings.csv"),
        write("exemplar,mean\ndog,9\nbat,2\n", "mammal_ratings.csv"),
    ]
    check(Source(norms=write(BARE), threshold=2, categories=lists).read())
    lists.append(write("exemplar\nbat\n", "sport_ratings.csv"))
    with pytest.warns(Notice, match="bat: mammal"):
        check(Source(norms=write(BARE), threshold=2, categories=lists).read())
    with pytest.raises(InputError, match="No category is given for 'dog'"):
        Source(norms=write(BARE), categories=lists[::2]).read()
    with pytest.warns(Notice, match="no column 'category'"):
        assert Source(norms=write(BARE)).read().hierarchy.levels == (("all",) * 3,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.replace("3", "often"), "line 3: the cell under 'flies'"),
        (WIDE + "dog,mammal,1,1,1\n", "line 5: there is more than one row for 'dog'"),
        (WIDE.replace("bird", ""), "line 4: the cell under 'category' is empty"),
    ],
)
def test_faults_name_their_line(write, text, message):
    with pytest.raises(InputError, match=message):
        Source(norms=write(text)).read()


def test_vectors_as_a_table_or_an_array(write, tmp_path):
    table = write("concept,category,a,b\ndog,mammal,1,2\nowl,bird,3,4\nDog,mammal,5,6\n", "v.csv")
    np.save(tmp_path / "v.npy", [[1, 2], [3, 4], [5, 6]])
    made = Source(vectors=table).read()
    assert (made.names, made.concepts.tolist()) == (("dog/1", "owl/1", "dog/2"), [0, 1, 0])
    with pytest.warns(Notice, match="did not use 'a', 'b'"):
        labelled = Source(vectors=tmp_path / "v.npy", categories=table).read()
    assert labelled.fingerprint() == made.fingerprint()
    with pytest.raises(InputError, match="3 rows for 2 vectors"):
        Source(vectors=np.eye(2), categories=table).read()
    with pytest.warns(Notice, match="nothing shows 'bat'"):
        assert Source(vectors=table, norms=write(WIDE)).read().features.has.shape == (2, 3)


def test_pictures_need_all_their_norms(write):
    with pytest.raises(InputError, match="no features for 'bird'"):
        Source(pictures=BUNDLED, norms=write(WIDE)).read()


def relaid(header, row):
    """The long norms in another layout, with the features that fall short as rows of their own."""
    rows = [dict(zip("cfgn", line.split(","), strict=True)) for line in LONG.splitlines()[1:]]
    lines = (row.format(**each, has=int(each["n"] != "1")) for each in rows)
    return "\n".join([header, *lines])


@pytest.mark.parametrize(
    ("header", "row", "threshold", "said"),
    [
        (
            "where,cue,feature,translated,frequency_feature,frequency_translated,n,category",
            "top,{c},{f},x,{n},9,60,{g}",
            2,
            "did not use 'where', 'translated'",
        ),
        (
            "Concept\tFeature\tWB_Label\tProd_Freq\tRank_PF\tKF\tCategory",
            "{c}\t{f}\texternal_component\t{n}\t1\t0\t{g}",
            2,
            "'WB_Label', 'Rank_PF', 'KF'",
        ),
        (
            "domain\tconcept\tfeature\tpf\tfeature alternatives\tparticipant list",
            "{g}\t{c}\t{f}\t{n}\tis; has\tp 1 2 / 3",
            2,
            "'feature alternatives', 'participant list'",
        ),
        ("concept,category,feature,note,ok", "{c},{g},{f},seen,{has}", None, "'ok' as value"),
        ("category,Tier,feature,present", "{g},{c},{f},{has}", None, "'Tier' as concept"),
    ],
    ids=["Buchanan", "McRae", "CSLB", "unknown value", "unknown concept"],
)
def test_published_layouts_of_long_norms(write, header, row, threshold, said):
    with pytest.warns(Notice, match=said):
        check(Source(norms=write(relaid(header, row)), threshold=threshold).read())


def test_two_columns_that_could_be_the_concepts(write):
    path = write(relaid("list,Tier,feature,category,n", "top,{c},{f},{g},{has}"))
    with pytest.raises(ColumnError, match=r"Line 2 would be read as concept 'top'.*NAME=concept"):
        Source(norms=path).read()
    check(Source(norms=path, columns={"tier": "concept", 1: "ignore", "n": "value"}).read())


@pytest.mark.parametrize("heading", ["typicality", "ID", "Total", "Vertrautheit"])
def test_a_measure_of_the_concepts_is_no_feature(write, heading):
    text = f"concept,category,{heading},barks,flies,fur\ndog,mammal,6,1,0,1\nbat,mammal,2,0,1,1\n"
    with pytest.warns(Notice, match=f"did not use '{heading}'"):
        check(Source(norms=write(text + "owl,bird,3,0,1,0")).read())
    kept = Source(norms=write(text), columns={heading: "feature"}).read()
    assert heading in kept.features.attributes


def test_roles_are_shared_out_among_the_tables(write):
    kinds = write("Art,Gruppe\nowl,bird\ndog,mammal\nbat,mammal\n", "kinds.csv")
    files = {"norms": write(BARE.replace("concept", "Tier")), "categories": kinds, "threshold": 2}
    roles = {"Tier": "concept", "Art": "concept", "Gruppe": "category"}
    check(Source(**files, columns=roles).read())
    with pytest.raises(InputError, match=r"column 'fir'.*Did you mean 'fur'"):
        Source(**files, columns=roles | {"fir": "ignore"}).read()


def test_a_column_given_by_its_place_can_go_in_a_study_file(write):
    source = Source(norms=write(WIDE), columns={1: "concept"})
    assert '1 = "concept"' in study_text({"columns": source.columns}, BUNDLED)


def test_long_norms_may_say_t_and_f():
    rows = {"concept": ["cat", "dog", "dog"], "feature": ["purrs", "purrs", "barks"]}
    norms = read_norms(rows | {"present": ["t", "F", "T"]})
    assert norms.features.has.tolist() == [[False, True], [True, False]]
