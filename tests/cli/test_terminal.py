import polars as pl

from semory.cli._terminal import aligned
from semory.core.result import Result

TABLE = pl.DataFrame({"name": ["猫", "a\tb", None], "level": [0.123456, float("nan"), 2.0]})


def test_columns_line_up_whatever_they_hold():
    assert list(aligned(TABLE)) == [
        "name    level",
        "----  -------",
        "猫    0.12346",
        "a\\tb      nan",
        "            2",
    ]


def test_a_result_converts_to_pandas():
    frame = Result(table=TABLE).to_pandas()
    assert (frame["name"][0], frame["level"].sum()) == ("猫", 2.123456)
