import pytest

import semory

HEAD = """
@prefix : <http://ex.org/> . @prefix t: <http://ex.org/tag#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
"""
CITIES = """
wd:Q1 rdfs:label "Deutschland"@de, "Germany"@en ; skos:altLabel "FRG"@en ; wdt:P36 wd:Q2 .
wd:Q2 rdfs:label "Berlin"@en . wd:Q3 rdfs:label "France"@en ; wdt:P36 wd:Q4 .
wd:Q4 rdfs:label "Paris"@en . wd:Q5 rdfs:label "Paris"@en . wd:P36 rdfs:label "capital"@en .
:letter :postmark "Berlin"@en .
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "f.ttl").write_text(HEAD + text, "utf-8")
        return semory.read_facts(tmp_path / "f.ttl", **options)

    return read


def exact(network, query):
    return network.ask(query, rule="exact", top=0).table["answer"].to_list()


@pytest.mark.parametrize("full_iris", [False, True])
@pytest.mark.parametrize(
    "query",
    [
        "P36(?x, Q2)",
        "wdt:P36(?x, wd:Q2)",
        "capital(?x, Berlin)",
        "Capital(?x, berlin)",
        "http://www.wikidata.org/prop/direct/P36(?x, <http://www.wikidata.org/entity/Q2>)",
        "label(?x, Germany)",
    ],
)
def test_every_way_to_write_a_name(read, query, full_iris):
    table = read(CITIES, full_iris=full_iris).ask(query, rule="exact").table
    name = "http://www.wikidata.org/entity/Q1" if full_iris else "Q1"
    assert table.select("answer", "label").rows() == [(name, "Germany")]


def test_aliases_and_literals(read):
    network = read(CITIES)
    assert exact(network, "capital(FRG, ?x)") == exact(network, "P36(Deutschland, ?x)") == ["Q2"]
    assert exact(network, "postmark(?x, Berlin)") == ["letter"]
    assert exact(network, "label(?x, Paris)") == ["Q4", "Q5"]
    with pytest.raises(semory.QueryError, match=r"any of 'wd:Q4' \(Paris\), 'wd:Q5' \(Paris\)"):
        network.ask("capital(?x, Paris)")


def test_results_and_explanations_show_ids_and_labels(read):
    answers = read(CITIES).ask("capital(?x, ?y)", find="x,y", top=1)
    assert answers.table.select("?x", "?y", "x_label", "y_label").rows() == [
        ("Q1", "Q2", "Germany", "Berlin")
    ]
    assert "(Q1, Q2)  [capital(Germany, Berlin)]" in str(answers.explanations[0])
    assert "Q2 = Berlin" in answers.explained(joined=True)["labels"][0]


def test_a_label_does_not_take_the_name_of_two_resources(read):
    network = read(':Dog rdfs:label "Dog" ; :tag t:Dog . :rex a :Dog . :Cat rdfs:label "Cat" .')
    with pytest.warns(semory.Notice, match="'Dog' is taken for ':Dog'.*'t:Dog'"):
        assert exact(network, "type(?x, Dog)") == ["rex"]
    assert exact(network, "type(?x, :Dog)") == ["rex"]
    assert exact(network, "label(?x, Cat)") == ["Cat"]
    with pytest.raises(semory.QueryError, match=r"any of ':Dog' \(Dog\), 't:Dog'"):
        network.with_facts("type(fido, t:Dog)").ask("type(?x, Dog)")


@pytest.mark.parametrize("order", [1, -1])
def test_two_files_join_on_their_iris_and_not_on_their_blank_nodes(read, order):
    files = [":rex a :Dog ; :has [ :n 1 ] .", ":Dog :under :Animal ; :tag t:Dog ; :has [ :n 2 ] ."]
    first, second = map(read, files[::order])
    network = first.with_facts(second)
    assert exact(network, "type(?x, ?_c), under(?_c, Animal)") == ["rex"]
    assert exact(network, "has(rex, ?_b), n(?_b, ?x)") == ["1"]
    assert exact(network, "type(?x, t:Dog)") == []


def test_two_relations_with_one_last_part_are_ambiguous(read):
    network = read(":a :name :b .").with_facts(read(":c t:name :d ."))
    assert exact(network, "t:name(?x, ?_)") == ["c"]
    with pytest.raises(semory.QueryError, match="any of 't:name', ':name'"):
        network.ask("name(?x, ?_)")


def test_labels_serve_in_edits_and_are_saved(read, tmp_path):
    network = (
        read(CITIES).with_facts([("France", "capital", "Berlin")]).with_facts("near(Berlin, a)")
    )
    network = network.without_facts("capital(FRG, Berlin)").without_facts("label(France, ?_)")
    assert exact(network, "capital(?x, Q2)") == ["Q3"]
    semory.save(network, tmp_path / "n")
    assert b"France" not in (tmp_path / "n").read_bytes()
    table = semory.load(tmp_path / "n").ask("near(?x, a), wdt:P36(wd:Q3, ?x)", top=1).table
    assert table.select("answer", "label").rows() == [("Q2", "Berlin")]


def test_suggestions_match_inside_names_and_labels(read):
    rows = [(f"n{i}", "isa", "tissue") for i in range(3000)] + [("a", "isa", "disease_or_syndrome")]
    with pytest.raises(semory.QueryError, match=r"Did you mean 'disease_or_syndrome'\?"):
        semory.Network.from_facts(rows).ask("isa(?x, disease)")
    with pytest.raises(semory.QueryError, match="Did you mean 'capital'"):
        read(CITIES).ask("capitol(?x, Q2)")


def test_a_resource_does_not_take_anothers_label_in_silence(read):
    network = read(':C1 rdfs:label "Dog" ; :tag t:Dog . :rex a :C1 .')
    assert exact(network, "tag(?x, Dog)") == ["C1"]
    with pytest.raises(semory.QueryError, match=r"any of 't:Dog', ':C1' \(Dog\)"):
        network.ask("type(?x, Dog)")


@pytest.mark.parametrize("text", ["", "# nothing\n", HEAD])
def test_an_empty_graph_is_an_empty_network(tmp_path, text):
    (tmp_path / "f.ttl").write_text(text)
    with pytest.warns(semory.Notice, match="holds no facts"):
        network = semory.read_facts(tmp_path / "f.ttl")
    assert len(network) == len(network.about().table) == 0


@pytest.mark.parametrize("filler", [0, 60_000])
def test_a_literal_keeps_a_raw_nul_or_carriage_return(tmp_path, filler):
    text = b'<a> <p> "x\0y", """u\rv""", """u\nv""", """u\r\nv""" .\r\n'
    (tmp_path / "f.ttl").write_bytes(text + b"# twenty bytes long\n" * filler)
    found = exact(semory.read_facts(tmp_path / "f.ttl"), "p(a, ?x)")
    assert set(found) == {'"x\\u0000y"', "u\rv", "u\nv", "u\r\nv"}


def test_an_iri_in_brackets_is_not_the_literal_that_spells_it(read):
    network = read(':a :see <http://ex.org/page> . :b :see "http://ex.org/page" .')
    assert exact(network, "see(?x, <http://ex.org/page>)") == ["a"]


def ontology(path, entities):
    path.write_text(
        f"""<?xml version="1.0"?><!DOCTYPE rdf:RDF [{entities}]>
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="urn:e/"
                 xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
          <e:Dog rdf:about="&e;d1"><rdfs:label>Rex</rdfs:label></e:Dog>
        </rdf:RDF>"""
    )
    return path


def test_rdf_xml_is_read_with_its_labels_and_prefix_entities(tmp_path):
    network = semory.read_facts(ontology(tmp_path / "f.owl", '<!ENTITY e "urn:e/">'))
    assert exact(network, "type(Rex, ?x)") == ["Dog"]


@pytest.mark.parametrize("value", ['"&a;&a;"', f'"{"x" * 301}"', 'SYSTEM "other.xml"'])
def test_an_xml_entity_that_is_no_prefix_is_refused(tmp_path, value):
    with pytest.raises(semory.LimitError, match="XML entity"):
        semory.read_facts(ontology(tmp_path / "f.rdf", f'<!ENTITY a "a"><!ENTITY e {value}>'))
