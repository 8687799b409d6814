import contextlib
import io

import pytest

from semory.cli import main


@pytest.fixture
def facts(tmp_path):
    (tmp_path / "towns.facts").write_text("in(Łódź, poland)", "utf-8")
    return str(tmp_path / "towns.facts")


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_redirected_output_is_utf_8_whatever_the_code_page(facts, format):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n")
    with contextlib.redirect_stdout(stream):
        assert main(["ask", facts, "in(?x, poland)", "--format", format]) == 0
    assert "Łódź" in stream.buffer.getvalue().decode()


def test_a_notebook_takes_text_alone(facts):
    with contextlib.redirect_stdout(io.StringIO()) as stream:
        assert main(["ask", facts, "in(?x, poland)", "--format", "csv"]) == 0
    assert "Łódź" in stream.getvalue()
