import pytest

import semory
from semory.cli import main
from semory.multichannel.query import batch

QUERIES = ["in(al, ?x)", "in(zed, ?x)", "in(bo, ?x)", "in(al, ?x", "in(?x, ?y)", "in(?x, bank)"]


def test_bad_queries_are_reported_by_line_and_the_rest_answered(tmp_path, capsys):
    (tmp_path / "facts.txt").write_text("in(al, park) in(bo, bank)")
    (tmp_path / "q.txt").write_bytes("\r\n".join(["# places", "", *QUERIES]).encode())
    words = ["ask", str(tmp_path / "facts.txt"), "--queries", str(tmp_path / "q.txt")]
    assert main([*words, "--format", "csv", "--explain"]) == 2
    out, err = capsys.readouterr()
    rows = [line.split(",")[:3] for line in out.splitlines()[1:]]
    assert rows == [["1", "1", "park"], ["3", "1", "bank"], ["6", "1", "bo"]]
    assert "q.txt, line 4 (query 2): Unknown name 'zed'" in err
    assert "line 6 (query 4): Expected" in err
    assert "line 7 (query 5): The query has the variables" in err
    assert "3 of 6 queries" in err


def test_a_batch_of_only_bad_queries_has_an_empty_table():
    answers = semory.read_facts("in(al, park)").ask_many(["in(", "on(al, ?x)"], keep_going=True)
    assert answers.table.is_empty()
    assert list(answers.errors) == [1, 2]
    with pytest.raises(semory.QueryError, match="Unknown relation 'on'"):
        answers.activation(2)


def test_a_query_past_a_limit_does_not_stop_the_others(monkeypatch):
    network, run = semory.read_facts("in(al, park) in(bo, bank)"), batch.Batch.run

    def limited(self):
        if 0 in self.queries.numbers:
            raise semory.LimitError("Too many.")
        return run(self)

    monkeypatch.setattr(batch.Batch, "run", limited)
    answers = network.ask_many(["in(al, ?x)", "in(bo, ?x)"], rule="exact", keep_going=True)
    assert answers.table.select("query", "answer").rows() == [(2, "bank")]
    assert str(answers.errors[1]) == "Too many."
