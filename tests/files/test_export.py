import json
import os
import sys

import polars as pl
import pytest

from semory.files.export import csv_text, json_text, replacing

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes and file modes")


def test_formulas_are_escaped_in_csv_and_exact_in_json():
    table = pl.DataFrame(
        {"=a": ["=1+1", " @x", "-1.5", None], "*": [-1, 2, 3, 4], "^b$": ["+x"] * 4}
    )
    assert csv_text(table) == "'=a,*,^b$\n'=1+1,-1,'+x\n' @x,2,'+x\n-1.5,3,'+x\n,4,'+x\n"
    assert csv_text(table.clear()) == "'=a,*,^b$\n"
    assert json.loads(json_text(table)) == table.to_dicts()


@posix
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "file").touch(0o600)
    (tmp_path / "link").symlink_to("file")
    with replacing(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "file").read_bytes() == b"new"
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


@posix
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with replacing(tmp_path / "pipe") as file:
        file.write(b"new")
    assert os.read(reader, 9) == b"new"
    os.close(reader)


def test_a_write_protected_file_is_kept(tmp_path):
    file = tmp_path / "kept"
    file.write_text("mine")
    file.chmod(0o444)
    with pytest.raises(PermissionError, match="write-protected"), replacing(file) as new:
        new.write(b"other")
    assert file.read_text() == "mine"
