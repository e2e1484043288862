import random
from collections import Counter

import pytest

from symgrad.notation.lexemes import atoms, closing_brace, lexer
from symgrad.notation.parsing.tokens import tokenize
from symgrad.notation.symbol_table import SIGN_SPELT, SIGNS, SYMBOLS, Role, symbols

LEXER = lexer()


def test_each_kind_of_lexeme():
    text = "\\begin{cases}2.5xy²ᵢ <=\\alpha\\,θ\u0302\n\\end{cases}"
    assert [(found.lastgroup, found[0]) for found in LEXER.finditer(text)] == [
        ("begin", r"\begin{cases}"),
        ("number", "2.5"),
        ("word", "xy"),
        ("raised", "²"),
        ("lowered", "ᵢ"),
        ("space", " "),
        ("sign", "<="),
        ("command", r"\alpha"),
        ("escape", r"\,"),
        ("other", "θ\u0302"),
        ("newline", "\n"),
        ("end", r"\end{cases}"),
    ]


def test_nothing_is_lost_from_any_text():
    chance = random.Random(1)
    pieces = [*SIGN_SPELT, *"ax1 \n\\\0é²ᵢ\u0302中\ud800", r"\begin", r"\end{"]
    for _ in range(2000):
        text = "".join(chance.choices(pieces, k=8))
        assert "".join(found[0] for found in LEXER.finditer(text)) == text
        assert "".join(atoms(text)) == text


def test_a_phrase_comes_before_the_words_in_it():
    found = lexer(keyword="subject to").finditer("x subject to y")
    assert [each[0] for each in found if each.lastgroup != "space"] == ["x", "subject to", "y"]


def test_an_escaped_brace_closes_nothing():
    assert closing_brace(r"x{a\}{b}}c", 1) == 8
    assert closing_brace("{a{b}", 0) is None


def test_no_symbol_is_listed_twice():
    marks = Counter(s.unicode for s in SYMBOLS if s.unicode and not s.plain.startswith("var"))
    others = Counter(text for symbol in SYMBOLS for text in symbol.others.split())
    assert [text for text, count in (marks + others).items() if count > 1] == []


@pytest.mark.parametrize("spelling", SIGNS)
def test_every_spelling_of_a_sign_is_one_token(spelling):
    assert [token.text for token in tokenize(f"1 {spelling} 2")] == ["1", SIGNS[spelling], "2", ""]


@pytest.mark.parametrize("letter", symbols(Role.LETTER), ids=lambda letter: letter.plain)
def test_every_spelling_of_a_letter_is_one_name(letter):
    for spelling in filter(None, (letter.unicode, letter.latex)):
        assert tokenize(spelling)[0].text == letter.plain.removeprefix("var")
