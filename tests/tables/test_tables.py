import csv
import datetime
import gzip
import io
import random
import unicodedata
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import example, given
from hypothesis import strategies as st

from semory.core.errors import InputError, LimitError, Notice
from semory.tables import content, delimited, numbering
from semory.tables.content import Content
from semory.tables.reading import Reading
from semory.tables.roles import Role
from semory.tables.sources import read_table

CLEAN = "name,kind,size\nZoë,café,1.5\n007,NA,2\nnull,nan,0.25\n"
NAMES, KINDS, SIZES = ["Zoë", "007", "null"], ["café", "NA", "nan"], [1.5, 2, 0.25]
COLUMNS = {"name": NAMES, "kind": KINDS, "size": SIZES}
ROLES = (Role("name"), Role("size"))
SEEDS = range(250)
LINES = CLEAN.splitlines()


@pytest.fixture(params=["row by row", "in blocks"])
def read(request, tmp_path, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(delimited, "LARGE", 0)
        monkeypatch.setattr(delimited, "_BLOCK_BYTES", 15)

    def from_text(text, name="d[1].csv", words=ROLES, **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / name, words, **options)

    return from_text


def is_clean(table):
    found = table.text("name").to_list(), table.text("kind").to_list(), list(table.numbers("size"))
    return found == (NAMES, KINDS, SIZES) and len(table.columns) == 3


def workbook(path, *sheets, at=(0, 0)):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for line, row in enumerate(rows):
                sheet.write_row(at[0] + line, at[1], row)
    return path


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 big": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed ends": CLEAN.replace("\n", "\r\n", 1).replace("2\n", "2\r"),
    "no last end": CLEAN.rstrip(),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "title": "My table; first try\n\n" + CLEAN,
    "padded title": "My table,,\n,,\n" + CLEAN,
    "export details": "Exported,today\nBy,me\n\n" + CLEAN,
    "comments": "# made by hand, slowly, once, then\n#\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n\n" + CLEAN.replace("2\n", "2\n\n,,\n  \n") + ",,\n\n",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in LINES),
    "r": "".join(f'"{at or ""}",{line}\n' for at, line in enumerate(LINES)),
    "r without corner": "".join(f"{at}," * (at > 0) + f"{line}\n" for at, line in enumerate(LINES)),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\N{NO-BREAK SPACE}\n"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in LINES),
    "loosely quoted": "".join('"' + line.replace(",", '" , "') + '" \n' for line in LINES),
    "capitals": CLEAN.replace("name,kind,size", "NAME,Kind,Size"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "json lines": pl.DataFrame(COLUMNS, strict=False).write_ndjson(),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_file_reads_as_the_clean_one(read, form):
    assert is_clean(read(FORMS[form]))


def test_spaces_separate_cells_where_nothing_else_does(read):
    assert is_clean(read("# A list\n" + CLEAN.replace(",", "  "), "list.txt"))
    assert read("general color\ndark red\n").columns == ["general color"]


def test_other_kinds_of_file(tmp_path):
    frame = pl.DataFrame(COLUMNS, strict=False)
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_json(tmp_path / "t.json")
    pd.DataFrame(COLUMNS).set_axis([5, 3, 9]).to_parquet(tmp_path / "pandas.parquet")
    workbook(tmp_path / "t.XLSX", [], [["Title"], [], frame.columns, *frame.rows()], at=(2, 1))
    assert [is_clean(read_table(path, ["name"])) for path in tmp_path.iterdir()] == [True] * 4


@pytest.mark.parametrize(
    "source",
    [
        COLUMNS,
        pl.DataFrame(COLUMNS, strict=False).lazy(),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).set_index("name"),
        pd.DataFrame(COLUMNS).astype({"kind": "category", "size": "Float64"}),
        pd.DataFrame(COLUMNS).to_dict("records"),
        [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)],
        np.array([line.split(",") for line in LINES]),
    ],
)
def test_frames_and_rows(source):
    assert is_clean(read_table(source))


def test_typed_cells_read_as_they_would_be_typed(tmp_path):
    rows = [list("abcd"), [7.0, True, datetime.date(2020, 1, 2), 0.1]]
    for source in (
        rows,
        workbook(tmp_path / "t.xlsx", rows),
        pl.DataFrame(rows[1:], rows[0], orient="row"),
    ):
        assert read_table(source).cells.row(0) == ("7", "true", "2020-01-02", "0.1")


def test_a_second_sheet_is_mentioned(tmp_path):
    with pytest.warns(Notice, match="read the sheet 'Sheet1', and not 'Sheet2'"):
        read_table(workbook(tmp_path / "t.xlsx", [["a"], [1]], [["b"], [2]]))


def test_the_sheet_with_the_expected_header_is_read(tmp_path):
    with pytest.warns(Notice, match="read the sheet 'Sheet2'"):
        read_table(workbook(tmp_path / "t.xlsx", [["Notes"]], [["name"], ["a"]]), ["name"])


def test_a_short_row_is_not_hidden_by_a_long_one(read):
    with pytest.raises(InputError, match="line 2: this row has 1 cell"):
        read("name,size\na\nb,1,")


def test_a_title_that_no_header_vouches_for_is_mentioned(read):
    with pytest.warns(Notice, match="took line 1 for a title"):
        table = read("tony loves maria\nbob,loves,tony\n", headless=True)
    assert (table.named, len(table)) == (False, 1)


def test_data_is_not_taken_for_a_header(read):
    assert len(read("a,b,c\nname,is,size\n", headless=True)) == 2
    assert read(",name,b\nname,0,1\nb,1,0\n").columns == ["column 1", "name", "b"]
    assert read("# of legs,kind\n4,dog\n").columns == ["# of legs", "kind"]


def test_numbers_that_name_a_square_matrix_are_kept(read):
    assert read(",1,2\n1,0,5\n2,5,0\n").text("column 1").to_list() == ["1", "2"]


def test_quotation_marks_in_plain_tsv_are_text(read):
    table = read('"Weird Al" Yankovic\tsings\t5" single\n', "t.tsv", headless=True)
    assert table.cells.row(0) == ('"Weird Al" Yankovic', "sings", '5" single')


def test_empty_rows_can_keep_their_places(read):
    table = read("name,size\na,1\n,\n\nb,2\n,\n", keep_empty=True)
    assert table.cells.rows() == [("a", "1"), (None, None), ("b", "2")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,size\na,1\n\nb\n", r"\.csv, line 4: this row has 1 cell, but the header has 2"),
        ('name,size\n"a\nb",1\nc,2,3\n', "line 4: this row has 3 cells"),
        ('name,size\na,1\nb,"2\nc,3\n', "line 3: a cell opens with a quotation mark"),
        ("name,size\na,1\nb\0,2\n", "line 3: a NUL"),
        ("name,size,name\n1,2,3\n", "more than one column named 'name'"),
        ("^a$,size\n1,2\n", "cannot be a pattern"),
        ("name,sise\na,1\n", "no column 'size'. Did you mean 'sise'"),
        ("name,SIZE,Size\na,1,2\n", "could be any of"),
        ("name,size\na,1\nb,big\n", "line 3: the cell under 'size' holds 'big'"),
        ("name,size\na,-1\n", "not a number from 0 up"),
        ("name,size\na,NaN\n", "line 2"),
        ("name,size\na,\n", "line 2: the cell under 'size' is empty"),
        ('name,size\na,"1,234"\n', "unclear"),
        ("name;size\na;1.234\nb;2,5\n", "line 2.*unclear"),
        ("name;size\na;950\nb;1.200\n", "line 3.*unclear"),
        ('{"size": 1}\n{"size": \n', "line 2: this is not JSON"),
        ('{"size": [1]}\n', "line 1: a cell must hold one"),
        ('{"size": ' + "[" * 5000, "line 1: this is not JSON"),
        (" \n,,\n", "is empty"),
        (gzip.compress(b"name,size\n" * 9, mtime=0)[:-9], "damaged gzip"),
        (b"PK\x03\x04 no more", "not a workbook"),
        (b"PAR1 no more PAR1", "damaged Parquet"),
    ],
    ids=range(22),
)
def test_a_fault_names_its_place_and_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).numbers("size", low=0)


def test_a_matrix_of_numbers(read):
    table = read("a;b\n1,234;NA\n\N{MINUS SIGN}2;1e3\n")
    assert table.numbers(["a", "b"], missing=0).tolist() == [[1.234, 0], [-2, 1000]]
    with pytest.raises(InputError, match=r"line 2: the cell under 'a'.*whole number"):
        table.numbers(["a", "b"], whole=True)


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf"]), max_size=30))
def test_valid_utf8_is_never_taken_for_anything_else(text):
    for whole in (text, f"# encoding: cp1252\n{text}"):
        assert Content("f", whole.encode()).utf8.decode() == whole


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Cannot read"):
            read_table(path)


def test_limits(read, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(1_000_000, 16_000, "b")
    with pytest.raises(LimitError, match="cells"):
        read_table(tmp_path / "far.xlsx")
    with pytest.raises(LimitError, match="columns"):
        read("a," * 60_000)
    monkeypatch.setattr(content, "_FREE_BYTES", 1000)
    with pytest.raises(LimitError, match="unpacked"):
        read(gzip.compress(b"a,b\n" * 100_000))


@given(st.lists(st.lists(st.text('ab,;"é \n', max_size=4), min_size=2, max_size=2), max_size=6))
@example([["\n", ';"']])
def test_what_the_csv_module_writes_comes_back(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["name", "size"], *rows])
    table = delimited.read_delimited(text.getvalue().encode(), Reading("t.csv", words=["name"]))
    tidy = [tuple(cell.strip() or None for cell in row) for row in rows]
    assert table.cells.rows() == [row for row in tidy if any(row)]


def mangled(seed):
    draw = random.Random(seed)
    data = draw.choice(list(FORMS.values()))
    data = data if isinstance(data, bytes) else data.encode()
    for _ in range(draw.randint(1, 3)):
        at = draw.randrange(len(data) + 1)
        piece = draw.choice(
            [
                b"",
                b'"',
                b'""',
                b",",
                b";",
                b"\t",
                b" ",
                b"\n",
                b"\r",
                b"\xe9",
                b"\0",
                b"\xef\xbb\xbf",
                b"# ",
            ]
        )
        data = data[:at] + piece + data[at + draw.choice([0, 0, 1, 5]) :]
    return data


def outcome(data, seed, compact=False):
    try:
        with warnings.catch_warnings(action="ignore"):
            found = Content(("t.csv", "t.txt", "t.tsv")[seed % 3], data)
            table = read_table(found, ["name", "size"], headless=seed % 2, compact=compact)
    except InputError as error:
        return str(error)
    return {name: table.text(name, missing=True).to_list() for name in table.columns}, list(
        table.lines
    )


@pytest.mark.parametrize("kernel", [False, True])
def test_damaged_text_reads_alike_by_every_route(monkeypatch, kernel):
    monkeypatch.setattr(numbering, "numba_is_loaded", lambda: kernel)
    slowly = [outcome(mangled(seed), seed) for seed in SEEDS]
    monkeypatch.setattr(delimited, "LARGE", 0)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 30)
    for seed, expected in zip(SEEDS, slowly, strict=True):
        assert outcome(mangled(seed), seed, compact=seed % 5 < 3) == expected, mangled(seed)
