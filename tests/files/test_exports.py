"""Files as other tools write them. LibreOffice wrote those in `workbooks/`."""

import pickle
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import semory
from semory import ColumnError, InputError, Notice, read_facts, read_links
from semory.cli import main
from semory.files.material.norms import read_norms
from semory.tables.cells import parse_numbers
from semory.tables.sources import read_table

WORKBOOKS = Path(__file__).parent / "workbooks"
FACTS = ["knows(ana, ben)", "knows(ben, cal)", "likes(ana, tea)"]
ROWS = [("ana", "knows", "ben"), ("ben", "knows", "cal"), ("ana", "likes", "tea")]

pytestmark = pytest.mark.filterwarnings("ignore:.*(changes that|for a matrix):semory.Notice")


@pytest.fixture
def write(tmp_path):
    def file(text, name="t.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return file


def laid_out(header, row):
    return "\n".join([header, *(row.format(s=s, r=r, o=o) for s, r, o in ROWS)])


def spelt(network):
    return sorted(map(str, network.facts()))


def links(network):
    return {" ".join(fact.atom.arguments): fact.weight for fact in network.facts()}


def first(cases, predict, **given):
    return semory.infer(cases, predict, given).table["answer"][0]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (":START_ID,:END_ID,:TYPE", "{s},{o},{r}"),
        (":END_ID(Thing),since:int,who:START_ID(Person),:TYPE", "{o},1999,{s},{r}"),
        ("id\tnode1\tlabel\tnode2\tnode1;label", "e\t{s}\t{r}\t{o}\tx"),
        ("node1\tlabel\tnode2\tsource", "{s}\t{r}\t{o}\tCN"),
        ("node1\trelation\tnode2\tsource", "{s}\t{r}\t{o}\tCN"),
        (":START_ID,role,:END_ID,:TYPE", "{s},Neo,{o},{r}"),
        ("from,to,relation,source", "{s},{o},{r},wiki"),
        ("head,relation,tail,start,end,type", "{s},{r},{o},1999,2000,x"),
        ("Subject,Object,Verb", "{s},{o},{r}"),
        ("subject,property,value", "{s},{r},{o}"),
        ("Source,Target,Type,Kind,Id", "{s},{o},Directed,{r},1"),
        ("node1\tnode2\tlabel", "{s}\t{o}\t{r}"),
        ("?o\t?p\t?s", "{o}\t{r}\t{s}"),
        ("subjectLabel,objectLabel,predicateLabel", "{s},{o},{r}"),
        ("entity1,entity2,relation", "{s},{o},{r}"),
        ("head,relaton,tail", "{s},{r},{o}"),
        ("source,target,key", "{s},{o},{r}"),
        ("h,t,r", "{s},{o},{r}"),
        ("Source,Target,Type,Id,Relation", "{s},{o},Directed,1,{r}"),
        (",from,to,type", "7,{s},{o},{r}"),
    ],
)
def test_headings_of_graph_tools(write, header, row):
    assert spelt(read_facts(write(laid_out(header, row)))) == FACTS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("header", [":START_ID,:TYPE,:END_ID", "node1,label,node2", "s,p,o"])
def test_a_known_layout_is_read_without_a_word(write, header):
    assert spelt(read_facts(write(laid_out(header, "{s},{r},{o}")))) == FACTS


def test_apoc_exports_nodes_and_relationships_together(write):
    text = '"_id","_labels","_start","_end","_type"\n"0",":A",,,\n"1",":A",,,\n,,"0","1","KNOWS"\n'
    with pytest.warns(Notice, match="left out line 2, 3"):
        assert spelt(read_facts(write(text))) == ["KNOWS(0, 1)"]


def test_sparql_results_read_alike_as_tsv_and_csv(write):
    tabs = '?s\t?p\t?o\n<e:a>\t<e:is>\t"a \\"b\\""@en\n<e:a>\t<e:age>\t"7"^^<e:int>\n'
    commas = 's,p,o\ne:a,e:is,"a ""b"""\ne:a,e:age,7\n'
    assert spelt(read_facts(write(tabs, "t.tsv"))) == spelt(read_facts(write(commas)))


def test_a_subject_may_be_a_participant(write):
    assert links(read_links(write("subject,cue,response\n1,a,b\n2,b,c\n"))) == {"a b": 1, "b c": 1}


@pytest.mark.parametrize(
    "header",
    [
        "a.name,type(r),b.name",
        "?who,?does,?whom",
        "x,relation,y",
        "who,how,whomLabel",
        "parent,is,child",
    ],
)
def test_a_likely_header_is_never_stored(write, header):
    path = write(laid_out(header, "{s},{r},{o}"))
    name = header.split(",")[0]
    with pytest.raises(ColumnError, match="may be a header"):
        read_facts(path)
    assert spelt(read_facts(path, columns={name: "subject"})) == FACTS
    assert len(read_facts(path, columns={1: "subject"})) == 4


def test_a_possible_header_is_pointed_out(write):
    with pytest.warns(Notice, match="'wer', 'tut', 'wen' may be a header"):
        read_facts(write(laid_out("wer,tut,wen", "{s},{r},{o}")))


def test_relations_in_the_last_column(write):
    path = write("".join(f"{n} {(n + 1) % 9} {n % 2}\n" for n in range(9)), "train2id.txt")
    with pytest.raises(ColumnError, match="Line 1 would be read as subject '0', relation '1'") as e:
        read_facts(path)
    error = pickle.loads(pickle.dumps(e.value))
    assert (error.headings[2], error.first_row) == ("column 3", ["0", "1", "0"])
    assert {"relation", "ignore"} <= set(error.roles)
    network = read_facts(path, columns={2: "object", 3: "relation"})
    assert network.predicates.text.to_list() == ["0", "1"]


def test_weights_in_the_last_column_are_no_objects(write):
    with pytest.raises(ColumnError, match="--column 2=object 3=weight"):
        read_facts(write("a,b,0.5\nc,d,0.7\n"))
    assert spelt(read_facts(write("entity,attribute,value\nrex,legs,4\n"))) == ["legs(rex, 4)"]


def test_comments_and_names_that_look_like_them(write):
    snap = write("# Directed graph\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n", "snap.txt")
    assert links(read_facts(snap)) == {"0 1": 1, "1 2": 1}
    assert len(read_facts(write("# Directed, 2007\n# FromNodeId,ToNodeId\n0,1\n1,2\n"))) == 2
    assert len(read_facts(write("% fat\tin\tmilk\n% ash\tin\tmilk\nsalt\tin\tsea\n", "t.tsv"))) == 3


def test_stray_quotation_marks_merge_no_rows(write):
    text = 'a\tsays\t"hi\nb\tsays\tho\nc\tsize\t12"\n'
    assert len(read_facts(write(text, "t.tsv"))) == 3
    for mark in ";,":
        with pytest.raises(InputError, match="line 1: a cell opens with a quotation mark"):
            read_facts(write(text.replace("\t", mark)))


def test_a_repeated_index_is_no_subject(tmp_path):
    frame = pd.DataFrame({"x": ["a", "b", "c"], "y": ["b", "c", "d"]}, [0, 0, 1])
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv")
    for path in tmp_path.iterdir():
        assert list(links(read_facts(path))) == ["a b", "b c", "c d"]


def test_rows_that_are_not_data(write):
    with pytest.warns(Notice) as said:
        table = read_table(write("node,n\na,1\nnode,n\nb,2\nTotal,3\nSD,0.7\n"))
    assert table.cells.rows() == [("a", "1"), ("b", "2")]
    assert ["line 3" in str(said[0].message), "line 5" in str(said[1].message)] == [True, True]
    assert len(read_table(write("id,quality,price\n1,average,5\n2,good,7\n3,average,4\n"))) == 3


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_what_networkx_writes(tmp_path, delimiter):
    graph = nx.DiGraph([("dog", "cat", {"weight": np.float64(3), "by": "a b"}), ("dog", "bone")])
    nx.write_edgelist(graph, tmp_path / "g.edgelist", delimiter=delimiter)
    assert links(read_links(tmp_path / "g.edgelist")) == {"dog cat": 3, "dog bone": 1}


def test_a_networkx_edge_of_weight_0_is_no_link():
    network = read_links(nx.Graph([("a", "b", {"weight": 0}), ("b", "c", {"weight": 2})]))
    assert (links(network), "a" in network.nodes) == ({"b c": 2, "c b": 2}, True)


def test_gephi_edges_may_be_undirected(write):
    text = "Source,Target,Type,Id,Label,timeset,Weight\na,b,Undirected,0,,,3\nb,c,Directed,1,x,,1\n"
    assert links(read_links(write(text))) == {"a b": 3, "b a": 3, "b c": 1}


def test_naming_the_ends_drops_no_weight(write):
    path = write("cue,target,strength\na,b,3\na,c,1\n")
    assert links(read_links(path, columns="cue,target")) == {"a b": 3, "a c": 1}
    path = write("who,one,two,joined\n7,a,b,1\n7,a,c,0\n")
    with pytest.raises(ColumnError, match="--column joined=weight"):
        read_links(path, columns="one,two")


def test_other_formats_are_read_or_named(write):
    with pytest.warns(Notice, match="left out 'fish'"):
        network = read_facts(write("dog\tpp\tcat\tbone\nfish\n", "net.sif"))
    assert spelt(network) == ["pp(dog, bone)", "pp(dog, cat)"]
    with pytest.raises(InputError, match="ARFF"):
        semory.read_cases(write("@relation pets\n@data\n", "pets.arff"), "kind")
    nx.write_adjlist(nx.complete_graph(3), path := write("", "graph.txt"))
    with pytest.raises(InputError, match="adjacency-list"):
        read_links(path)


@pytest.mark.filterwarnings("ignore:.*took the comment")
@pytest.mark.parametrize(("mark", "comments"), [(" ", "# "), (",", "# "), (",", "#")])
def test_the_header_that_numpy_writes(write, mark, comments):
    path, header = write("", "m.txt"), mark.join("abc")
    np.savetxt(path, np.diag([1, 2], 1), delimiter=mark, header=header, comments=comments)
    assert links(read_links(path)) == {"a b": 1, "b c": 2}
    assert links(read_links(write("# target source\na b\n", "t.txt"))) == {"b a": 1}
    assert links(read_links(write("# my graph\na b\nb c\n", "t.txt"))) == {"a b": 1, "b c": 1}


def test_matrices_from_r_numpy_and_pandas(write):
    both = {"1 2": 1, "2 1": 1}
    assert links(read_links(write('"","V1","V2"\n"1",0,1\n"2",1,0\n'))) == both
    assert links(read_links(write('"V1","V2"\n0,1\n1,0\n'))) == both
    assert links(read_links(pd.DataFrame([[0, 4], [2, 0]]))) == {"0 1": 4, "1 0": 2}
    assert links(read_links(write("V1,V2,V3,V4\n0,0,0,5\n" + "0,0,0,0\n" * 3))) == {"1 4": 5}
    assert links(read_links(write("# a, b, c\n0, 1, 0\n0, 0, 2\n0, 0, 0\n"))) == {
        "a b": 1,
        "b c": 2,
    }
    with pytest.warns(Notice, match="link to themselves: '0'.*spreadr"):
        read_links(np.array([[1, 1], [1, 0]]))


@pytest.mark.parametrize(
    "text",
    [
        ",a b,c\na b,FALSE,TRUE\nc,FALSE,FALSE\n",
        ",a.b,c\na b,NA,1\nc,0,NA\n",
        ",a b,c,Sum\na b,0,1,1\nc,0,0,0\nSum,0,1,1\n",
    ],
)
@pytest.mark.filterwarnings("ignore:.*left out the row and the column 'Sum'")
def test_other_matrices_that_r_writes(write, text):
    assert links(read_links(write(text))) == {"a b c": 1}


def test_a_column_of_true_and_false_may_say_which_pairs_are_linked(write):
    path = write("source,target,joined\na,b,TRUE\na,c,FALSE\n")
    with pytest.raises(ColumnError, match="joined=weight"):
        read_links(path)
    assert links(read_links(path, weight="joined")) == {"a b": 1}


def test_word_vectors_have_no_header(write):
    path = write("dog 0.1 -0.2 0.3\ncat 0.3 0.1 0.2\nowl 0.5 0.5 0.5\n", "glove.txt")
    with pytest.warns(Notice, match="no header|no column 'category'"):
        assert semory.Source(vectors=path).read().hierarchy.concepts == ("cat", "dog", "owl")


@pytest.mark.parametrize("text", ["a,x,related\nb,x,unrelated\n", "target,related,other\nx,a,b\n"])
def test_primes_are_not_guessed_at(write, text):
    with pytest.raises(ColumnError, match="which are the primes"):
        semory.priming_experiment([("a", "x"), ("b", "y")], write(text), 1)


def test_a_qualtrics_export(write):
    top = 'Q1,group\nHow many?,Group\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
    rows = "".join(f"{n},{'patient' if n < 10 else 'control'}\n" for n in (4, 5, 7, 18, 19, 21))
    with pytest.warns(Notice, match="left out line 2, 3"):
        assert first(write(top + rows), "group", Q1=3) == "patient"
    with pytest.warns(Notice, match="left out line 2,"):
        assert first(write("Q1,group\nHow many?,Group\n" + rows), "group", Q1=3) == "patient"
    with pytest.raises(InputError, match="line 2: the cell under 'n' holds 'How many"):
        first(write("n,group\nHow many?,Group\n" + rows), "group", n=3)


def test_a_record_id_is_no_measurement(write):
    rows = "".join(f"{n // 2},{n % 3},{'ab'[n % 2]}\n" for n in range(12))
    columns = semory.read_cases(write(f"record_id,x,k\n{rows}"), "k").cases.columns
    assert [column.numeric for column in columns] == [False, True]


def test_cases_with_no_header(write):
    path = write("A1,4,4,good\nA2,2,2,bad\nA1,2,3,good\nA2,2,4,bad\n", "loans.data")
    with pytest.warns(Notice, match="has no header"):
        assert first(path, "4", **{"1": "A1"}) == "good"
    assert first(write("code,2020\nx,up\ny,down\n"), "2020", code="y") == "down"


@pytest.mark.parametrize(
    ("form", "extra"),
    [("${}.50", ""), ("{} €", ""), ("{}%", ""), ("{:02}.5", ""), ("{}", "#NULL!,high\n")],
)
def test_a_column_of_numbers_stays_one(write, form, extra):
    rows = "".join(f"{form.format(n)},{'low' if n < 9 else 'high'}\n" for n in (1, 3, 20, 22) * 4)
    assert first(write(f"x,band\n{rows}{extra}"), "band", x=form.format(2)) == "low"


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("1.200 2.500 0.125", [1.2, 2.5, 0.125]),
        ("1.125 2 3", [1.125, 2, 3]),
        ("1.234,5 2.000 7", [1234.5, 2000, 7]),
        ("1,234,567 1,000", [1234567, 1000]),
        ("5% 0 12,5%", [0.05, 0, 0.125]),
        ("950 1.200", None),
        ("1,200 3", None),
        ("5% 7", None),
        ("$5 €7", None),
    ],
)
def test_marks_and_units(cells, numbers):
    values, unclear = parse_numbers(pl.Series(cells.split()))
    assert unclear.any() if numbers is None else values.tolist() == numbers


def test_spellings_that_mean_something(write):
    with pytest.warns(Notice, match="letter case"):
        assert first(write("g,c\n" + "AA,red\nAa,pink\naa,white\n" * 4), "c", g="Aa") == "pink"
    merged = semory.read_cases(write("g,c\n" + "No,a\nno,a\nFur,b\nfur,b\n" * 4), "c")
    assert merged.cases.columns[0].values.to_list() == ["fur", "no"]
    with pytest.warns(Notice, match=r"since it holds '3\.10'"):
        assert first(write("f,v\n" + "a,3.10\nb,3.1\n" * 4), "v", f="a") == "3.10"


def test_whole_numbers_to_predict(write):
    path = write("x,age\n" + "".join(f"{n},{20 + n // 3}\n" for n in range(84)))
    with pytest.warns(Notice, match="age=category"):
        assert semory.read_cases(path, "age").cases.target.numeric
    assert not semory.read_cases(path, "age", columns={"age": "category"}).cases.target.numeric
    few = write("x,age\n" + "1,20\n2,30\n" * 4)
    assert semory.read_cases(few, "age", columns={"age": "number"}).cases.target.numeric


def test_an_empty_case_keeps_its_number_in_one_column(write):
    cases, new = write("f,k\nyes,a\nno,b\n"), write('f\nyes\n""\nno\n', "new.csv")
    with pytest.warns(Notice, match="Case 2 has no value"):
        assert semory.infer(cases, "k", new, top=1).table.row(-1)[::2] == (3, "b")


@pytest.mark.parametrize(
    ("related", "other"), [("related", "nonrelated"), ("1", "0"), ("yes", "no"), ("Rel", "Unrel")]
)
def test_a_psychopy_export_of_priming_items(write, related, other):
    rows = [("a", "x", related, 0.5), ("b", "x", other, 0.6), ("b", "y", related, 0.4)]
    rows += [("a", "y", other, 0.6), ("a", "y", other, -1), ("", "", "", "")]
    text = "".join(",".join(map(str, row)) + ",p1,\n" for row in rows)
    path = write(f"primeWord,targetWord,relatedness,key_resp.rt,participant,\n{text}")
    with pytest.warns(Notice) as said:
        effects = semory.priming_experiment([("a", "x"), ("b", "y")], path, 1).effects
    assert "took -1 under 'key_resp.rt' for no time" in str([each.message for each in said])
    assert effects["baseline"][0] == other
    assert effects["effect"][:2].to_list() == pytest.approx([50, -0.15])


def test_the_time_on_a_screen_of_instructions_is_no_item_s(write):
    text = "prime,target,condition,go_resp.rt,key_resp.rt\n,,,3.2,\n"
    text += "A,x,Related,,0.5\nb,x,unrelated,,0.6\nb.,Y.,related.,,0.4\na,y,unrelated,,0.6\n"
    with pytest.warns(Notice):
        effects = semory.priming_experiment([("a", "x"), ("b", "y")], write(text), 1).effects
    assert effects["effect"][:2].to_list() == pytest.approx([50, -0.15])


def test_starts_with_no_header_keep_their_first_row(write, capsys):
    words, starts = write("a,b\nb,a\n"), write("a,8\nb,2\n", "starts.csv")
    assert main(["prime", str(words), "--starts", str(starts), "--steps=1", "--format=csv"]) == 0
    assert "a,1,5.0" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["merged.xlsx", "merged.xls"])
def test_merged_cells_give_their_value_to_each_row(name):
    material = semory.Source(norms=WORKBOOKS / name).read()
    assert material.hierarchy.levels == (("mammal", "mammal", "bird"),)
    assert material.features.has.tolist() == [[0, 1], [1, 0], [0, 1]]


def test_error_codes_in_a_workbook():
    table = read_table(WORKBOOKS / "errors.xlsx")
    assert table.numbers(["share", "missing"], missing=-1).tolist() == [[0.25, -1], [0.5, 7]]
    for use in (lambda: table.numbers("ratio", missing=0), lambda: table.text("ratio")):
        with pytest.raises(InputError, match=r"row 3: the cell under 'ratio' holds '?#DIV/0!"):
            use()
    with pytest.raises(InputError, match=r"row 2: the cell under 'missing' holds #N/A"):
        read_facts(WORKBOOKS / "errors.xlsx", columns=["kind", "missing"])


def test_formulas_that_were_never_worked_out(tmp_path):
    with (
        zipfile.ZipFile(WORKBOOKS / "merged.xlsx") as saved,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as bare,
    ):
        for name in saved.namelist():
            bare.writestr(name, saved.read(name).replace(b"</f><v>4</v>", b"</f><v/>"))
    with pytest.raises(InputError, match="formula in cell C4"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("кошка", "windows-1251"), ("Zoë", "mac-roman"), ("Łódź", "cp1250"), ("动物", "GBK")],
)
def test_a_code_page_is_given_or_named(write, name, encoding):
    path = write(f"subject,relation,object\n{name},is,x\n".encode(encoding))
    assert name in read_facts(path, encoding=encoding).nodes
    with pytest.raises((Notice, InputError), match=r"Windows-1252.*--encoding"):
        read_facts(path)
    assert name in read_facts(write(f"{name},is,x\n"), encoding=encoding).nodes


def test_one_command_shares_its_options_among_its_tables(write, capsys):
    words = write("Reiz;Antwort;Jahr\nключ;шифт;1999\n".encode("cp1251"))
    starts = write("Wort,Menge\nключ,8\n", "starts.csv")
    command = ["prime", str(words), "--starts", str(starts), "--steps", "1", "--format", "csv"]
    command += ["--encoding", "cp1251", "--column", "Jahr=ignore", "Wort=node"]
    assert main(command) == 0
    assert "шифт,1,4.0" in capsys.readouterr().out
    assert main([*command, "Mange=activation"]) == 2
    assert "Did you mean 'Menge'" in capsys.readouterr().err


def test_an_added_file_takes_its_own_columns(write, capsys):
    facts, more = write(laid_out("s,p,o", "{s},{r},{o}")), write("b,a\nana,dan\n", "more.csv")
    command = ["ask", str(facts), "link(dan, ?x)", "--with", str(more), "--column", "a=subject"]
    assert main(command) == 0
    assert "ana" in capsys.readouterr().out


def test_vectors_and_facts_each_take_their_own_columns(write, capsys):
    vectors = write("concept,category,x,y\ndog,a,1,0\ndog,a,0.9,0\nowl,b,0,1\nowl,b,0,0.9\n")
    semory.save(semory.train(vectors=vectors), model := write("", "m.semory"))
    shown, facts = write("foto,x,y\np1,1,0\n", "new.csv"), write("b,a\nfur,dog\n", "facts.csv")
    command = ["name", str(model), str(shown), "--facts", str(facts), "--ask", "link(?it, ?x)"]
    assert main([*command, "--column", "a=subject", "foto=item"]) == 0
    assert {"p1", "fur"} <= set(capsys.readouterr().out.split())


def test_redcaps_own_columns_are_no_features():
    norms = {"concept": ["dog", "set"], "barks": [1, 0], "is_complete": [0, 1]}
    norms |= {"redcap_repeat_instance": [1, 1], "feature_form_complete": [2, 0]}
    features = read_norms(pl.DataFrame(norms)).features
    assert features.has.tolist() == [[True, False], [False, True]]
