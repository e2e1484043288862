"""Why a line is not equal to the one before it, or does not follow from it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice

from symgrad.algebra import expand, ink, simplify, tidy, transposed
from symgrad.calculus import evaluate_derivatives
from symgrad.checking.slips.assumptions import TacitCondition, all_assumptions, on_order
from symgrad.checking.slips.edits import (
    LAST_RESORTS,
    LOST_FACTORS,
    LOST_TERMS,
    REPAIRS,
    Edited,
    Kind,
    Table,
    edited,
    rescale,
)
from symgrad.checking.slips.reference import Reference
from symgrad.errors import SymgradError
from symgrad.expr import (
    Derivative,
    Directional,
    Name,
    Node,
    Prose,
    Relation,
    Transpose,
    Use,
    equation,
    unfold,
    walk,
)
from symgrad.oracle import QuickFilter, compare, exact_value, follows

MAX_GUESSES = 1500  # for each table of edits
MAX_RIVALS = 3
Test = Callable[[Node], bool]


@dataclass(frozen=True)
class Slip:
    kind: Kind
    message: Prose  # a clause, such as "2x has the wrong sign"
    corrected: Node | None = None  # checked by the oracle
    condition: Prose | None = None  # under which the line would have been right


def diagnose(wrong: Node, truth: Node, facts: Iterable[Relation] = ()) -> Slip:
    """The slip that gave `wrong` in place of `truth`, which may hold pending derivatives."""
    if isinstance(wrong, Derivative | Directional) and not _is_pending(truth):
        slip = _Search(truth, wrong, list(facts)).slip()  # written backwards, as g = ∇f
        return replace(slip, corrected=slip.corrected and equation(slip.corrected, wrong))
    return _Search(wrong, truth, list(facts)).slip()


class _Search:
    """First repair the wrong line. Failing that, make it out of the right one."""

    def __init__(self, wrong: Node, truth: Node, facts: list[Relation]) -> None:
        self.wrong, self.truth, self.facts = wrong, truth, facts
        self.screen = QuickFilter([truth, wrong], facts)

    def slip(self) -> Slip:
        repair = self._repair(self.truth, REPAIRS)
        if self.wrong.shape != self.truth.shape:
            return _shape_slip(self.wrong, self.truth, repair, self.facts)
        if repair:
            excusable = repair.kind in ("transpose", "order", "index")
            excuse = self._excuse(on_order(self.truth, self.wrong)) if excusable else None
            return self._repaired(repair, excuse)
        answer = right_answer(self.truth, self.facts)
        excuse = self._excuse(all_assumptions(self.truth, self.wrong))
        condition = excuse.text if excuse else None
        if not (excuse and excuse.is_common) and (loss := self._loss(answer)):
            return Slip(loss.kind, _lost(loss), answer, condition)
        if excuse:
            return Slip("assumption", _unstated(excuse.text), answer, condition)
        written_out = _forms(answer)[0] if answer is not None else self.truth
        if repair := self._repair(written_out, [*LAST_RESORTS, ("factor", rescale)]):
            return self._repaired(repair, None)
        return Slip("other", Prose("it is not equal to what comes before"), answer)

    def _repair(self, reference: Node, table: Table) -> Edited | None:
        return _best(
            edited(self.wrong, Reference(reference), table), partial(self._equal, self.truth)
        )

    def _repaired(self, repair: Edited, excuse: TacitCondition | None) -> Slip:
        corrected = _neat(repair.formula, self.facts)
        return Slip(repair.kind, repair.message, corrected, excuse.text if excuse else None)

    def _loss(self, answer: Node | None) -> Edited | None:
        """A factor of the derivative, or else a term of the truth, that was left out."""
        reference = Reference(equation(self.truth, self.wrong))
        forms = _forms(answer) if answer is not None else []
        searches = [(form, LOST_FACTORS) for form in forms if _is_pending(self.truth)]
        searches += [(form, LOST_TERMS) for form in dict.fromkeys([self.truth, *forms])]
        guesses = (guess for form, table in searches for guess in edited(form, reference, table))
        matches = (g for g in islice(guesses, MAX_GUESSES) if self._equal(self.wrong, g.formula))
        return next(matches, None)

    def _equal(self, target: Node, guess: Node) -> bool:
        return self.screen.may_be_equal(target, guess) and compare(target, guess, self.facts).equal

    def _excuse(self, assumptions: Iterable[TacitCondition]) -> TacitCondition | None:
        for assumption in assumptions:
            if compare(self.truth, self.wrong, [*self.facts, *assumption.facts]).equal:
                return assumption
        return None


def diagnose_step(
    premise: Relation | Sequence[Relation],
    conclusion: Relation,
    facts: Iterable[Relation] = (),
    unknowns: Sequence[Name] = (),
) -> Slip:
    """The slip that gave `conclusion` from `premise`. Its `corrected` is a Relation."""
    premises, facts = [premise] if isinstance(premise, Relation) else list(premise), list(facts)
    sides = [side for relation in (*premises, conclusion) for side in relation.args]
    screen = QuickFilter(sides, [*facts, *premises], unknowns)
    reference = Reference(worked_out(premises[-1]) or premises[-1])

    def is_right(guess: Node) -> bool:
        if not screen.may_be_equal(guess.left, guess.right):
            return False
        is_identity = compare(guess.left, guess.right, facts).equal  # which follows from anything
        return not is_identity and follows(premises, guess, facts, unknowns).equal

    def repaired(table: Table) -> Slip | None:
        repair = _best(edited(conclusion, reference, table), is_right)
        if repair is None:
            return None
        corrected = repair.formula.with_args(_neat(side, facts) for side in repair.formula.args)
        return Slip(repair.kind, repair.message, corrected)

    if slip := repaired(REPAIRS):
        return slip
    for assumption in all_assumptions(*premises, conclusion):
        known = [*facts, *assumption.facts, *premises]
        if assumption.is_common and QuickFilter(sides, known, unknowns).may_be_equal(
            *conclusion.args
        ):
            return Slip("assumption", _unstated(assumption.text), None, assumption.text)
    otherwise = Slip("other", Prose("it does not follow from the equation before"))
    return repaired(LAST_RESORTS) or otherwise


def worked_out(formula: Node) -> Node | None:
    """The formula with its derivatives taken, if symgrad can take them."""
    with suppress(SymgradError):
        return evaluate_derivatives(formula)
    return None


def right_answer(truth: Node, facts: Iterable[Relation] = ()) -> Node | None:
    """A short form of `truth` without pending derivatives, which the oracle has confirmed."""
    with suppress(SymgradError):
        answer = simplify(evaluate_derivatives(unfold(truth) if isinstance(truth, Use) else truth))
        value = None if truth.free else exact_value(truth)
        answer = answer if value is None else value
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


def _best(guesses: Iterable[Edited], test: Test) -> Edited | None:
    """Of the first kind that has any guess pass the test, the one that is shortest to write."""
    for _, alike in groupby(islice(guesses, MAX_GUESSES), key=lambda guess: guess.kind):
        if passing := list(islice((guess for guess in alike if test(guess.formula)), MAX_RIVALS)):
            return min(passing, key=lambda guess: ink(guess.formula))
    return None


def _is_pending(formula: Node) -> bool:
    return any(isinstance(node, Derivative | Directional) for node in walk(formula))


def _unstated(condition: Prose) -> Prose:
    return Prose("it holds if {}, but that was never assumed", condition)


def _shape_slip(wrong: Node, truth: Node, repair: Edited | None, facts: list[Relation]) -> Slip:
    shapes = Prose("it is {} but should be {}", _shape(wrong), _shape(truth))
    if repair is None:
        return Slip("shape", shapes, right_answer(truth, facts))
    if repair.kind in ("transpose", "order"):
        kind: Kind = (
            "shape" if truth.is_matrix else repair.kind
        )  # a row for a column lacks only a ᵀ
        return Slip(kind, shapes, _neat(repair.formula, facts))
    return Slip(repair.kind, Prose("{}: {}", shapes, repair.message), repair.formula)


def _shape(node: Node) -> Prose:
    counts = (Prose("({})" if count.args else "{}", count) for count in node.shape)
    return Prose("a scalar") if node.is_scalar else Prose("{} $×$ {}", *counts)


def _forms(answer: Node) -> list[Node]:
    """Multiplied out, and as it is."""
    with suppress(SymgradError):
        return [tidy(expand(answer)), answer]
    return [answer]


def _lost(loss: Edited) -> Prose:
    if loss.kind == "chain":
        return Prose("the chain rule also gives the factor {}", *loss.fillers)
    if len(loss.fillers) == 1:
        return Prose("the term {} is missing", *loss.fillers)
    return Prose("of {}, only the term {} was kept", *loss.fillers)
