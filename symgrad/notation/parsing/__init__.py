"""One grammar for plain text, Unicode and LaTeX. It gives syntax trees, and knows no shapes."""

from symgrad.notation.parsing import brackets, operators, scripts, sets, words
from symgrad.notation.parsing.cursor import Vocabulary
from symgrad.notation.parsing.grammar import Parser
from symgrad.notation.parsing.statements import statements
from symgrad.notation.syntax import Syntax

Parser.forms.update(brackets.FORMS | operators.FORMS | sets.FORMS | words.FORMS)
Parser.suffixes.update(scripts.SUFFIXES | {".method": words.method})


def parse(text: str, vocabulary: Vocabulary = Vocabulary()) -> list[Syntax]:  # noqa: B008
    return statements(Parser(text, vocabulary))
