import json
import shutil
from zipfile import ZipFile

import pytest

import symgrad as sg
from symgrad.errors import SymgradError
from symgrad.expr import Prose
from symgrad.output.page import Heading, Paragraph, Picture
from symgrad.output.results.printable import Printable


def draw():
    from matplotlib.figure import Figure

    return Figure((0.5, 0.5))


class Note(Printable):
    def __init__(self, draw=draw):
        self.picture = Picture("../plot", draw, Prose("A plot"))

    def page(self):
        return [Heading("Note"), Paragraph(Prose("Some words.")), self.picture]


@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("a b.md", {"a-b-plot.png"}),
        ("a.tex", {"a-plot.pdf"}),
        ("a.HTML", set()),
        ("a.ipynb", set()),
    ],
)
def test_saving_twice_gives_the_same_files(tmp_path, name, beside):
    def saved():
        Note().save(tmp_path / name)
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    files = saved()
    assert files.keys() == {name, *beside} and files == saved()
    assert all(text.encode() in files[name] for text in ("Some words.", *beside))


def test_a_notebook_carries_its_pictures(tmp_path):
    (cell,) = json.loads(Note().save(tmp_path / "a.ipynb").read_text("utf-8"))["cells"]
    assert "(attachment:plot.png)" in "".join(cell["source"]) and "plot.png" in cell["attachments"]


def test_saving_through_a_link_updates_its_target(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    target, link = tmp_path / "elsewhere" / "real.txt", tmp_path / "link.txt"
    target.write_text("old")
    link.symlink_to("elsewhere/real.txt")
    Note().save(link)
    assert link.is_symlink() and "Some words." in target.read_text()
    assert list(target.parent.iterdir()) == [target]


def test_an_svg_has_the_same_bytes_twice(tmp_path):
    fit = sg.fit("y = a + b*x", {"x": [1, 2, 3], "y": [2, 4, 7]})
    assert len({fit.save_plot(tmp_path / "a.svg").read_bytes() for _ in range(2)}) == 1


@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not on the PATH")
def test_a_word_file_has_equations_tables_and_pictures(tmp_path):
    fit = sg.fit("body_mass = a*t", {"body_mass": [1, 2, 4], "t": [1, 2, 3]})
    with ZipFile(fit.save(tmp_path / "a.docx")) as archive:
        body, names = archive.read("word/document.xml").decode(), archive.namelist()
    assert "<m:oMath" in body and "<w:tbl>" in body and "\\" not in body
    assert sum(name.endswith(".png") for name in names) == 2


def test_a_word_file_without_pandoc(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SymgradError, match="apt install pandoc"):
        Note().save(tmp_path / "a.docx")


@pytest.mark.parametrize("width", ["wide", "", 3, float("nan"), [20]])
def test_an_impossible_width(width):
    with pytest.raises(SymgradError, match="width='column'"):
        Note().latex(width=width)


def test_a_failure_leaves_the_old_file(tmp_path):
    def fail():
        raise SymgradError("no data")

    path = tmp_path / "a.md"
    path.write_text("old")
    with pytest.raises(SymgradError, match="no data"):
        Note(fail).save(path)
    assert [(p, p.read_text()) for p in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.odt", "one of .tex"), ("missing/a.txt", "Cannot write"), ("a.py", "has no code")],
)
def test_refusals(tmp_path, name, message):
    with pytest.raises(SymgradError, match=message):
        Note().save(tmp_path / name)
    assert not list(tmp_path.iterdir())
