import os
import subprocess
import sys

import pytest

from semory.core.digest import digest

CODE = """
import functools, threading, types
import numpy as np

LIMIT, TABLE, KINDS, lock = 1, np.array([2]), {"a", "b", "c"}, threading.Lock()
shape = "unused"
mine = types.ModuleType("mine")
mine.used, mine.unused = 3, "unused"

class Scale:
    def __init__(self, by):
        self.by = by
    def apply(self, x):
        return x * self.by * 4

@functools.cache
def helper(n):
    return helper(n - 1) if n else 5

def make(closed):
    def damage(weights, default=6, scale=Scale(7)):
        # remark
        with lock:
            values = [LIMIT + each for each in TABLE if "a" in KINDS]
        return weights.shape, values, helper(0), mine.used, closed, np.sin(8)
    return functools.partial(damage, default=9)

function = make(10)
"""


def digest_of(code):
    names = {}
    exec(code, names)
    return digest(names["function"])


@pytest.mark.parametrize(
    "text", ["= 1,", "[2]", "= 3,", "* 4", "else 5", "=6", "(7)", "(8)", "=9", "(10)"]
)
def test_any_value_that_a_function_uses_changes_its_digest(text):
    other = "".join("0" if letter.isdigit() else letter for letter in text)
    assert digest_of(CODE.replace(text, other)) != digest_of(CODE)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("np.sin", "np.cos", False),
        ("LIMIT +", "LIMIT -", False),
        ("# remark", '"""A docstring."""\n\n', True),
        ('"unused"', '"other"', True),
    ],
)
def test_only_code_that_runs_counts(old, new, same):
    assert (digest_of(CODE.replace(old, new)) == digest_of(CODE)) == same


def test_the_digest_is_the_same_in_every_process():
    script = f"{CODE}\nfrom semory.core.digest import digest\nprint(digest(function))"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(printed) == 1
