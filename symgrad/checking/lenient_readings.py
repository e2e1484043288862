"""Reasons for which a link that the oracle refutes may still be no fault of the writer's."""

from collections.abc import Callable
from fractions import Fraction

from symgrad.checking import prose
from symgrad.checking.document_context import COSTS
from symgrad.checking.judging import Judge, Outcome, WrittenClaim, decimal_places, within
from symgrad.checking.open_chain import PENDING, Thread
from symgrad.expr import Apply, Derivative, Directional, Number, Prose, Times, Use, zeros
from symgrad.expr import replace as swap
from symgrad.oracle import compare, holds

Doubt = Callable[[Judge, Thread, WrittenClaim, Outcome], Prose | None]


def unknown_names(
    judge: Judge, thread: Thread, claim: WrittenClaim, outcome: Outcome
) -> Prose | None:
    strangers = [text for text in judge.strangers(claim, outcome) if text not in thread.familiar]
    reason = "I do not know how {} relates to the other names"
    return Prose(reason, strangers[0]) if strangers else None


def _unknown_numbers(
    judge: Judge, thread: Thread, claim: WrittenClaim, outcome: Outcome
) -> Prose | None:
    left, right, knowledge = claim.left[0], claim.right[0], judge.knowledge
    arrays = any(part.op in ("list", "matrix") and not part.letters for part in right.walk())
    fewer = right.letters < left.letters and not left.has(*PENDING, "list", "matrix")
    gone = left.letters - right.letters - {*knowledge.examples, *knowledge.scope.defined}
    at_point = not right.letters and thread.cue.is_passing and prose.SLOT in thread.cue.words
    sizes = (size for text in gone for size in knowledge.scope.declaration(text).sizes or ())
    is_own_step = thread.is_new_row and any(size and size.letters for size in sizes)
    is_value = arrays or not (right.letters or is_own_step)  # no numbers fill a general size
    if at_point or (thread.links and fewer and gone and is_value):
        return Prose("I do not know which numbers are put in")
    return None


def _rounding(judge: Judge, thread: Thread, claim: WrittenClaim, outcome: Outcome) -> Prose | None:
    """Errors of rounding build up over several lines."""
    if outcome.reading and outcome.reading.fits and decimal_places(claim.right[0]):
        left, right = outcome.reading.pairs[0]
        share = Times(Number(Fraction(1, 50)), Apply("abs", left))
        if holds(within(left, right, share), outcome.reading.facts).equal:
            return Prose("it is within 2% of the exact value, so I take it to be rounded")
    return None


def _held_fixed(
    judge: Judge, thread: Thread, claim: WrittenClaim, outcome: Outcome
) -> Prose | None:
    left, right = outcome.reading.pairs[0] if outcome.reading else (None, None)
    if isinstance(left, Directional) and left.differential and right is not None:
        still = {name: change for name, change in left.moves.items() if change not in right.free}
        if 0 < len(still) < len(left.moves):
            zero = {change: zeros(change.shape) for change in still.values()}
            if compare(swap(left, zero), right).equal:
                return Prose("it holds only if {} is held fixed", next(iter(still)))
    return None


def _reused_label(
    judge: Judge, thread: Thread, claim: WrittenClaim, outcome: Outcome
) -> Prose | None:
    """An argument of another shape suggests that the letter now names another function."""
    return outcome.message if outcome.misfit and outcome.misfit.code == "argument-shape" else None


def _vector_cost(
    judge: Judge, thread: Thread, claim: WrittenClaim, outcome: Outcome
) -> Prose | None:
    left = outcome.reading.pairs[0][0] if outcome.reading else None
    cost = left.body if isinstance(left, Derivative) else None
    if isinstance(cost, Use) and not cost.is_scalar and cost.definition.label.text in COSTS:
        return Prose("I read the cost as a vector. Declare the shapes of its names")
    return None


def _broken_chain(
    judge: Judge, thread: Thread, claim: WrittenClaim, outcome: Outcome
) -> Prose | None:
    is_left = outcome.misfit and (thread.links or thread.cue.inline)
    if is_left:
        is_left = judge.decide(WrittenClaim(claim.left[:1], "=", claim.left[:1], claim.head)).misfit
    if is_left or (thread.gap and outcome.reading):
        return Prose("I cannot use the side before it")
    return None


def _entrywise(judge: Judge, thread: Thread, claim: WrittenClaim, outcome: Outcome) -> Prose | None:
    if outcome.misfit and judge.holds_entrywise(claim):
        return Prose("it is right only if its products are taken entry by entry")
    return None


DOUBTS: tuple[Doubt, ...] = (
    unknown_names,
    _unknown_numbers,
    _rounding,
    _held_fixed,
    _reused_label,
    _vector_cost,
    _broken_chain,
    _entrywise,
)
