import csv
import zipfile

import pytest

from symgrad import SymgradError
from symgrad.checking.scan import archives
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


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_an_export_with_a_course_s_context(tmp_path):
    (tmp_path / "course.sty").write_text(r"\newcommand{\T}{^\top} % a comment")
    (tmp_path / "problem.tex").write_text(r"\def\res{(Ax - b)} Let $f(x) = \res\T\res$.")
    work = r"\[\nabla f(x) = 2A\T\res = 2A\T Ax - 2A\T b\]"
    own = zipped(tmp_path / "own.zip", {"main.tex": work, "plot.png": "", "main.pdf": ""})
    files = {
        "export/a/main.tex": r"\begin{document}\input{parts/one}\end{document}",
        "export/a/parts/one.tex": "\n" + work.replace("- 2A", "+ 2A"),
        "export/a/report.pdf": "%PDF",
        "export/b.zip": own.read_bytes(),
        "export/c.zip": "no archive",
        "export/g.tex": work + r"\includegraphics[width=5cm]{./plot}",
        "export/plot.png": "",
        "export/photo.png": "",
        "export/group/d.tex": work,
        "export/group/e.tex": work,
        "export/group/f.pdf": "%PDF",
        "__MACOSX/export/._d.tex": "",
        "../outside.tex": work,
    }
    book = grade(
        zipped(tmp_path / "all.zip", files),
        tmp_path / "problem.tex",
        macros=tmp_path / "course.sty",
    )
    assert {mark.file: mark.verdict for mark in book.marks} == {
        "a/main.tex": "wrong",
        "b.zip/main.tex": "correct",
        "c.zip": "unreadable",
        "g.tex": "correct",
        "photo.png": "unreadable",
        "group/d.tex": "correct",
        "group/e.tex": "correct",
        "group/f.pdf": "unreadable",
        "../outside.tex (not unpacked)": "unreadable",
    }
    assert book.rows()[0]["first_wrong_place"] == "parts/one.tex:2"


def test_an_archive_writes_only_inside_its_folder(tmp_path):
    names = ["../up.tex", "a/../../up.tex", "..\\up.tex", f"{tmp_path}/up.tex"]
    archive = zipped(tmp_path / "a.zip", dict.fromkeys([*names, "in.tex"], "x"))
    (tmp_path / "out").mkdir()
    assert list(archives.Unpacker().unpack(archive, tmp_path / "out")) == names
    assert list(tmp_path.rglob("*.tex")) == [tmp_path / "out/in.tex"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_ENTRIES", 1), ("MAX_UNPACKED", 1000)])
def test_a_large_archive_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(archives, limit, value)
    with pytest.raises(SymgradError, match="unpacks to more"):
        grade(zipped(tmp_path / "a.zip", {"a.md": " " * 600, "b.md": " " * 600}))


def test_a_student_s_folder_is_one_document_and_none_of_it_is_replaced(tmp_path):
    (tmp_path / "main.tex").write_text(r"\[f(x) = x^2\] \input{part}")
    (tmp_path / "part.tex").write_text(part := r"\[f'(x) = 3x\]")
    report = check(tmp_path)
    assert report.first_error.file == "part.tex"
    with pytest.raises(SymgradError, match="is an input"):
        report.save(tmp_path / "part.tex")
    assert (tmp_path / "part.tex").read_text() == part
    (tmp_path / "other.md").write_text(RIGHT)
    with pytest.raises(SymgradError, match="2 documents"):
        check(tmp_path)


def test_macros_that_define_nothing_are_refused():
    with pytest.raises(SymgradError, match="define no command"):
        check(RIGHT, macros="Some words.")
