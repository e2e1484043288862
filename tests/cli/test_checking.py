import csv
import json
from pathlib import Path

import pytest

COST = "$f(x) = x^T x$\n\n"
RIGHT = COST + r"$$\nabla f(x) = x + x = 2x$$"
WRONG = COST + r"$$\nabla f(x) = 3x$$"


@pytest.mark.parametrize(
    ("answer", "status"), [("-1/x", 0), ("-x^-1", 0), ("-2/x", 1), ("-1/(", 2)]
)
def test_an_answer(run, answer, status):
    run(["check", "-log(x)", "--wrt", "x", "--let", "x in R", "--answer", answer], status)


@pytest.mark.parametrize(
    ("text", "status", "verdict"),
    [(RIGHT, 0, "correct"), (WRONG, 1, "wrong"), ("No time, sorry.", 3, "incomplete")],
)
def test_a_file(run, text, status, verdict):
    Path("work.md").write_text(text)
    assert json.loads(run("check work.md --json", status).stdout)["verdict"] == verdict


def test_the_report_never_replaces_the_homework(run):
    Path("work.md").write_text(WRONG)
    assert "is an input" in run("check work.md -o ./work.md", status=2).stderr
    assert Path("work.md").read_text() == WRONG
    assert "work.md:3" in run("check work.md -o report.md", status=1).stdout
    assert "work.md:3" in Path("report.md").read_text()


def test_several_files_leave_nothing_behind(run):
    Path("a.md").write_text(RIGHT)
    Path("b.md").write_text(WRONG)
    assert "b.md:3" in run("check a.md b.md", status=1).stdout
    assert sorted(path.name for path in Path().iterdir()) == ["a.md", "b.md"]


def test_a_folder(run):
    Path("in").mkdir()
    for name, text in {"in/a.md": RIGHT, "in/b.md": WRONG, "problem.md": COST}.items():
        Path(name).write_text(text)
    run("check in --problem problem.md -o marks.csv", status=1)
    rows = csv.DictReader(Path("marks.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["file"]: row["verdict"] for row in rows} == {"a.md": "correct", "b.md": "wrong"}
    assert Path("marks-feedback/b.md.html").exists()


def test_macros_and_what_they_input_are_used_and_never_replaced(run):
    Path("course.tex").write_text(r"\input{signs}")
    Path("signs.tex").write_text(signs := r"\def\two{2}")
    Path("work.tex").write_text(r"\[f(x) = x^2\] \input{part}")
    Path("part.tex").write_text(part := r"\[f'(x) = \two x\]")
    assert run("check work.tex --macros course.tex").stdout.startswith("✓ Correct")
    for line in ("work.tex -o part.tex", "work.tex -o signs.tex", ". -o part.tex"):
        assert "is an input" in run(f"check {line} --macros course.tex", status=2).stderr
    assert (Path("part.tex").read_text(), Path("signs.tex").read_text()) == (part, signs)
