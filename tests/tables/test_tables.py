import gzip
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from symgrad.errors import DataError
from symgrad.tables import match_headers, open_table, read_array, resembling

SAMPLES = sorted((Path(__file__).parents[1] / "cases" / "tables").glob("[!.]*"))
WEEKS, EATEN = [2.5, 7, 13.5, 16, 22, 27], [5, 20, 14, 32, 22.5, 38]


def read(source, names="x y", drop=False, **options):
    names = names.split()
    if isinstance(source, str):
        source = io.BytesIO(source.encode())
    table = open_table(source, [*names, "a", "b"], **options)
    found = match_headers(names, table.headers)
    return [array.tolist() for array in table.columns([found[n] for n in names], drop).arrays]


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_one_table_however_it_was_saved(path):
    assert read(path, "weeks eaten") == [WEEKS, EATEN]


@pytest.mark.parametrize(
    "text",
    [
        "x|y\n1500.5|-2\n3|4\n",
        "# x y\n1500.5 -2\n# a remark\n3 4\n",
        "sep=;\nx;y\n1.500,5;-2\n3;4\n",
        "x;y\n1 500,5;-2\n3;4\n",
        'x,y\n"1,500.5",-2\n3,4\n',
        "x y\n1500,5 -2\n3 4\n",
        "Run 7, of x and y\nmade,2024\n\nX (m),Y [s],note\n1500.5,-2,fine\n3,4\n",
        "x (m)    y (m / s)\n1500.5   -2\n3        4\n",
        "y,x\r-2,1.5005e3\r4,3\r",
    ],
)
def test_ways_of_writing_a_table(text):
    assert read(text) == [[1500.5, 3], [-2, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n\n3,\n", "row 4 has nothing under “y”"),
        ("x,y\n1,2\nn/a,4\n", "row 3 has “n/a” under “x”"),
        ("x,y\n1,2\n1e999,4\n", "row 3 has “1e999”"),
        ("k,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "row 4 is a summary"),
        ("x,y\n1,2\n2,3\n3,5\n4,1\n10,11\n", "row 6 is the sum"),
        ("x,y\n1,2\n1,5,2,5\n", "row 3 has 4 cells"),
        ("x y z\n1 2 3\n4 6\n", "row 3 has 2 cells"),
        ("x;y\n1,234;2\n5;6\n", "row 2 has “1,234”, whose comma"),
        ("x;y\n1,5;2\n2.5;6\n", "row 3 has “2.5”"),
        ("x,y,X\n", "no rows"),
        ("x,x,y\n1,2,3\n", "could mean"),
        ("1,2\n3,4\n", "no header"),
        (" \n", "is empty"),
    ],
)
def test_refusals_name_the_row(text, message):
    with pytest.raises(DataError, match=message):
        read(text)


def test_a_doubtful_comma_is_settled_by_the_option_or_by_another_cell():
    assert read("x;y\n1,234;2\n", decimal=",")[0] == [1.234]
    assert read("x;y\n1,234;2\n", decimal=".")[0] == [1234]
    assert read("x;y\n1,234;2,5\n")[0] == [1.234]


def test_bad_rows_are_dropped_on_request_and_unused_columns_may_hold_anything():
    text = "k,x,y\n,1,2\n?,,9\nc,3,4\nTotal,4,15\n"
    assert read(text, drop=True) == [[1, 3], [2, 4]]


def test_a_large_file_is_read_like_a_small_one():
    numbers = np.random.default_rng(0).normal(size=(25_000, 2))
    rows = "".join(f"k;{x!r};{y!r}\n" for x, y in numbers.tolist()).replace(".", ",")
    text = f"Title\n\nname;x;y\n{rows}"
    assert read(text) == numbers.T.tolist()
    with pytest.raises(DataError, match="row 25004 has nothing under “x”"):
        read(text + "k;;1\n")
    with pytest.raises(DataError, match="row 25004 is a summary"):
        read(text + "Total;1;1\n")


def test_a_workbook_is_searched_for_the_sheet_with_the_columns(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on x"])
    for title in ("first", "second"):
        sheet = book.create_sheet(title)
        for row in (["Survey"], [], [None, "X", "y"], [None, 1, len(title)], [None, "2,5", 4]):
            sheet.append(row)
        book.save(tmp_path / f"{title}.xlsx")
    assert read(tmp_path / "first.xlsx") == [[1, 2.5], [5, 4]]
    with pytest.raises(DataError, match="“first” and “second”"):
        read(tmp_path / "second.xlsx")
    assert read(tmp_path / "second.xlsx", sheet="second")[1] == [6, 4]


def test_frames_and_mappings():
    frame = pd.DataFrame({"x": [1, 2, None], "y": ["3", "4.5", "6"]}, index=["p", "q", "r"])
    with pytest.raises(DataError, match="index r"):
        read(frame)
    assert read(frame, drop=True) == [[1, 2], [3, 4.5]]
    assert read({"x": range(2), "y": np.array([True, False])}) == [[0, 1], [1, 0]]
    with pytest.raises(DataError, match="equally long"):
        read({"x": [1, 2], "y": [1]})
    with pytest.raises(DataError, match="index 1"):
        read({"x": np.ma.array([1.0, 2], mask=[0, 1]), "y": [1, 2]})


def test_an_exact_name_wins_over_another_case():
    assert match_headers(["T", "t", "body_mass"], ["t", "Body Mass (kg)"]) == {
        "t": 0,
        "body_mass": 1,
    }


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("weks", "weeks"),
        ("temp", "Temperature"),
        ("x3", "x2"),
        ("emperature", "Temperature"),
        ("weeks0", None),
        ("rate", None),
    ],
)
def test_names_that_look_like_a_slip(name, header):
    assert resembling(name, ["weeks", "Temperature", "x2", "date"], used=[0]) == header


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("p;q\n1,5;2\n3;4\n", [[1.5, 2], [3, 4]]),
        ("1 2 3\n", [1, 2, 3]),
        ("b\n1.5\n2\n", [1.5, 2]),
    ],
)
def test_arrays_from_text(tmp_path, text, expected):
    (tmp_path / "a.csv").write_text(text)
    assert read_array(tmp_path / "a.csv").tolist() == expected


def test_arrays_from_npy_but_never_from_a_pickle(tmp_path):
    np.save(tmp_path / "a.npy", np.eye(2))
    assert read_array(tmp_path / "a.npy").tolist() == [[1, 0], [0, 1]]
    np.save(tmp_path / "o.npy", np.array([{}], object))
    with pytest.raises(DataError, match="not a .npy file of numbers"):
        read_array(tmp_path / "o.npy")


@pytest.mark.parametrize(
    "rows",
    [
        "Total,15,30 a,1,2 b,2,4 c,3,7 d,4,8 e,5,9",
        "All,15,30 a,1,2 b,2,4 c,3,7 d,4,8 e,5,9",
        "a,1,2 b,2,4 North-total,3,6 c,3,7 d,4,8 e,5,9 South-total,12,24 Total,15,30",
        "a,1,2 b,2,4 c,3,7 d,4,8 e,5,9 Median,3,7",
        "Average,1,2 Total-Recall,2,4 c,3,7 d,4,8 Average,5,9",
    ],
)
def test_summaries_are_told_from_observations_wherever_they_stand(rows):
    text = "\n".join(["k,x,y", *rows.split()])
    assert read(text, drop=True) == [[1, 2, 3, 4, 5], [2, 4, 7, 8, 9]]


X, Y = [1.31, 2.57, 3.02, 4.88, 6.45, 7.19], [2.61, 3.35, 3.41, 4.52, 5.19, 5.63]
ROWS = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))


@pytest.mark.parametrize(
    ("footer", "cause"),
    [
        ("4.237,4.118", "row 8 is the mean"),
        ("4.24,4.12\n2.32,1.18", "row 8 is the mean"),
        ("25.4,24.7", "row 8 is the sum"),
        ("8.2,9999", "code for a missing value"),
    ],
)
def test_last_rows_that_are_no_observations_need_no_label(footer, cause):
    with pytest.raises(DataError, match=cause):
        read(ROWS + footer)
    assert read(ROWS + footer, drop=True) == [X, Y]


def test_a_centre_point_is_no_mean_row():
    assert read("x,y\n1,2\n2,4\n4,8\n5,10\n3,6\n") == [[1, 2, 4, 5, 3], [2, 4, 8, 10, 6]]


def test_an_index_and_records_are_columns():
    frame = pd.DataFrame({"x": X, "y": Y})
    assert read(frame.set_index("x")) == read(frame.to_dict("records")) == [X, Y]


def test_a_compressed_file_is_called_so():
    with pytest.raises(DataError, match="compressed"):
        read(io.BytesIO(gzip.compress(ROWS.encode())))
