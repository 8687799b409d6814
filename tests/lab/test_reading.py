import gzip
import io
import tempfile

import pytest
from matplotlib.figure import Figure

from tests.lab.test_ask import ANSWERS

RDF_XML = """<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="urn:a/">
  <rdf:Description rdf:about="urn:a/Renée"><e:likes rdf:resource="urn:a/tea"/></rdf:Description>
</rdf:RDF>"""


def saved_figure(kind):
    Figure((1, 1)).savefig(file := io.BytesIO(), format=kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("Données (2).CSV", "subject;relation;object\r\nRenée;likes;tea\r\n".encode("cp1252")),
        ("facts.v2.tsv.gz", gzip.compress("Renée\tlikes\ttea\n".encode())),
        ("no ending", "likes(Renée, tea)".encode()),
        ("facts.ttl", "@prefix : <urn:a/> . :Renée :likes :tea .".encode()),
        ("facts.rdf", RDF_XML.encode()),
    ],
)
def test_uploads_of_each_kind(view, upload, found, name, data):
    page = view("ask", facts=upload("ask", data, name), query="likes(?x, tea)")
    assert found(ANSWERS, page) == ["Renée"]
    assert "--" not in page.text


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("paper.pdf", saved_figure("pdf"), "is a PDF"),
        ("scan.csv", saved_figure("png"), "is a picture"),
        ("page.html", b"<!DOCTYPE html><p>a,b,c", "is a web page"),
        ("note.txt", b"Hello there.\nThis is a note\n", "one column only"),
        ("mine.csv", b"subject,relation,object\na,r,b\na,r,b,c,d\n", "mine.csv, line 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_no_option_can_mend_is_refused(client, name, data, words):
    response = client.post("/ask/upload", data=data, query_string={"name": name})
    assert (response.status_code, response.mimetype) == (400, "text/plain")
    assert response.text.startswith(name)
    assert words in response.text
    assert "--" not in response.text


def test_columns_can_be_chosen_until_they_are_right(view, upload, found, message):
    key = upload("ask", b"2001,rex,likes,tea\n2002,tom,likes,rex\n", "four.csv")
    assert message(view("ask", facts=key)).endswith("under “How the file is read”.")
    roles = ["subject", "subject", "", ""]
    assert upload("ask", b"", route="reread", facts=key, column=roles) == key
    assert "subject could be any of" in message(view("ask", facts=key))
    upload(
        "ask", b"", route="reread", facts=key, column=["ignore", "subject", "relation", "object"]
    )
    assert found(ANSWERS, view("ask", facts=key, query="likes(?x, tea)", rule="exact")) == ["rex"]


def test_a_guessed_alphabet_can_be_changed(view, upload, found):
    key = upload("ask", "кот,любит,рыбу\n".encode("cp1251"), "ru.csv")
    assert "Choose its alphabet" in found(r'class="notice">(.+?)<', view("ask", facts=key))[0]
    upload("ask", b"", route="reread", facts=key, encoding="cp1251")
    assert found(ANSWERS, view("ask", facts=key)) == ["рыбу"]


def test_advice_on_labels_names_no_option(client):
    response = client.post("/ask/labels?name=l.csv", data=b"a,b,c\nx,y,z\n")
    assert response.status_code == 400
    assert "--" not in response.text
    assert "How the file" not in response.text


def test_notices_are_shown_and_no_copy_is_left(view, upload, found, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    page = view("ask", facts=upload("ask", b"a,r,b\na,r,b\n", "twice.csv"))
    assert len(found(r'class="notice">(.+?)<', page)) == 1
    assert not list(tmp_path.iterdir())
