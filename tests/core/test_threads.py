import threading
import time

import pytest

from semory.core.errors import InputError
from semory.core.streams import stream
from semory.core.threads import check_stop, each


def test_results_keep_their_order():
    assert list(each(lambda n: time.sleep(0.001 * (n % 3)) or n, range(20), 3)) == list(range(20))


def test_a_failure_stops_the_other_jobs():
    started, stopped = threading.Event(), threading.Event()

    def job(number):
        if number == 0:
            started.wait(30)
            raise InputError("bad")
        started.set()
        try:
            for _ in range(30_000):
                check_stop()
                time.sleep(0.001)
        except KeyboardInterrupt:
            stopped.set()

    with pytest.raises(InputError):
        list(each(job, range(2), 2))
    assert stopped.wait(30)


def test_streams_depend_on_their_purpose_alone():
    assert stream(7, "lesion", 1).random() == stream(7, "lesion", 1.0).random()
    assert len({stream(*key).random() for key in [(7, "a", "b"), (7, "ab"), (8, "ab")]}) == 3
    with pytest.raises(InputError, match="seed"):
        stream(-1)
