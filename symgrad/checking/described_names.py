"""Taking in what a sentence says in words of the names in it."""

import re

from symgrad.checking import prose
from symgrad.checking.document_context import DocumentContext
from symgrad.expr import Trait
from symgrad.notation import MATRIX, Declaration, Syntax, declared_by, lettered

_SHAPES = re.compile("scalar|vector|number|matri|zero|positive$|negative$")


def read_words(knowledge: DocumentContext, sentence: prose.Sentence) -> None:
    knowledge.layout = prose.layout_in(sentence) or knowledge.layout
    said = [knowledge.statements(formula.text) for formula in sentence.formulas]
    sizes = [_as_sizes(knowledge, formula.text) for formula in sentence.formulas]
    is_let = bool(re.search(r"\b[Ll]et\b", sentence.words))
    passing = prose.is_case(sentence.words) and not is_let
    named = [(s, n) for n, each in enumerate(said) for s in map(_subject, each) if s]
    matrices = {s: n for s, n in named if s.text.isupper() and not sizes[n]}
    renewed = {s.args[0] for each in said for s in each if s.op == "relation" and s.text != "in"}
    for quality in prose.qualities(sentence, [bool(size) for size in sizes]):
        subjects = quality.subjects
        if not subjects and len(matrices) == 1 and is_let and not _SHAPES.search(quality.words):
            subjects = list(matrices.values())
        elif not subjects and not quality.denied:
            knowledge.hints.add(quality.words)
        for number in subjects:
            near = next(filter(None, sizes[max(number - 1, 0) : number + 2]), None)
            for subject in filter(None, map(_subject, said[number])):
                is_fresh = knowledge.is_old(subject.spelling) and prose.introduces(sentence.words)
                if (is_fresh or prose.generalises(sentence.words)) and subject not in renewed:
                    knowledge.drop_traits(subject.spelling)
                renewed.add(subject)
                if quality.denied:
                    knowledge.denied.add((subject.spelling, quality.words))
                elif passing or (subject.spelling, quality.words) not in knowledge.denied:
                    _describe(knowledge, subject, quality.words, near, passing)
    if prose.says_commuting(sentence.words) and len(matrices) == 2:
        first, second = matrices
        products = first.over("times", first, second), first.over("times", second, first)
        knowledge.assume((products[0], "=", products[1]), passing)
    elif prose.says_commuting(sentence.words):
        knowledge.hints.add("commute")
    scope = knowledge.scope
    scope.indices |= set(prose.indices_named(sentence))
    for matrix, part, letter in prose.parts_named(sentence, [s[0] if s else None for s in said]):
        known = scope.declaration(matrix)
        scope.declared[matrix] = known | Declaration(MATRIX, look=lettered(part, letter))
        scope.aliases_of_parts[letter] = matrix


def _as_sizes(knowledge: DocumentContext, text: str) -> Syntax | None:
    """The set ℝ^(m×n), for the "m × n" of "an m × n matrix"."""
    text = text.replace("-by-", " x ").strip()
    if not re.fullmatch(r"\w\s*(?:\\times|×|\sx\s)\s*\w|\wx\w", text):
        return None
    return next((found.args[1] for found in knowledge.statements(f"M in R^({text})")), None)


def _subject(statement: Syntax) -> Syntax | None:
    subject = statement.args[0] if statement.op == "relation" else statement
    return subject if subject.spelling else None


def _describe(
    knowledge: DocumentContext, subject: Syntax, quality: str, sizes: Syntax | None, passing: bool
) -> None:
    statement = subject.over("described", subject, subject.over("quality", text=quality))
    found, known = declared_by(statement), knowledge.scope.declaration(subject.spelling)
    if not found or knowledge.scope.is_function(subject.stem.text):
        return
    said = found[1]
    if sizes and said.kinds == MATRIX and not known.sizes:
        knowledge.declare(subject.over("relation", subject, sizes, text="in"))
    if Trait.SUMS_TO_ONE in said.traits and subject.stem.text in knowledge.survey.indexed:
        statement = statement.with_args(subject.stem, *statement.args[1:])  # "yᵢ is one-hot"
    if known.kinds & said.kinds or knowledge.is_old(subject.spelling):
        knowledge.declare(statement, passing and bool(said.traits))
