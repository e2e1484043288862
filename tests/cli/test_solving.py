import json
import shutil
from pathlib import Path

import numpy as np
import pytest

TEBASAKI = Path(__file__).parents[2] / "worked_examples" / "tebasaki.csv"
LINE = 'fit "eaten = a + b*weeks" tebasaki.csv'


@pytest.fixture(autouse=True)
def data(tmp_path):
    shutil.copy(TEBASAKI, tmp_path)


def params(result):
    return json.loads(result.stdout)["params"]


def test_the_lectures_line(run):
    printed = run(f"{LINE} --plot line.png -o line.md").stdout
    assert "16723/2577" in printed and "909/859" in printed
    assert Path("line.png").read_bytes().startswith(b"\x89PNG")
    assert "16723" in Path("line.md").read_text()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--learning-rate 0.001 --steps 1", {"a": 0.131, "b": 2.354}),
        ("--fix a=0", {"b": 2354 / 1691}),
        ("--bound b=:-1/2", {"a": (131 + 87 / 2) / 6, "b": -0.5}),
        ("--method newton --start a=-3", {"a": 16723 / 2577}),
    ],
)
def test_solver_options(run, options, expected):
    found = params(run(f"{LINE} {options} --json"))
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_bad_rows(run):
    Path("gaps.csv").write_text("x,y\n0,1\n1,oops\n2,5\n3,7\n")
    assert "--drop-bad-rows" in run('fit "y = a + b*x" gaps.csv', status=2).stderr
    found = params(run('fit "y = a + b*x" gaps.csv --drop-bad-rows --json'))
    assert found == pytest.approx({"a": 1, "b": 2})


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (f"{LINE} --learning-rate 0.01", 1),
        ('fit "eaten = a + c + b*weeks" tebasaki.csv', 2),
        ('fit "eaten = a + b*weeks" missing.csv', 2),
        (f"{LINE} --bound b=3", 2),
        (f"{LINE} --plot-kind residuals", 2),
        ('solve "-x^2" --wrt x --let "x in R"', 1),
    ],
)
def test_exit_status(run, line, status):
    assert "Error" in run(line, status).stderr


def test_solve_from_files_and_text(run):
    matrix, target = np.array([[1.0, 1], [1, 2], [1, 3]]), np.array([3.0, 0, 0])
    np.savetxt("a.csv", matrix, delimiter=",")
    ridge = '"||A x - b||^2 + lambda ||x||^2" --wrt x'
    found = params(run(f"solve {ridge} --with A=a.csv --with b=3,0,0 --with lambda=0.1 --json"))
    expected = np.linalg.solve(matrix.T @ matrix + 0.1 * np.eye(2), matrix.T @ target)
    assert found["x"] == pytest.approx(expected)


def test_a_file_with_no_header_and_rows_to_predict(run):
    Path("raw.txt").write_bytes("0 1 б\n1 -1 б\n2 5 б\n3 17 я\n4 19 я\n".encode("cp1251"))
    Path("new.csv").write_bytes("x,g\n10,я\n".encode("cp1251"))
    line = 'fit "y ~ x + g" raw.txt --columns x,y,g --missing -1 --encoding cp1251'
    found = json.loads(run(f"{line} --sigma 0.5 --predict new.csv --json").stdout)
    assert found["predictions"]["value"] == pytest.approx([31])
    assert found["stderr"]["b_x"] == pytest.approx(0.5 / 2.5**0.5)
    assert "90% prediction band" in run(f"{line} --predict new.csv --interval 0.9").stdout
