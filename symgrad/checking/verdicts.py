"""From the outcome of a claim to a finding, with the slip named."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from symgrad.checking.chains import Side
from symgrad.checking.findings import Finding
from symgrad.checking.judging import Judge, Outcome, WrittenClaim
from symgrad.checking.readings import Reading
from symgrad.checking.slips import Slip, diagnose, diagnose_step
from symgrad.checking.slips.edits import Kind
from symgrad.errors import SymgradError
from symgrad.expr import Node, Prose, Relation
from symgrad.notation import Syntax

MAX_REPAIRS = 60

# A word of a slip's condition, and the words of a text that may state it.
_STATED_BY = {
    "symmetric": "symmetric|definite|diagonal|covariance|precision",
    "commute": "commute|diagonal",
    "to one": "hot|to one|to 1|probability",
    "ortho": "ortho",
    "length one": "unit",
    "square": "square|invertible|singular",
    "positive": "positive|negative",
}


def finding_for(
    judge: Judge, claim: WrittenClaim | None, outcome: Outcome, side: Side, source: str
) -> Finding:
    passage, comparison = side.passage, outcome.comparison
    found = Finding(outcome.status, side.line, source, passage.file, passage.cell)
    found = replace(found, message=outcome.message, conditions=outcome.conditions)
    if claim and outcome.reading:
        left, right = outcome.reading.pairs[0]
        fits = outcome.reading.fits or claim.sign != "="
        found = replace(found, reading=_related(left, claim.sign, right, fits))
    if outcome.status == "holds" and comparison and comparison.equal:
        return replace(found, conditions=(*found.conditions, *comparison.conditions))
    if outcome.status != "wrong":
        return found
    slip = _slip(judge, claim, outcome)
    if slip.condition and (hint := _hint_for(slip.condition, judge.knowledge.hints)):
        reason = 'it holds if {}, and I cannot tell what the word "{}" in the text refers to'
        return replace(found, status="not checked", message=Prose(reason, slip.condition, hint))
    example = comparison and comparison.counterexample
    return replace(
        found,
        kind=slip.kind,
        message=slip.message,
        corrected=slip.corrected,
        counterexample=example.prose() if example else None,
        conditions=(slip.condition,) if slip.condition else (),
    )


def _hint_for(condition: str, hints: set[str]) -> str | None:
    """A word of the text that may have stated the condition."""
    for hint in sorted(hints):
        if any(word in condition and re.search(said, hint) for word, said in _STATED_BY.items()):
            return hint
    return None


def _related(left: Node, sign: str, right: Node, fits: bool) -> Relation | tuple[Node, str, Node]:
    try:
        return Relation(left, sign, right) if fits else (left, sign, right)
    except SymgradError:
        return left, sign, right


def _slip(judge: Judge, claim: WrittenClaim | None, outcome: Outcome) -> Slip:
    if claim is None or outcome.reading is None:
        return _misfit(judge, claim, outcome)
    reading = outcome.reading
    (left, right), *premises = reading.pairs
    try:
        if not premises:
            return diagnose(right, left, reading.facts)
        given = [Relation(a, s[1], b) for (a, b), s in zip(premises, claim.premises, strict=True)]
        conclusion = Relation(left, claim.sign, right)
        return diagnose_step(given, conclusion, reading.facts, judge.unknowns(reading))
    except SymgradError:
        return Slip("other", Prose("it does not follow from what comes before"))


def _misfit(judge: Judge, claim: WrittenClaim | None, outcome: Outcome) -> Slip:
    """No formula can be built, so the search for a small edit works on what was typed."""
    message = Prose("the shapes do not fit. {}", outcome.message.rstrip("."))
    code = outcome.misfit and outcome.misfit.code
    if claim and code == "not-square":
        return Slip("assumption", message, condition=Prose("the matrix is square"))
    if code == "index-range":
        return Slip("index", message)
    for kind, edited in islice(_edits(claim), MAX_REPAIRS) if claim else ():
        repaired = judge.decide(edited)
        if repaired.status == "holds" and isinstance(repaired.reading, Reading):
            left, right = repaired.reading.pairs[0]
            corrected = Relation(left, edited.sign, right) if edited.premises else right
            return Slip(kind, message, corrected)
    return Slip("shape", message)


def _edits(claim: WrittenClaim) -> Iterator[tuple[Kind, WrittenClaim]]:
    for kind, right in _edited(claim.right[0]):
        yield kind, replace(claim, left=claim.left[:1], right=[right])
    for kind, left in _edited(claim.left[0]) if claim.premises else ():
        yield kind, replace(claim, left=[left], right=claim.right[:1])


def _edited(syntax: Syntax) -> Iterator[tuple[Kind, Syntax]]:
    """The formula with one transpose added or dropped, or one factor moved."""
    args = syntax.args
    if syntax.op == "transpose":
        yield "shape" if args[0].op == "matrix" else "transpose", args[0]
    for n, arg in enumerate(() if syntax.spelling else args):
        if syntax.op == "times" and arg.op not in ("number", "transpose", "over"):
            yield (
                "transpose",
                syntax.with_args(*args[:n], arg.over("transpose", arg), *args[n + 1 :]),
            )
        for kind, edited in _edited(arg):
            yield kind, syntax.with_args(*args[:n], edited, *args[n + 1 :])
        if syntax.op in ("plus", "negative") and arg.op == "times":
            whole = arg.over("transpose", arg.over("group", arg, text="("))
            yield "transpose", syntax.with_args(*args[:n], whole, *args[n + 1 :])
    for n in range(len(args) - 1) if syntax.op == "times" else ():
        if args[n].op != "number":
            yield "order", syntax.with_args(*args[:n], args[n + 1], args[n], *args[n + 2 :])
    if syntax.op == "times" and len(args) > 2:
        yield "order", syntax.with_args(args[-1], *args[:-1])
