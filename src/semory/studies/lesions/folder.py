"""A lesion study's folder: its results, and while it runs the parts that are done."""

import contextlib
import io
import itertools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from semory.attractor.material import Material
from semory.core.errors import InputError, SemoryError
from semory.files import folders
from semory.files.export import csv_text, replacing
from semory.files.study_file import PATHS, study_text
from semory.studies.lesions.design import Study
from semory.tables.sources import read_table

_RESULTS = ("summary.csv", "trials.parquet", "report.html", "unfinished")
_STUDY = "study.toml"


@dataclass(frozen=True)
class StudyFolder:
    """A folder that one study has claimed."""

    path: Path

    @classmethod
    def claim(cls, path: Path, study: Study, material: Material, overwrite: bool) -> "StudyFolder":
        """Take the folder, and write the file that reruns the study."""
        options, copies = study.options(), {}
        for key in PATHS:  # Material that came from memory must be there for a rerun.
            if options[key] is not None and not _is_paths(options[key]):
                suffix, copies[key] = _as_file(options[key])
                options[key] = path / f"study-{key}.{suffix}"
        text, written = study_text(options, path), False
        with contextlib.suppress(InputError, OSError):  # The user's own file keeps its comments.
            written = study_text(Study.read(path / _STUDY).options(), path) == text
        names = [*_RESULTS, *(options[key].name for key in copies), *[_STUDY] * (not written)]
        folders.claim(path, study.identity(material), names, overwrite)
        for key, content in copies.items():
            with replacing(options[key]) as file:
                file.write(content)
        if not written:
            folders.write_text(path / _STUDY, text)
        return cls(path)

    def parts_done(self) -> int:
        """How many parts, from the first on, an earlier run finished."""
        return next(number for number in itertools.count() if not self._part(number).exists())

    def read_part(self, number: int) -> pl.DataFrame:
        """The trials of a finished part."""
        try:
            return pl.read_ipc(io.BytesIO(self._part(number).read_bytes()))
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{self._part(number)} is damaged. Delete it to go on.") from error

    def write_part(self, number: int, trials: pl.DataFrame) -> None:
        """Keep a part's trials."""
        content = io.BytesIO()
        trials.write_ipc(content, compression="lz4")
        with replacing(self._part(number)) as file:
            file.write(content.getbuffer())

    def join_parts(self) -> pl.LazyFrame:
        """Stream the parts into trials.parquet."""
        parts = [self._part(number) for number in range(self.parts_done())]
        joined = self.path / "trials.parquet"
        try:
            with replacing(joined) as file:
                pl.scan_ipc(parts, glob=False).sink_parquet(file, row_group_size=100_000)
        except pl.exceptions.PolarsError as error:  # How Polars reports a full disk.
            advice = "Is the disk full? The trials are kept, and the same command will try again."
            raise SemoryError(f"Cannot write {joined}: {error}. {advice}") from error
        return pl.scan_parquet(joined.resolve(), glob=False)

    def close(self, summary: pl.DataFrame, report: str) -> None:
        """Write the summary and the report. Only then are the parts let go."""
        folders.write_text(self.path / "summary.csv", csv_text(summary))
        folders.write_text(self.path / "report.html", report)
        folders.discard(self.path / "unfinished")

    def _part(self, number: int) -> Path:
        return self.path / "unfinished" / f"{number}.arrow"


def _is_paths(given: Any) -> bool:
    several = given if isinstance(given, list | tuple) else [given]
    return all(isinstance(each, str | os.PathLike) for each in several)


def _as_file(given: Any) -> tuple[str, bytes]:
    content = io.BytesIO()
    if isinstance(given, np.ndarray):
        np.save(content, given)
        return "npy", content.getvalue()
    read_table(given).cells.write_parquet(content)
    return "parquet", content.getvalue()
