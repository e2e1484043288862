"""The gallery is what its sheets build, and holds the lectures' values."""

import re
import runpy
from pathlib import Path

import pytest

from symgrad.sheets import sheet

GALLERY = Path(__file__).parent.parent / "worked_examples"
REBUILD = runpy.run_path(str(GALLERY / "rebuild.py"))
STALE = "Run python worked_examples/rebuild.py"


@pytest.mark.parametrize("source", REBUILD["SHEETS"], ids=lambda source: source.stem)
def test_page_is_current(source, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "symgrad.output.formats.pictures.image", lambda *_: b""
    )  # pixels vary by machine
    built = sheet(source).save(tmp_path / f"{source.stem}.md")
    assert built.read_text("utf-8") == (GALLERY / built.name).read_text("utf-8"), STALE
    pictures = [{path.name for path in f.glob(f"{source.stem}-*.png")} for f in (tmp_path, GALLERY)]
    assert pictures[0] == pictures[1], STALE


def test_index_is_current():
    assert REBUILD["index"]() == (GALLERY / "README.md").read_text("utf-8"), STALE


def row(label):
    text = (GALLERY / f"lecture-{label[0].lower()}.md").read_text("utf-8")
    (found,) = [part for part in text.split("\n## ") if part.startswith(f"{label}.")]
    return re.sub(r"\s|\\\\|\\left|\\right|\\[td](?=frac)", "", found)


@pytest.mark.parametrize(
    ("label", "values"),
    {
        "A1": ["408.955", "116.355"],
        "A3": ["0.131", "2.354", "0.056416", "0.715989", "0.124786461", "1.854343409"]
        + ["0.0011796", "1116"],
        "A4": ["6&87", "87&1691", "2354", "{16723}{2577}", "{909}{859}", "{298775}{2577}"],
        "A5": ["1-21", "4-3/2", "5/21-1/2"],
        "A6": [r"(A^\topA)^{-1}A^\topy"],
        "B1": [r"\frac{ij}{i+j-1}"],
        "B2": [r"(M^\topM+\lambdaI)^{-1}M^\topy"],
        "B8": [r"2A^\top(Ax-b)", r"\underbrace"],
        "B9": [r"\langle2A^\top(Ax-b),u\rangle"],
        "B10": [r"(A^\topA)^{-1}A^\topb", "columnrank", "minim"],
    }.items(),
)
def test_lectures_come_out_with_their_values(label, values):
    assert [value for value in values if value not in row(label)] == []
