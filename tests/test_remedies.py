"""One error, and the option that mends it as each front end names it."""

import pickle

import pytest
from click.testing import CliRunner

import symgrad as sg
from symgrad.cli import main
from symgrad.web import jobs

MODEL, TABLE = "y = a + b*x", "x,y\n1,2\n2,oops\n3,5\n4,6\n"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "data.csv").write_text(TABLE)
    return tmp_path / "data.csv"


def test_in_python(table):
    with pytest.raises(sg.SymgradError, match=r"with drop_bad_rows=True\.$") as caught:
        sg.fit(MODEL, table)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.remedy.options) == ("bad-row", [("drop_bad_rows", True)])


def test_on_the_command_line(table):
    assert (
        CliRunner().invoke(main, ["fit", MODEL, str(table)]).output.endswith("--drop-bad-rows.\n")
    )
    assert "or give --wrt." in CliRunner().invoke(main, ["derive", "a^T b"]).output


def test_in_a_sheet_also_from_the_command_line(table):
    sheet = table.with_name("sheet.toml")
    sheet.write_text(f'[[exercise]]\nmodel = "{MODEL}"\ndata = "data.csv"\n')
    assert "with drop_bad_rows = true." in CliRunner().invoke(main, ["sheet", str(sheet)]).output
    with pytest.raises(sg.SymgradError) as caught:
        sg.sheet(sheet)
    assert caught.value.code == "bad-row"


def test_on_the_page():
    reply = jobs.answer("derive", {"cost": "a^T b"}, None)
    assert reply["code"] == "no-variable" and reply["error"].endswith("give “Variables”.")
