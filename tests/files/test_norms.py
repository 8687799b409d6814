import numpy as np
import pytest

from semory.core.errors import InputError, Notice
from semory.files.material_source import Source
from semory.files.picture_folders import BUNDLED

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
    with pytest.warns(Notice, match="passed over 'Remarks'"):
        check(Source(norms=write("\n".join(map(",".join, lines))), threshold=2).read())


def test_a_stray_full_stop_in_a_category_is_named(write):
    with pytest.warns(Notice, match=r"categories look like others.*'mammal\.'"):
        Source(norms=write(WIDE.replace("bat,mammal", "bat,mammal."))).read()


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
    assert (
        Source(vectors=tmp_path / "v.npy", categories=table).read().fingerprint()
        == made.fingerprint()
    )
    with pytest.raises(InputError, match="3 rows for 2 vectors"):
        Source(vectors=np.eye(2), categories=table).read()
    with pytest.warns(Notice, match="nothing shows 'bat'"):
        assert Source(vectors=table, norms=write(WIDE)).read().features.has.shape == (2, 3)


def test_pictures_need_all_their_norms(write):
    with pytest.raises(InputError, match="no features for 'bird'"):
        Source(pictures=BUNDLED, norms=write(WIDE)).read()
