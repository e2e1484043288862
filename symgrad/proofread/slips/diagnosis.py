"""Why a line is not equal to the one before it, or does not follow from it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from symgrad.algebra import expand, ink, simplify, tidy, transposed
from symgrad.calculus import evaluate_derivatives
from symgrad.errors import SymgradError
from symgrad.expr import Name, Node, Prose, Relation, Transpose, Use, equation, unfold
from symgrad.oracle import Screen, compare, follows
from symgrad.proofread.slips.assumptions import Assumption, all_assumptions, on_order
from symgrad.proofread.slips.edits import LAST_RESORTS, LOSSES, Edited, Kind, edited
from symgrad.proofread.slips.reference import Reference

MAX_GUESSES = 1500  # for each table of edits
Test = Callable[[Node], bool]


@dataclass(frozen=True)
class Slip:
    kind: Kind
    message: Prose  # a clause, such as "2x has the wrong sign"
    corrected: Node | None = None  # checked by the oracle
    condition: Prose | None = None  # under which the line would have been right


def diagnose(wrong: Node, truth: Node, facts: Iterable[Relation] = ()) -> Slip:
    """The slip that gave `wrong` in place of `truth`, which may hold pending derivatives."""
    facts = list(facts)
    screen, reference = Screen([truth, wrong], facts), Reference(truth)

    def is_right(guess: Node) -> bool:
        return screen.may_be_equal(truth, guess) and compare(truth, guess, facts).equal

    def is_wrong_line(guess: Node) -> bool:
        return screen.may_be_equal(wrong, guess) and compare(wrong, guess, facts).equal

    def first_excuse(assumptions: Iterable[Assumption]) -> Prose | None:
        return next((a.text for a in assumptions if _equal_if(truth, wrong, facts, a)), None)

    repair = _first(edited(wrong, reference), is_right)
    if repair and wrong.shape == truth.shape:
        excusable = repair.kind in ("transpose", "order", "index")
        condition = first_excuse(on_order(truth, wrong)) if excusable else None
        return Slip(repair.kind, repair.message, _neat(repair.formula, facts), condition)
    if wrong.shape != truth.shape:
        return _shape_slip(wrong, truth, repair, facts)
    answer = right_answer(truth, facts)
    if condition := first_excuse(all_assumptions(truth, wrong)):
        return Slip("assumption", _unstated(condition), answer, condition)
    if loss := _first(
        _with_losses(truth, answer, Reference(equation(truth, wrong))), is_wrong_line
    ):
        return Slip("dropped", _lost(loss), answer)
    if repair := _first(edited(wrong, reference, LAST_RESORTS), is_right):
        return Slip("other", repair.message, repair.formula)
    return Slip("other", Prose("it is not equal to what comes before"), answer)


def diagnose_step(
    premise: Relation | Sequence[Relation],
    conclusion: Relation,
    facts: Iterable[Relation] = (),
    unknowns: Sequence[Name] = (),
) -> Slip:
    """The slip that gave `conclusion` from `premise`. Its `corrected` is a Relation."""
    premises, facts = [premise] if isinstance(premise, Relation) else list(premise), list(facts)
    sides = [side for relation in (*premises, conclusion) for side in relation.args]
    screen = Screen(sides, [*facts, *premises], unknowns)
    reference = Reference(worked_out(premises[-1]) or premises[-1])

    def is_right(guess: Node) -> bool:
        if (
            not screen.may_be_equal(*guess.args)
            or not follows(premises, guess, facts, unknowns).equal
        ):
            return False
        return not compare(
            guess.left, guess.right, facts
        ).equal  # an identity follows from anything

    if repair := _first(edited(conclusion, reference), is_right):
        return Slip(repair.kind, repair.message, repair.formula)
    for text, assumed in all_assumptions(*premises, conclusion):
        known = [*facts, *assumed]
        if Screen(sides, [*known, *premises], unknowns).may_be_equal(*conclusion.args):
            return Slip("assumption", _unstated(text), None, text)
    if repair := _first(edited(conclusion, reference, LAST_RESORTS), is_right):
        return Slip("other", repair.message, repair.formula)
    return Slip("other", Prose("it does not follow from the equation before"))


def worked_out(formula: Node) -> Node | None:
    """The formula with its derivatives taken, if symgrad can take them."""
    with suppress(SymgradError):
        return evaluate_derivatives(formula)
    return None


def right_answer(truth: Node, facts: Iterable[Relation] = ()) -> Node | None:
    """A short form of `truth` without pending derivatives, which the oracle has confirmed."""
    with suppress(SymgradError):
        answer = simplify(evaluate_derivatives(unfold(truth) if isinstance(truth, Use) else truth))
        if compare(truth, answer, facts).equal:
            return answer
    return None


def _neat(line: Node, facts: list[Relation]) -> Node:
    """The corrected line as its writer would put it: 2n/(2σ) as n/σ, and (uvᵀ)ᵀ as vuᵀ."""
    with suppress(SymgradError):
        tidied = tidy(transposed(line.body) if isinstance(line, Transpose) else line)
        if ink(tidied) < ink(line) and compare(line, tidied, facts).equal:
            return tidied
    return line


def _first(guesses: Iterable[Edited], test: Test) -> Edited | None:
    return next((guess for guess in islice(guesses, MAX_GUESSES) if test(guess.formula)), None)


def _equal_if(truth: Node, wrong: Node, facts: list[Relation], assumption: Assumption) -> bool:
    return compare(truth, wrong, [*facts, *assumption.facts]).equal


def _unstated(condition: Prose) -> Prose:
    return Prose("it holds if {}, but that was never assumed", condition)


def _shape_slip(wrong: Node, truth: Node, repair: Edited | None, facts: list[Relation]) -> Slip:
    shapes = Prose("it is {} but should be {}", _shape(wrong), _shape(truth))
    if repair is None:
        return Slip("shape", shapes, right_answer(truth, facts))
    if repair.kind in ("transpose", "order"):
        return Slip("shape", shapes, _neat(repair.formula, facts))
    return Slip(repair.kind, Prose("{}: {}", shapes, repair.message), repair.formula)


def _shape(node: Node) -> Prose:
    counts = (Prose("({})" if count.args else "{}", count) for count in node.shape)
    return Prose("a scalar") if node.is_scalar else Prose("{} × {}", *counts)


def _with_losses(truth: Node, answer: Node | None, reference: Reference) -> Iterator[Edited]:
    """Ways of writing the truth, each with one term left out."""
    forms = [truth]
    with suppress(SymgradError):
        forms += [answer, expand(answer)] if answer is not None else []
    for form in dict.fromkeys(forms):
        yield from edited(form, reference, LOSSES)


def _lost(loss: Edited) -> Prose:
    if len(loss.fillers) == 1:
        return Prose("the term {} is missing", *loss.fillers)
    return Prose("of {}, only the term {} was kept", *loss.fillers)
