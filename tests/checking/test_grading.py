import csv

import pytest

from symgrad import SymgradError
from symgrad.checks import check, grade

PROBLEM = r"Let $A \in \mathbb{R}^{m \times n}$. Find the gradient of $f(x) = \|Ax - b\|^2$."
START = "$$f(x) = (Ax - b)^T (Ax - b)$$\n"
RIGHT = START + "$$\\nabla f(x) = 2A^T(Ax - b)$$\n$$= 2A^TAx - 2A^Tb$$"
SUBMISSIONS = {
    "right.md": RIGHT,
    "half.md": START + "$$\\nabla f(x) = A^T(Ax - b)$$\n$$= A^TAx - A^Tb$$",
    "half again/main.tex": START + "\n$$\\nabla f(x) = A^TAx - A^Tb$$\n$$= A^T(Ax - b)$$",
    "sign.md": START + "$$\\nabla f(x) = 2A^T(Ax - b)$$\n$$= 2A^TAx + 2A^Tb$$",
    "jumped.md": "$$\\nabla f(x) = 2A^T(Ax - b)$$",
    "other.md": "$$f(x) = \\|Ax\\|^2$$\n$$\\nabla f(x) = 2A^T(Ax)$$\n$$= 2A^TAx$$",
    "=1+1.md": "$$x = \\text{<script>alert(1)</script>} = ((($$",
    "broken.ipynb": "{",
    "scan.pdf": "%PDF",
    "right.pdf": "%PDF",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("submissions")
    for name, text in SUBMISSIONS.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    output, progress = folder / "feedback", []
    book = grade(folder, PROBLEM, output, progress=lambda done, total, _: progress.append(done))
    with open(output / "grades.csv", encoding="utf-8-sig", newline="") as file:
        rows = {row["file"]: row for row in csv.DictReader(file)}
    return book, rows, output, progress


def test_each_submission_gets_a_row_and_a_page(graded):
    _, rows, output, progress = graded
    assert progress == list(range(1, 10))
    assert len(rows) == len(list(output.glob("*.*.html"))) == 9
    columns = ("verdict", "first_wrong_line", "slip", "final_answer")
    assert [rows["right.md"][c] for c in columns] == ["correct", "", "", "right"]
    assert [rows["sign.md"][c] for c in columns] == ["wrong", "3", "sign", "wrong"]
    assert rows["other.md"]["same_function"] == "no"
    assert rows["other.md"]["final_answer"] == "wrong"
    assert [name for name, row in rows.items() if row["jumped"] == "yes"] == ["jumped.md"]


def test_equal_mistakes_are_grouped_however_they_are_spelt(graded):
    assert {mark.file for mark in graded[0].mistakes[0]} == {"half.md", "half again/main.tex"}


def test_what_needs_a_person(graded):
    files = {mark.file for mark in graded[0].for_a_person}
    assert files == {"jumped.md", "other.md", "=1+1.md", "broken.ipynb", "scan.pdf"}


def test_nothing_becomes_a_formula_or_markup(graded):
    _, rows, output, _ = graded
    assert "'=1+1.md" in rows
    assert not any("<script>" in page.read_text() for page in output.glob("*.html"))


def test_a_slow_file_costs_only_itself(tmp_path):
    for name in ("a.md", "b.md"):
        (tmp_path / name).write_text(RIGHT)
    marks = grade(tmp_path, seconds=0.001).marks
    assert [mark.verdict for mark in marks] == ["unreadable"] * 2
    assert "did not finish" in marks[1].failure


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(SymgradError, match="No submissions"):
        grade(tmp_path, PROBLEM)


def test_a_file_name_in_a_str_is_not_taken_for_a_derivation():
    with pytest.raises(SymgradError, match="Path"):
        check("homework.tex")
