"""A lesion study's folder: its results, and while it runs the parts that are done."""

import contextlib
import io
import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from semory.attractor.model import AttractorModel
from semory.core.errors import InputError, SemoryError, listing
from semory.files import folders
from semory.files.export import csv_text, replacing
from semory.files.saved import save
from semory.files.study_file import PATHS, study_text
from semory.studies.lesions.design import Study
from semory.studies.lesions.options import changed_functions
from semory.tables.sources import read_table

_RESULTS = ("summary.csv", "trials.parquet", "report.html", "unfinished")
_STUDY = "study.toml"


@dataclass(frozen=True)
class StudyFolder:
    """A folder that one study has claimed."""

    path: Path

    @classmethod
    @contextlib.contextmanager
    def claim(
        cls, path: Path, study: Study, identity: str, overwrite: bool, encoder: str | None = None
    ) -> Iterator[Self]:
        """Hold the folder, and write the file that reruns the study, with this very `encoder`."""
        options, copies = dict(study.recorded), {}
        for key in (*PATHS, "familiarity"):  # What came from memory must be there for a rerun.
            if options.get(key) is not None and not _is_paths(options[key]):
                copy = path / f"study-{key}.{_suffix(options[key])}"
                copies[copy], options[key] = options[key], copy
        as_given, earlier = study_text(options, path), _earlier(path)
        text = study_text(options | {"encoder": encoder}, path) if encoder else as_given
        if earlier and not overwrite and (changed := changed_functions(earlier, study)):
            raise InputError(
                f"{path} holds results from before {listing(changed)} changed, in code or in a "
                "value that it uses. Choose another folder, or start again with overwrite=True."
            )
        # The user's own file keeps its comments.
        written = earlier is not None and study_text(earlier.options(), path) in (text, as_given)
        names = [*_RESULTS, *(copy.name for copy in copies), *[_STUDY] * (not written)]
        if (path / _STUDY).exists() and not (written or overwrite):
            raise InputError(
                f"{path / _STUDY} describes another study, or has been edited. To run it, give it "
                "as the study. Otherwise choose another folder, or replace it with --overwrite."
            )
        with folders.claim(path, identity, names, overwrite):
            for copy, given in copies.items():
                _write_copy(given, copy)
            if not written:
                folders.write_text(path / _STUDY, text)
            yield cls(path)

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


def _earlier(folder: Path) -> Study | None:
    """The study whose file the folder holds, if it holds a sound one."""
    with contextlib.suppress(InputError, OSError):
        return Study.read(folder / _STUDY)
    return None


def _suffix(given: Any) -> str:
    if isinstance(given, AttractorModel):
        return "semory"
    return "npy" if isinstance(given, np.ndarray) else "parquet"


def _write_copy(given: Any, path: Path) -> None:
    if isinstance(given, AttractorModel):
        save(given, path)
        return
    with replacing(path) as file:
        if isinstance(given, np.ndarray):
            np.save(file, given)
        else:
            read_table(given).cells.write_parquet(file)
