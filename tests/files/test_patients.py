import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semory.attractor.hierarchy import Hierarchy
from semory.core.errors import InputError, LimitError, Notice
from semory.files import patients as reader
from semory.files.patients.records import KINDS

TREE = Hierarchy(("cat", "dog", "glass", "saw"), (("animals", "animals", "things", "things"),))

HEADER = "patient,correct,semantic,superordinate,unrelated,none"
COUNTS = [[80, 20, 10, 2, 13], [25, 30, 5, 40, 25]]
ROWS = "A,80,20,10,2,13\nB,25,30,5,40,25"


def read_patients(source, **options):
    return reader.read_patients(source, lambda: TREE, **options)


def counts_of(patients):
    named = patients.scores.with_columns(pl.col("measure").replace("naming", "correct"))
    rows = [dict(each.select("measure", "score").rows()) for each in named.partition_by("row")]
    return [[row.get(kind, 0) for kind in KINDS] for row in rows]


def scores_of(patients):
    who = patients.labels["patient"]
    return [(who[row], *rest) for row, *rest in patients.scores.drop("sd").rows()]


@pytest.fixture
def read(tmp_path):
    def reading(text, **options):
        (tmp_path / "p.csv").write_text(text, encoding="utf-8")
        return read_patients(tmp_path / "p.csv", **options)

    return reading


def notices(reading, *arguments, **options):
    with pytest.warns(Notice) as given_notices:
        patients = reading(*arguments, **options)
    return patients, " ".join(str(each.message) for each in given_notices)


@pytest.mark.parametrize(
    "header",
    [
        HEADER,
        HEADER.upper(),
        "SubjectID,Correct,Semantic.error,Superordinate.error,Unrelated.error,No.response",
        "ID,Total correct,Semantic errors,SuperordinateErrors,n_unrelated,Omissions",
        "Participant,Correct responses,Coordinate,Super,Unrelated (n),Don't know",
        "Naming scores\n\nInitials,correct,semantic,superordinate,unrelated,NR",
    ],
)
def test_column_words(read, header):
    patients = read(f"{header}\n{ROWS}")
    assert counts_of(patients) == COUNTS
    assert patients.labels.drop("control").to_dict(as_series=False) == {"patient": ["A", "B"]}
    assert patients.others.is_empty()


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\nA,.64,.16,.08,.016,.104\nB,.2,.24,.04,.32,.2",
        f"{HEADER}\nA,64,16,8,1.6,10.4\nB,20,24,4,32,20",
        f"{HEADER}\nA,64%,16%,8%,1.6 %,10.4%\nB,20%,24%,4%,32%,20%",
        f"{HEADER.replace(',', ';')}\nA;0,64;0,16;0,08;0,016;0,104\nB;0,2;0,24;0,04;0,32;0,2",
    ],
)
def test_shares_need_the_number_of_items(read, text):
    assert counts_of(read(text, items=125)) == COUNTS
    with pytest.raises(InputError, match=r"holds (proportions|percentages).*--items"):
        read(text)


def test_items_may_differ_by_row(read):
    patients = read(f"{HEADER},N\nA,.5,.5,0,0,0,10\nB,.5,0,0,0,.5,60")
    assert counts_of(patients) == [[5, 5, 0, 0, 0], [30, 0, 0, 0, 30]]


@given(st.lists(st.integers(0, 150), min_size=5, max_size=5).filter(any))
def test_rounded_proportions_give_back_the_counts(counts):
    row = dict(zip(HEADER.split(",")[1:], np.round(np.divide(counts, sum(counts)), 4), strict=True))
    assert counts_of(read_patients([row], items=sum(counts))) == [counts]


def test_whole_percentages_are_pointed_out(read):
    text = f"{HEADER}\nA,60,20,10,0,10\nB,20,25,5,30,20"
    patients, said = notices(read, text)
    assert np.sum(counts_of(patients)) == 200
    assert "read as counts" in said
    patients, said = notices(read, text, items=20)
    assert counts_of(patients)[0] == [12, 4, 2, 0, 2]
    assert "read as percentages" in said
    assert counts_of(read(text, items=100))[0][0] == 60


def test_everything_left_out_is_named(read):
    header = "id,group,age,correct,semantic,unrelated,Formal,Odd errors,total errors,items"
    patients, said = notices(read, f"{header}\n007,x,61,50,9,1,7,3,25,75")
    assert patients.labels["patient"].to_list() == ["007"]
    assert patients.kinds == ("correct", "semantic", "unrelated")
    others = {kind: [count] for _, kind, count in patients.others.rows()}
    assert others == {"Formal": [7], "Odd errors": [3], "unclassified": [5]}
    for words in ("'Formal', 'Odd errors', 'unclassified'", "20.0%", "'superordinate'", "'none'"):
        assert words in said
    assert "did not use 'age', 'total errors'" in said


def test_a_row_of_totals_is_no_patient(read):
    patients, said = notices(
        read, f"{HEADER}\n{ROWS}\nTotal,105,50,15,42,38\nMean,52.5,25,7.5,21,19"
    )
    assert counts_of(patients) == COUNTS
    assert "'Total', 'Mean'" in said


def test_columns_can_be_given_roles(read):
    text = "name,code,juist,semantic,mixed,superordinate,unrelated,none,age\nAl,7,5,1,2,0,0,1,60"
    roles = {
        "Code": "patient",
        "juist": "correct",
        "mixed": "semantic",
        "age": "ignore",
        1: "ignore",
    }
    patients = read(text, columns=roles)
    assert counts_of(patients) == [[5, 3, 0, 0, 1]]
    assert patients.labels["patient"].to_list() == ["7"]
    with pytest.raises(InputError, match="Did you mean 'juist'"):
        read(text, columns={"jiust": "correct"})
    with pytest.raises(InputError, match="Did you mean 'correct'"):
        read(text, columns={"juist": "corect"})


def test_repeated_tests_stay_apart(read):
    rows = "A,9,1,0,0,0{}\nB,8,2,0,0,0{}\nA,7,3,0,0,0{}"
    dated = read(f"{HEADER},Session\n" + rows.format(",pre", ",pre", ",post"))
    assert dated.labels.drop("control").rows() == [("A", "pre"), ("B", "pre"), ("A", "post")]
    bare, said = notices(read, f"{HEADER}\n" + rows.format("", "", ""))
    assert bare.labels.drop("control").rows() == [("A", "1"), ("B", "1"), ("A", "2")]
    assert "several rows for 'A'" in said


def test_single_responses_are_counted(read):
    rows = "B,cat,Correct\nA,cat,no response\nB,dog,correct\nB,hen,nonword\nA,dog,semantic"
    patients, said = notices(read, f"patient,item,kind\n{rows}")
    assert patients.labels["patient"].to_list() == ["B", "A"]
    assert counts_of(patients) == [[2, 0, 0, 0, 0], [0, 1, 0, 0, 1]]
    assert "'nonword'" in said
    assert counts_of(read("kind,count\ncorrect,9\nnone,3")) == [[9, 0, 0, 0, 3]]


def test_frames_are_read_as_files_are(read):
    frame = pl.DataFrame(COUNTS, HEADER.split(",")[1:], orient="row")
    for source in (frame, frame.to_dicts(), frame.cast(pl.Float64)):
        assert counts_of(read_patients(source)) == COUNTS
    assert read_patients(frame).labels["patient"].to_list() == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no patients"),
        (f"{HEADER}\nA,1,2,,4,5", "line 2: the cell under 'superordinate' is empty"),
        (f"{HEADER}\nA,9,-2,3,4,5", "line 2.*'semantic' holds '-2'"),
        (f"{HEADER}\n{ROWS}\nC,0,0,0,0,0", "line 4: this row has no responses"),
        (f"{HEADER}\n{ROWS}\nC,.5,.5,0,0,0", "line 4: these are not whole counts"),
        (f"{HEADER}\nA,.9,.6,.4,0,0", "add up to 1.9"),
        (f"{HEADER},total\nA,9,2,0,0,0,10", "add up to 11, but the test has 10"),
        (f"{HEADER},n\nA,90%,20%,0%,0%,0%,10", "add up to 110%"),
        (f"{HEADER},correct %\nA,9,1,0,0,0,90", "'correct', 'correct %' seem to hold the same"),
        (
            f"{HEADER.replace('semantic', 'semantc')}\n{ROWS}",
            "no column 'semantic'. Is it 'semantc'",
        ),
        ("patient,score\nA,3", "needs a column 'correct'"),
        ("patient,correct\nA,3", "one or more of 'semantic'"),
        (f"{HEADER}\nA,9e9,0,0,0,0", "not a number from 0 to"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_too_many_patients_are_refused():
    with pytest.raises(LimitError, match="100,000"):
        read_patients({"correct": np.full(100_001, 5), "none": np.full(100_001, 5)})


def test_a_redcap_export(read):
    header = HEADER.replace("patient", "record_id,redcap_event_name,age")
    rows = (
        "207,screening_arm_1,71,,,,,\n207,visit_arm_1,,80,20,10,2,13\n9,visit_arm_1,,25,30,5,40,25"
    )
    patients, said = notices(read, f"{header}\n{rows}")
    assert counts_of(patients) == COUNTS
    assert patients.labels.drop("control").rows() == [("207", "visit_arm_1"), ("9", "visit_arm_1")]
    assert "left out line 2, with no responses" in said


def test_a_psychopy_export(read):
    header = "image,frequency,kind,trials.thisN,key_resp.rt,participant,session,expName,"
    rows = [",,,,3.1", "dog.png,75,correct,0,0.9", "cat.png,23,correct,1,1.2", "yak.png,2,none,2,"]
    text = "\n".join([header, *(f"{row},p1,001,naming," for row in rows)])
    patients, said = notices(read, text)
    assert counts_of(patients) == [[2, 0, 0, 0, 1]]
    assert "did not use 'frequency'" in said


def test_a_frequency_counts_responses_only_where_each_kind_has_one_row(read):
    assert counts_of(read("kind,frequency\ncorrect,9\nnone,3")) == [[9, 0, 0, 0, 3]]
    patients, _ = notices(read, "kind,frequency\ncorrect,9\ncorrect,70\nnone,3")
    assert counts_of(patients) == [[2, 0, 0, 0, 1]]


def test_responses_are_not_pooled_over_an_unknown_column(read):
    text = "wer,item,kind\n1,cat,correct\n1,dog,none\n2,cat,correct\n2,dog,correct"
    with pytest.raises(InputError, match="--column wer=patient or --column wer=ignore"):
        read(text)
    assert [row[0] for row in counts_of(read(text, columns={"wer": "patient"}))] == [1, 2]


def test_sd_is_a_summary_only_below_a_mean(read):
    rows = "AD,A,80,20,10,2,13\nSD,B,25,30,5,40,25"
    assert counts_of(read(f"diagnosis,{HEADER}\n{rows}")) == COUNTS
    text = f"{HEADER}\n{ROWS.replace('B', 'SD')}\nMean,52.5,25,7.5,21,19\nSD,38.9,7.1,3.5,26.9,8.5"
    assert notices(read, text)[0].labels["patient"].to_list() == ["A", "SD"]


BATTERY = [("A", "naming", 0, 16, 64), ("A", "matching", 10, 48, 64), ("B", "naming", 0, 32, 64)]


def same_battery(patients):
    return [(*row[:2], row[2] or 0, *row[3:]) for row in scores_of(patients)] == BATTERY


@pytest.mark.parametrize(
    "text",
    [
        "patient,task,score,items,choices\nA,naming,16,64,\nA,matching,48,64,10\nB,naming,32,64,",
        "Subject;Task;Raw score;Max;Alternatives\nA;BNT;16;64;NA\n"
        "A;Word-picture matching;48;64;10\n;;;;\nB;Picture naming;32;64;",
        "patient,task,score,choices\nA,naming,16/64,\nA,WPM,48 of 64,10\nB,naming,32 / 64,",
        "patient,task,score,items,choices\nA,naming,25%,64,\nA,matching,75%,64,10\nB,naming,32,64,",
    ],
)
def test_a_battery_as_clinics_type_it(read, text):
    assert same_battery(read(text))


def test_proportions_and_unknown_tasks_are_pointed_out(read):
    rows = "A,naming,.25,64,\nA,Test 3,.75,64,10\nB,naming,.5,64,\nB,digit span,5,9,"
    text = f"patient,task,score,items,choices\n{rows}"
    patients, said = notices(read, text, columns={"test 3": "matching"})
    assert same_battery(patients)
    assert "left out 'digit span'" in said
    assert "read as proportions" in said


def test_a_column_for_each_task(read):
    patients = read("id,Naming (/64),PPT words,Animal fluency\nA,16,40/52,9\nB,32,,")
    assert scores_of(patients)[:4] == [
        ("A", "naming", None, 16, 64),
        ("A", "association-words", 2, 40, 52),
        ("A", "fluency", None, 9, None),
        ("B", "naming", None, 32, 64),
    ]
    mixed = read("patient,correct,semantic,none,matching\nA,16,8,6,48/64")
    assert [row[3:] for row in scores_of(mixed)] == [(16, 30), (8, 30), (6, 30), (48, 64)]


def test_only_the_controls_are_known_by_their_group(read):
    rows = "A,SD,naming,9,64\nB,Control,naming,60,64\ncontrols,,naming,62.3,64\nHCA,,naming,5,64"
    labels = read(f"patient,group,task,score,items\n{rows}").labels
    assert labels.rows() == [("A", False), ("B", True), ("controls", True), ("HCA", False)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,naming,65,64", "line 2: 'naming' has a score above"),
        ("A,naming,6,64\nA,matching,6,", "line 3: 'matching' has no number of items"),
        ("A,naming,6,64\nA,naming,9,64", "line 3.*column 'test'"),
        ("A,naming,60,64\nA,omissions,9,", "more than the items"),
        ("A,naming,-1,64", "not a number from 0"),
        ("A,fluency,9,\nA,naming,0.5,64", "line 3: 0.5 may be a proportion"),
        ("A,reading,6,64", "no task 'reading'"),
    ],
)
def test_faults_in_a_battery_are_named(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(f"patient,task,score,items\n{rows}")


def test_responses_are_scored_against_the_concepts(read):
    pairs = "cat,A cat;Dog,cats;glass,glasses;saw,dog;dog,an animal;cat,;saw,don't know;yak,Yak"
    patients = read("patient,target,response\nA," + pairs.replace(";", "\nA,"))
    assert counts_of(patients) == [[3, 1, 1, 1, 2]]
    assert patients.named["concept"].to_list() == [0, 1, 2, 3, 1, 0, 3]
    assert patients.named["correct"].sum() == 2


def test_words_that_the_model_lacks_are_wrong_and_not_classed(read):
    patients, said = notices(read, "target,response\ncat,lion\ndog,dog\nsaw,")
    assert scores_of(patients) == [("1", "naming", None, 1, 3), ("1", "none", None, 1, 3)]
    assert "'lion for cat'" in said


def test_the_examiners_marks_decide(read):
    rows = "p1,cat,kitten,yes,0.9\nP1,dog,cat,no,1.2\np1,saw,saw,1,1.7"
    patients, said = notices(read, f"patient,target,response,correct,time\n{rows}")
    assert counts_of(patients) == [[2, 1, 0, 0, 0]]
    assert "did not use 'time'" in said
    marks = read("patient,item,accuracy\nA,cat,1\nA,dog,0")
    assert scores_of(marks) == [("A", "naming", None, 1, 2)]
    assert marks.named["correct"].to_list() == [True, False]


def test_a_patient_is_one_in_any_letter_case(read):
    assert counts_of(read("patient,kind\np1,correct\nP1,none\np1,correct")) == [[2, 0, 0, 0, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "id,naming (/50)\nA,20\nControl mean,48\nControl SD,0.5",
        "id,naming (/50)\nControls (mean),48\nSD,0.5\nA,20",
        "id,naming (/50)\nA,20\nControls (n = 31),48 (0.5)",
        "id,naming (/50)\nA,20\nAge-matched controls: mean (SD),48 ± 0.5",
        "id,task,score,items\nA,naming,20,50\ncontrols,naming,48,50\ncontrols SD,naming,0.5,50",
        "id,task,percent correct,items,sd\nA,naming,40,50,\ncontrols,naming,96,50,1",
        "id,task,score,items,sd\nA,naming,20,50,\ncontrols,naming,96%,50,1",
    ],
)
def test_controls_as_papers_print_them(read, text):
    patients = read(text)
    scores = patients.scores.with_columns(
        control=patients.labels["control"][patients.scores["row"]]
    )
    assert scores.sort("control").select("control", "score", "items", "sd").rows() == [
        (False, 20, 50, None),
        (True, 48, 50, 0.5),
    ]


def test_sd_is_a_patient_unless_it_follows_the_means(read):
    patients = read("id,naming (/50)\nHC1,48\nSD,20")
    assert patients.labels.rows() == [("HC1", True), ("SD", False)]
    with pytest.raises(InputError, match=r"line 3.*no mean"):
        read("id,naming (/50)\nA,20\ncontrols SD,2")


def test_a_published_test_brings_its_own_choices(read):
    wide = read("id,WPM (/64),CCT pictures (/64),PPT words (/52),choices\nA,50,40,41,10")
    assert wide.scores["choices"].to_list() == [10, 4, 2]
    long = read("id,task,score,choices\nA,Camel and Cactus words,9/20,\nB,CCT words,9/20,3")
    assert long.scores["choices"].to_list() == [4, 3]
    with pytest.raises(InputError, match="pictures or in words"):
        read("id,task,score\nA,naming,9/20\nA,PPT,40/52")


def test_patients_are_not_held_to_the_controls_of_other_tests(read):
    text = "id,task,score\nA,GNT,18/30\ncontrols,BNT,57/60\n"
    with pytest.warns(Notice, match="taken to be the same test"):
        read(text)
    with pytest.raises(InputError, match="cannot be compared"):
        read(text + "controls,GNT,20/30")
    patients = read(text + "controls,GNT,20/30", columns={"BNT": "ignore"})
    assert patients.scores["items"].to_list() == [30, 30]


def test_plurals_and_lead_ins_do_not_make_a_name_wrong(read):
    said = {"fox": "foxes", "axe": "axes", "mouse": "Mice", "cherry": "cherries", "tie": "ties"}
    said |= {"tomato": "tomatoes", "shoe": "shoes", "brush": "brushes", "horse": "horses"}
    said |= {"glass": "glasses", "dog": "It's a dog", "knife": "knives", "cat": "no idea"}
    patients = read("target,response\n" + "\n".join(map(",".join, said.items())))
    assert counts_of(patients) == [[12, 0, 0, 0, 1]]


def test_a_tasks_name_may_give_its_items_and_choices(read):
    lines = read("id,task,score\nA,naming (/64),20\nA,fluency,NT")
    assert scores_of(lines) == [("A", "naming", None, 20, 64), ("A", "fluency", None, None, None)]
    single = read("task,target,correct\nCCT words,dog,1\nCCT words,cat,0")
    assert scores_of(single) == [("1", "association-words", 4, 1, 2)]
