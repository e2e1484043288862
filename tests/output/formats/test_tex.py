import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from symgrad import calculus
from symgrad.errors import SymgradError, Unsupported
from symgrad.notation import read_problem
from symgrad.notation.printing import Style
from symgrad.output.formats.pdf import pdf
from symgrad.output.formats.pictures import Album
from symgrad.output.formats.tex import tex
from symgrad.output.results.derivation import Derivation

COSTS = json.loads((Path(__file__).parents[2] / "cases" / "costs.json").read_text("utf-8"))
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")


def derivations():
    for case in COSTS:
        given = read_problem(case["latex"], case["let"], case["wrt"])
        for method in ("partials", "directional", "chain"):
            try:
                yield Derivation(calculus.gradient(given, method), False)
            except Unsupported:
                continue


@needs_tex
def test_every_cost_fits_the_margins_of_a_plain_article(tmp_path, awkward_page, long_page):
    fragments = [derivation.latex() for derivation in derivations()]
    assert len(fragments) > 2.5 * len(COSTS)
    fragments += [tex(awkward_page + long_page, Style(bold=True, shapes=True))]
    source = (
        r"\documentclass[11pt,a4paper]{article}\usepackage{amsmath,amssymb}\begin{document}"
        + "\n".join(fragments)
        + r"\end{document}"
    )
    (tmp_path / "all.tex").write_text(source, "ascii")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-draftmode", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert re.findall(r"(?m)^(?:!|Overfull).*", run.stdout) == []
    assert run.returncode == 0


@needs_tex
def test_a_document_with_a_picture_becomes_the_same_pdf_twice(long_page, picture):
    def build():
        album = Album("figure", "pdf")
        return pdf(tex([*long_page, picture], Style(), True, album), album.files)

    first = build()
    assert first.startswith(b"%PDF") and first == build()


@needs_tex
def test_a_failure_of_the_engine_is_named():
    with pytest.raises(SymgradError, match="Undefined control sequence"):
        pdf(r"\nosuchcommand", {})


def test_without_an_engine_the_error_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SymgradError, match=r"Install TeX Live.*\.html"):
        pdf("", {})


def test_text_stays_text(awkward_page):
    source = tex(awkward_page, Style())
    assert source.isascii()
    assert r"\input" not in source and r"\end{verbatim}" not in source
    assert r"gr\"{o}\ss{}e {[}U+4F53]" in source
