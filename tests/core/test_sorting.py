from unittest.mock import patch

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from semory.core import sorting


@given(st.sampled_from(["", "é", "entity_"]), st.lists(st.text("a\0é犬", max_size=12), min_size=1))
def test_keys_give_the_order_that_comparing_gives(prefix, endings):
    names = [prefix + ending for ending in endings]
    with patch.object(sorting, "MANY", 0):
        order = sorting.name_order(pl.Series(names))
    assert sorted(order) == list(range(len(names)))
    assert [names[place] for place in order] == sorted(names)
