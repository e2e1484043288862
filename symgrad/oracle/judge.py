"""Does a relation hold? The answer is "equal", "different" or "undecided"."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property, partial
from typing import Literal

from symgrad import expr as ex
from symgrad.expr import Node
from symgrad.oracle.claim_at_point import Trial
from symgrad.oracle.claims import Claim, ShapesDiffer
from symgrad.oracle.counterexample import Counterexample, simplest_counterexample
from symgrad.oracle.domains import Restriction, differentiated, restrictions
from symgrad.oracle.evaluation import TooMuchWork, Undefined
from symgrad.oracle.samples import Sampler
from symgrad.oracle.search import Search
from symgrad.oracle.sizes import generalised

Outcome = Literal["equal", "different", "undecided"]

TOO_LARGE = "it is too large to evaluate; use letters for large sizes"


class Doubt(Enum):
    """Why a claim is undecided."""

    TOO_LARGE = auto()
    UNDEFINED = auto()
    SOME_SOLUTIONS = auto()
    NO_CONTROL = auto()  # it passed, but so would a false claim


@dataclass(frozen=True)
class Comparison:
    """The oracle's answer. For a relation other than =, "equal" means that it holds."""

    outcome: Outcome
    reason: str = ""  # why it is undecided, or that the shapes differ
    doubt: Doubt | None = None  # set if it is undecided
    out_of_range: str = ""  # an entry that does not exist for some values of the free indices
    # These take time, and most callers want none of them.
    find_counterexample: Callable[[], Counterexample] | None = field(default=None, repr=False)
    find_conditions: Callable[[], tuple[ex.Prose, ...]] = field(default=tuple, repr=False)
    find_restrictions: Callable[[], tuple[Restriction, ...]] = field(default=tuple, repr=False)

    @property
    def equal(self) -> bool:
        return self.outcome == "equal"

    @property
    def different(self) -> bool:
        return self.outcome == "different"

    @cached_property
    def counterexample(self) -> Counterexample | None:
        """Where the sides differ. None unless they differ in value."""
        return self.find_counterexample() if self.find_counterexample else None

    @cached_property
    def conditions(self) -> tuple[ex.Prose, ...]:
        """What an equality takes for granted, such as that a matrix is invertible."""
        needs = (restriction.condition for restriction in self.restrictions)
        return tuple(dict.fromkeys([*self.find_conditions(), *needs]))

    @cached_property
    def restrictions(self) -> tuple[Restriction, ...]:
        """The conditions without which only one side has a value: x > 0 in log x² = 2 log x."""
        return self.find_restrictions()


def compare(left: Node, right: Node, facts: Iterable[ex.Relation] = ()) -> Comparison:
    """Whether two formulas are equal wherever both are defined and the facts hold."""
    return _alone(Claim(left, "=", right), list(facts))


def holds(relation: ex.Relation, facts: Iterable[ex.Relation] = ()) -> Comparison:
    """Whether a relation is true wherever it is defined and the facts hold."""
    return _alone(Claim.of(relation), list(facts))


def _alone(claim: Claim, facts: list[ex.Relation]) -> Comparison:
    if general := generalised([claim.left, claim.right, *facts]):
        (left, right, *assumed), order = general
        found = judge(Sampler([left, right], assumed + order), Claim(left, claim.sign, right))
        if found.equal:
            return replace(found, find_conditions=partial(provisos, claim.left, claim.right))
    return judge(Sampler([claim.left, claim.right], facts), claim)


def judge(sampler: Sampler, claim: Claim) -> Comparison:
    return decide(claim, lambda: _verdict(sampler, claim))


def decide(claim: Claim, verdict: Callable[[], Comparison]) -> Comparison:
    """Run `verdict`, and turn each way in which evaluation can fail into an answer."""
    try:
        return verdict()
    except ShapesDiffer:
        shapes = f"{ex.describe(claim.left)} and {ex.describe(claim.right)} have different shapes"
        return Comparison("different", shapes)
    except TooMuchWork:
        return Comparison("undecided", TOO_LARGE, Doubt.TOO_LARGE)
    except Undefined as failure:
        reason = f"it is undefined at every point tried: {failure}"
        return Comparison("undecided", reason, Doubt.UNDEFINED)


def _verdict(sampler: Sampler, claim: Claim) -> Comparison:
    search, skipped = Search(sampler, claim), None
    for trial in search.everywhere():
        if trial.gap:
            return refuted(sampler, claim, trial)
        skipped = skipped or trial.skipped
    if search.blind_spot:
        return Comparison("undecided", search.blind_spot, Doubt.NO_CONTROL)
    return Comparison(
        "equal",
        out_of_range=str(skipped or ""),
        find_conditions=partial(provisos, claim.left, claim.right),
        find_restrictions=partial(restrictions, sampler, claim, search.outside),
    )


def refuted(sampler: Sampler, claim: Claim, trial: Trial) -> Comparison:
    search = partial(simplest_counterexample, sampler, claim, trial)
    return Comparison("different", find_counterexample=search)


def provisos(*formulas: Node) -> tuple[ex.Prose, ...]:
    """Which matrices must be invertible, and which kinks a derivative must keep away from."""
    nodes = list(ex.walk(*formulas))
    found = [ex.Prose("{} is invertible", node.base) for node in nodes if _inverts(node)]
    inside = list(ex.walk(*differentiated(*formulas)))
    squared = {
        node.base for node in inside if isinstance(node, ex.Power) and node.exponent is ex.TWO
    }
    kinks = [_kink(node) for node in inside if node not in squared and node.free]
    found += [ex.Prose("away from the kink at {}", kink) for kink in kinks if kink is not None]
    return tuple(dict.fromkeys(found))


def _inverts(node: Node) -> bool:
    if not (
        isinstance(node, ex.MatrixPower) and isinstance(node.exponent, ex.Number) and node.base.free
    ):
        return False
    declared = isinstance(node.base, ex.Name) and node.base.assumed(ex.Trait.INVERTIBLE)
    return node.exponent.value < 0 and not declared


def _kink(node: Node) -> ex.Relation | None:
    if isinstance(node, ex.Norm) and node.order in (ex.ONE, ex.TWO):
        return ex.Relation(node.body, "=", ex.ZERO)
    if isinstance(node, ex.Apply) and (kink := ex.FUNCTIONS[node.function].kink):
        positive = all(isinstance(a, ex.Name) and a.assumed(ex.Trait.POSITIVE) for a in node.args)
        return None if positive and len(node.args) == 1 else kink(*node.args)
    return None
