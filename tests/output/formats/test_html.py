import re
from html.parser import HTMLParser

import pytest

from symgrad.notation.printing import Style
from symgrad.output.formats.html import html


class Seen(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_text_stays_text(awkward_page, awkward_text):
    seen = Seen(html(awkward_page, Style()))
    assert "math" in seen.tags and not seen.tags & {"b", "a", "script"}
    assert seen.text.count(awkward_text) >= 4


@pytest.mark.parametrize("room", [None, 18])
def test_no_latex_is_left_in_the_mathml(long_page, varied_page, room):
    source = html(long_page + varied_page, Style(bold=True, shapes=True), room=room)
    maths = Seen("".join(re.findall("<math.*?</math>", source)))
    assert "mtable" in maths.tags and "merror" not in maths.tags
    assert re.findall(r"\\|\[[\d.]+[a-z]{2}\]|\^", maths.text) == []


def test_the_file_needs_nothing_else(long_page, picture):
    source = html([*long_page, picture], Style(bold=True, shapes=True))
    assert [address[:15] for address in Seen(source).addresses] == ["data:image/png;"]
    assert "url(" not in source and "@import" not in source
