import operator
import os
import subprocess
import sys

import distributed
import pytest

from semory import SemoryError
from semory.core.cluster import on_cluster

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
WORK = [(10, part) for part in range(50)]


@pytest.fixture
def cluster():
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as made:
        yield made


def test_a_client_is_used_and_left_open(cluster):
    with distributed.Client(cluster, set_as_default=False) as client:
        assert list(on_cluster(operator.add, WORK, client)) == [(n, 10 + n) for n in range(50)]
        assert client.submit(abs, -1).result() == 1


def test_a_worker_with_another_version_is_refused(tmp_path):
    (tmp_path / "older.py").write_text("import semory._version as v\nv.__version__ = '0.0.1'")
    with distributed.LocalCluster(n_workers=0, processes=True, **LOOPBACK) as cluster:
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--no-nanny"]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command += ["--preload", str(tmp_path / "older.py")]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ) as worker:
            try:
                cluster.wait_for_workers(1, timeout=120)
                with pytest.raises(SemoryError, match=r"A worker has Semory 0\.0\.1"):
                    list(on_cluster(operator.add, WORK, cluster))
            finally:
                worker.kill()


def test_a_scheduler_that_dies_gets_advice(cluster, monkeypatch):
    monkeypatch.setattr("semory.core.cluster._CONNECT_SECONDS", 1)
    results = on_cluster(operator.add, WORK, cluster.scheduler_address)
    next(results)
    cluster.close()
    with pytest.raises(SemoryError, match="run the command again"):
        list(results)
