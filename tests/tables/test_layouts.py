"""Which lines of a file are the header, the data, or neither."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from symgrad.errors import DataError
from symgrad.tables import match_headers, open_table, read_array, read_arrays

XY = [[1, 2, 3], [2.5, 4, 7]]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("x,y\ns,mV\n1,2.5\n2,4\n3,7\n", "units: s, mV"),
        ("x y\n(s) (furlong)\n1 2.5\n2 4\n3 7\n", "units: s, furlong"),
        ("# x y\n# s m\n1 2.5\n2 4\n3 7\n", "comment in row 1"),
        ("# columns: x y\n# -----\n1 2.5\n2 4\n3 7\n", "comment in row 1"),
        ("# y x\nx y\n1 2.5\n2 4\n3 7\n", None),
        ('"x" "y"\n"7" 1 2.5\n"8" 2 4\n"9" 3 7\n', "names the rows"),
        ("x\ty\np\t1\t2.5\nq\t2\t4\nr\t3\t7\n", "names the rows"),
        ('x y name\n1 2.5 "red car"\n2 4\t"old \\"van\\""\n3 7 bus\n', None),
        ("x,y,note\n1,2.5\n2,4\n3,7\n", None),
        ("x (s) y [m]\n1 2.5\n2 4\n3 7\n", None),
        ("x/s,\ty/mV\n1,\t2.5\n2,\t4\n3,\t7\n", None),
        ("| x | y |\n|:--|--:|\n| 1 | 2.5 |\n| 2 | 4 |\n| 3 | 7 |\n", None),
        ('x,y\n1,2.5\n# a 5" disc, lost\n#9,9\n2,4 # again\n3,7\n', "comments: rows 3, 4"),
        ('x,y,note\n1,2.5,"two,\nlines"\n2,4,\n3,7,5" disc\n', None),
        ("x,y\n1,2.5\n2,4\n3,7\n\nSource: our own\n", "below the data: row 6"),
        ("Model,Q7\nLength,3\n\nx,y\n1,2.5\n2,4\n3,7\n", "above the data: rows 1, 2"),
        ("run,x,y\n#1,1,2.5\n#2,2,4\n#3,3,7\n", None),
    ],
)
def test_layouts_and_what_is_said_of_them(columns, text, note):
    found = columns(text)
    assert [array.tolist() for array in found.arrays] == XY
    assert note in " ".join(found.notes) if note else not found.notes


def test_a_row_of_units_is_no_header_though_it_has_the_models_names():
    table = open_table(io.BytesIO(b"t,s\ns,m\n1,2\n2,4\n"), ["s", "m", "t", "c"])
    assert (table.headers, table.units) == (["t", "s"], ["s", "m"])


@pytest.mark.parametrize(
    ("text", "code", "place"),
    [
        ("# y versus x\n1 2 3\n4 5 6\n", "no-header", ""),
        ("# y vs. x\n1,2\n3,4\n", "no-header", ""),
        ("x y\n1 2 5\n2 3 5\n", "ragged-row", "row 2.*columns="),
        ("# Made by:  b\n# long ago\n1 2 3\n4 5 6\n", "no-header", ""),
        ("x,y\n1,2\n3,4\n5 6\n", "bad-row", "row 4"),
        ("1.5,2.1\n124,422.2\n3.5,6.2\n", "no-header", ""),
        ('x,y,k\n1,2,a\n3,6,"odd\n4,9,z\n', "open-quote", "row 3"),
        ('x,y,k\n1,2,"a\n3,6,b\n4,9,5"\n5,9,c\n', "open-quote", "row 2"),
        ("x,y\n1,2\n#N/A,#N/A\n3,4\n", "bad-row", "row 3"),
        ("x,y\nNA,NA\n1,2\n3,4\n", "bad-row", "row 2"),
        ("k,x,y\np,1,2\n#q,2,9\nr,3,4\n", "bad-row", "row 3"),
        ("x,y\n1,2\n2,-999\n3,4\n4,5\n", "bad-row", "row 3"),
        ("# Missing values: -99.99\nx,y\n1,2\n2,-99.990\n", "bad-row", "row 4"),
        ("x,y\n1,2\n2,5\n3,5\n\n2,4\n1,1.73\n", "bad-row", "row 6"),
    ],
)
def test_no_row_is_lost_or_fitted_in_silence(columns, text, code, place):
    with pytest.raises(DataError, match=place or "header") as caught:
        columns(text)
    assert caught.value.code == code


def test_a_footer_goes_as_a_whole_and_a_lookalike_can_stay(values):
    rows = "k,x,y\nA,1,2.5\nB,2,4\nC,3,7\n"
    assert values(rows + "Mean,2,4.5\nSD,1,2.29\nMin,1,2.5\nMax,3,7\n", drop=True) == XY
    assert values(rows + "SD,1,2.29\nn,3,3\n", drop=True) == XY
    assert values(rows + "SD,4,9\nMax,5,8\n")[0] == [1, 2, 3, 4, 5]  # a state and a person
    assert values(rows + "Total,4,9\n", keep=True)[0] == [1, 2, 3, 4]


def test_names_for_a_file_with_no_header(values):
    for text in ("1,2.5\n2,4\n3,7\n", "Run 7 of 9\n1 2,5\n2 4\n3 7", "p;q\n1;2,5\n2;4\n3;7\n"):
        assert values(text, columns=["x", "y"]) == XY
    assert values(np.transpose(XY), columns="x, y") == XY
    with pytest.raises(DataError, match="row 1 has “oops”"):
        values("oops,1\n1,2.5\n2,4\n3,7\n", columns="x y")
    with pytest.raises(DataError, match="3 cells, but 2 names"):
        values("1,2,3\n4,5,6\n", columns="x y")


def test_errors_in_a_workbook_are_bad_cells(columns, tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, 2], ["#N/A", "#DIV/0!"], [3, 6]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(DataError, match="row 3 has “#N/A”"):
        columns(tmp_path / "a.xlsx")
    assert columns(tmp_path / "a.xlsx", drop=True).places.of(1) == "row 4"


def test_headers():
    assert match_headers(["t", "price"], ["t/s", "price/earnings"]) == {"t": 0}
    with pytest.raises(DataError, match="t could be the column “T”"):
        match_headers(["V", "t"], ["time (s)", "T (C)", "V (mV)"])
    repeated = open_table(io.BytesIO(b"x,x\n1,2\n")).headers
    assert match_headers(["x (column 2)"], repeated) == {"x (column 2)": 1}


def test_arrays_as_pandas_and_r_save_them(tmp_path):
    matrix, path = np.transpose(XY), tmp_path / "a.csv"
    for text in (
        pd.DataFrame(matrix).to_csv(),
        pd.DataFrame(matrix, columns=["p", "q"]).to_csv(),
        pd.DataFrame(matrix).to_csv(index=False, header=False),
        '"V1" "V2"\n"1" 1 2.5\n"2" 2 4\n"3" 3 7\n',
    ):
        path.write_text(text)
        assert read_array(path).tolist() == matrix.tolist()
    for saved in (pd.DataFrame(matrix), pd.Series(XY[1])):
        saved.to_csv(path, index=False)
        with pytest.raises(DataError, match="header that pandas writes"):
            read_array(path)
    path.write_text("NA,NA\n1,2\n3,4\n")
    with pytest.raises(DataError, match="row 1 has “NA”"):
        read_array(path)
    path.write_text("1 200\n2 300\n")
    assert read_array(path).tolist() == [[1, 200], [2, 300]]


def test_masks_and_indexes_of_arrays():
    y = pd.Series([1.0, 2, 3])
    with pytest.raises(DataError, match="masked"):
        read_arrays({"y": np.ma.masked_equal([1, -9], -9)})
    with pytest.raises(DataError, match="different indexes"):
        read_arrays({"X": y.to_frame(), "y": y[::-1]})
    assert list(read_arrays({"y": y, "w": y.set_axis(list("pqr"))})) == ["y", "w"]
