import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from symgrad.notation.printing import Style
from symgrad.output.formats.markdown import markdown

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(dollarmath_plugin)


def test_text_stays_text(awkward_page, awkward_text):
    tokens = READER.parse(markdown(awkward_page, Style()))
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "math_inline", "html_inline"}
    assert {c.content for c in inline if c.type == "html_inline"} == {"<span>", "</span>"}
    heading = "".join(child.content for child in tokens[1].children if child.type == "text")
    assert heading == awkward_text.replace("\x1b", " ")
    assert sum(token.type == "td_open" for token in tokens) == 4
    assert [t.content for t in tokens if t.type == "fence"] == [awkward_text + "\n  second line\n"]


def test_maths_survives_a_reader_that_sees_markdown_first(long_page, varied_page):
    """So GitHub reads it: emphasis or a lost backslash would spoil the formula."""
    text = markdown(long_page + varied_page, Style())
    tokens = MarkdownIt().parse(text)
    assert {child.type for token in tokens for child in token.children or []} == {
        "text",
        "softbreak",
    }
    assert not any("list" in token.type or token.type == "code_block" for token in tokens)
    assert re.findall(r"\\[^A-Za-z ]", text.replace("\\\\\n", "")) == []


@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not on the PATH")
def test_pandoc_converts_every_formula(long_page, varied_page, awkward_page):
    text = markdown(long_page + varied_page + awkward_page, Style(bold=True, shapes=True))
    command = ["pandoc", "--from", "markdown", "--mathml"]
    run = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", timeout=60)
    assert run.stderr == "" and run.stdout.count('<math display="block"') == text.count("$$\n") / 2
