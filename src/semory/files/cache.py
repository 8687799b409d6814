"""Where slow results are kept between runs."""

import contextlib
import functools
import io
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs
import polars as pl

from semory.core.digest import digest
from semory.core.errors import SemoryError
from semory.files.export import replacing


def cache_folder() -> Path:
    """The folder that `SEMORY_CACHE` names, or else the user's usual one."""
    return Path(os.environ.get("SEMORY_CACHE") or platformdirs.user_cache_dir("semory", False))


def cached_table(kind: str, key: str, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """A table from the cache, or else as it is made now and kept for the next time."""
    path = cache_folder() / kind / f"{key}.parquet"
    with contextlib.suppress(OSError, pl.exceptions.PolarsError):
        return pl.read_parquet(io.BytesIO(path.read_bytes()))
    table = make()
    with contextlib.suppress(OSError, SemoryError):  # A cache only saves time.
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            table.write_parquet(file)
    return table


@functools.cache
def simulation_code(caller: str) -> str:
    """A digest of a file and of the model and tasks that it runs, whose constants are settings."""
    folders = [Path(__file__).parents[1] / package for package in ("attractor", "tasks")]
    files = [Path(caller), *(file for folder in folders for file in sorted(folder.rglob("*.py")))]
    return digest([file.read_bytes() for file in files])
