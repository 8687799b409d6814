"""An uploaded table, and how to read it. The page offers what the command line's options do."""

import functools
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from flask import request

import semory
from semory.lab.uploads import File
from semory.lab.views import notices

ENCODINGS = {
    "": "Unicode or Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "mac-roman": "Older Macs",
    "gbk": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
}

_BELOW = "under “How the file is read”"
_ON_THE_PAGE = {
    r" \w+ \d+ would be read as .*(?= Give --column)": "",
    r"Give --column .*": f"Say what each column holds, {_BELOW}.",
    r"say so with --column NAME=TASK": "give it that name in the file",
    r"(give|use) --column .*": f"say so {_BELOW}.",
    r"with --items(, or in a column 'items')?": "in a column 'items'",
    r", write 50/64, or use --items": " or write 50/64",
    r"--column NAME=ROLE changes that": f"You can change that {_BELOW}",
    r"Name its code page with --encoding.*": f"Choose its alphabet {_BELOW}.",
    r" To merge them, give --merge-case.*": "",
}
# How files begin that people take for tables, though no program can read a table from them.
_NO_TABLES = {
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF": "a picture or a recording",
    rb"(?s)PK\x03\x04.*word/document\.xml|\{\\rtf": "a word processor's document",
    rb"(?i)\s*<(!doctype html|html)": "a web page",
}

T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    """What the user has said about a table."""

    roles: tuple[str, ...] = ()
    """That of each column in turn, or nothing where it is left to the reader."""
    encoding: str = ""
    header: bool = False
    """Whether the first row names the columns, though it does not seem to."""

    @classmethod
    def sent(cls) -> "Options":
        said = request.args
        return cls(
            tuple(said.getlist("column")), said.get("encoding", ""), bool(said.get("header"))
        )

    def columns(self, table: semory.ColumnError) -> dict[Any, str]:
        """The roles as a reader takes them. Naming a column by its first cell makes a header."""
        names = table.first_row if self.header else table.headings
        return {name: role for name, role in zip(names, self.roles, strict=False) if name and role}


@dataclass(frozen=True)
class Reading(Generic[T]):
    """What came of reading a file: its content, or else a problem."""

    file: File
    content: T | None = None
    problem: str = ""
    notices: list[str] = field(default_factory=list)
    options: Options = field(default_factory=Options)
    table: semory.ColumnError | None = None
    """The headings, first row and possible roles of a table that left room for doubt."""

    def result(self) -> T:
        if self.content is None:
            raise semory.InputError(self.problem)
        return self.content


def read(file: File, reader: Callable[..., T], role: str = "", remedy: str = "") -> Reading[T]:
    """Read a file with the options in the request. A problem that they cannot mend is an error.

    `reader` takes a path, `columns` and `encoding`, and gives `role` to one column at most. Where
    the page offers no options, give a `remedy` to suggest in their place.
    """
    _refuse_documents(file)
    options, ending = Options.sent(), re.search(r"\.[a-z]{1,9}(\.gz)?$", file.name.lower())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload" + (ending[0] if ending else ""))
        path.write_bytes(file.data)
        reader = functools.partial(reader, path, encoding=options.encoding or None)
        table = _table(reader, role) if options != Options() else None
        content, problem, given = _attempt(reader, options.columns(table) if table else {})
        if role and not table and (problem or given):
            table = _table(reader, role)
    if isinstance(problem, semory.ColumnError) and len(problem.headings) == 1:
        raise semory.InputError(
            f"{file.name} has one column only. Upload a table with several, as CSV or xlsx."
        )
    said, *given = (_reworded(str(each), path, file, remedy) for each in (problem or "", *given))
    if problem and _BELOW not in said and options == Options():
        raise semory.InputError(said)
    return Reading(file, content, said, given, options, table)


def _table(reader: Callable[..., Any], role: str) -> semory.ColumnError | None:
    """A table's description, which comes with the error for a role that two columns claim."""
    problem = _attempt(reader, {1: role, 2: role})[1]
    return problem if isinstance(problem, semory.ColumnError) else None


def _attempt(
    reader: Callable[..., T], columns: dict[Any, str]
) -> tuple[T | None, semory.SemoryError | None, list[str]]:
    try:
        with notices() as given:
            content = reader(columns=columns or None)
    except semory.SemoryError as error:
        return None, error, []
    return content, None, given


def _refuse_documents(file: File) -> None:
    for start, kind in _NO_TABLES.items():
        if re.match(start, file.data):
            raise semory.InputError(
                f"{file.name} is {kind}, which the lab cannot read as a table. Copy its contents "
                "into a spreadsheet, save that as CSV or xlsx, and upload it."
            )


def _reworded(message: str, path: Path, file: File, remedy: str) -> str:
    """A message with the page's remedies in place of options, and the user's name for the file."""
    for option, words in _ON_THE_PAGE.items():
        message = re.sub(option, words, message)
    if remedy:
        message = re.sub(rf"(?<=\. )[^.]*{_BELOW}\.", remedy, message)
    return message.replace(str(path), file.name)
