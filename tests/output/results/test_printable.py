import json

import pytest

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
    [("a.docx", "one of .tex"), ("missing/a.txt", "Cannot write"), ("a.py", "has no code")],
)
def test_refusals(tmp_path, name, message):
    with pytest.raises(SymgradError, match=message):
        Note().save(tmp_path / name)
    assert not list(tmp_path.iterdir())
