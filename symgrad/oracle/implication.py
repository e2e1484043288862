"""Does one equation follow from others?

The conclusion is tried at random solutions of the premises. For equations that are affine in the
unknowns, that is the same as comparing row spaces: a random point of the whole solution set meets
another affine equation only if every point does.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from operator import mul

from symgrad.expr import Derivative, Name, Part, Prose, Relation, Times, ones, walk
from symgrad.oracle.claim_at_point import NOISE, Trial, measure
from symgrad.oracle.claims import EQUATIONS, Claim, ShapesDiffer, residuals
from symgrad.oracle.evaluation import TooMuchWork, Undefined
from symgrad.oracle.judge import Comparison, Doubt, decide, holds, provisos, refuted
from symgrad.oracle.samples import Recipe, Sampler
from symgrad.oracle.search import Search

SOLUTIONS = 4
OTHER_SOLUTIONS = 8
SEARCH_SHARE = 4  # one line may be tried against several premises, so each gets part of the budget
HURRY = 10  # where the conclusion is known to be one solution, others are sought more briefly
SOME_SOLUTIONS = "it holds for some solutions but not for all"


def follows(
    premises: Relation | Sequence[Relation],
    conclusion: Relation,
    facts: Iterable[Relation] = (),
    unknowns: Sequence[Name] = (),
) -> Comparison:
    """Whether the conclusion holds at the solutions of the premises.

    If it holds at some solutions and fails at others of the same sizes, as when a root is picked,
    the answer is "undecided". If it is itself a solution and the search finds none, it holds on
    condition that it is the only one.
    """
    premises = [premises] if isinstance(premises, Relation) else list(premises)
    facts, claim = list(facts), Claim.of(conclusion)
    unknowns = unknowns or _likely_unknowns(premises, conclusion)
    agreed = Comparison("equal", find_conditions=partial(provisos, conclusion))
    if any(_is_multiple(premise, conclusion, facts, unknowns) for premise in premises):
        return agreed
    solves = conclusion.left in unknowns and conclusion.left not in conclusion.right.free
    sampler = Sampler([conclusion, *premises], [*facts, *premises], (), unknowns, solves)

    arrays = [u for u in unknowns if not (solves or u.is_scalar) and u in conclusion.free]

    def verdict() -> Comparison:
        for trial in Search(sampler, claim).at_random(SOLUTIONS):
            if trial.gap:
                return _after_failure(sampler, claim, trial, arrays)
        return agreed

    is_root = solves and all(holds(premise, [conclusion, *facts]).equal for premise in premises)
    if is_root and conclusion.right.is_scalar and not conclusion.left.is_scalar:
        # x = 2 solves the premises with 2 in every entry, so that is what it means.
        claim = claim._replace(right=Times(conclusion.right, ones(conclusion.left.shape)))
    sampler.budget.allowance //= HURRY if is_root else SEARCH_SHARE
    found = decide(claim, verdict)
    if is_root and found.doubt in (Doubt.TOO_LARGE, Doubt.UNDEFINED):
        only = Prose("there is no solution besides {}", conclusion)
        return Comparison("equal", find_conditions=lambda: (*provisos(conclusion), only))
    return found


def _likely_unknowns(premises: list[Relation], conclusion: Relation) -> list[Name]:
    """What is differentiated by, or else what the conclusion solves for."""
    varied = [node.variable for node in walk(*premises) if isinstance(node, Derivative)]
    wholes = [v.base if isinstance(v, Part) else v for v in varied or [conclusion.left]]
    return [whole for whole in wholes if isinstance(whole, Name)]


def _after_failure(
    sampler: Sampler, claim: Claim, failure: Trial, arrays: list[Name]
) -> Comparison:
    """Holding where an unknown array is zero is no credit: x = 0 solves Ax = λx for every λ."""
    glance = partial(measure, sampler, claim, precision=sampler.precisions[0])
    for seed in range(100, 100 + OTHER_SOLUTIONS):
        recipe = sampler.recipe(0)._replace(seed=seed, sizes=failure.recipe.sizes)
        if seed % 4 == 0:
            recipe = recipe._replace(mode=sampler.recipe(4).mode)
        try:
            trial = sampler.within_domain(recipe, glance)
            if trial.gap < NOISE and not any(abs(trial.worst[u]).max() < NOISE for u in arrays):
                return Comparison("undecided", SOME_SOLUTIONS, Doubt.SOME_SOLUTIONS)
        except Undefined:
            continue
    return refuted(sampler, claim, failure)


def _is_multiple(
    premise: Relation, conclusion: Relation, facts: list[Relation], unknowns: Sequence[Name]
) -> bool:
    """Whether left − right of the conclusion is a constant times that of the premise.

    This is quick, and settles steps on equations whose solutions are hard to find.
    """
    if premise.sign not in EQUATIONS or conclusion.sign not in EQUATIONS:
        return False
    sampler = Sampler([premise, conclusion], facts)
    names = sampler.drawn_names([premise])
    moved = frozenset([name for name in names if name in unknowns] or names)

    def parallel(recipe: Recipe) -> bool:
        precision = sampler.precisions[0]
        recipes = [recipe._replace(retries=(*recipe.retries, *[moved] * k)) for k in range(3)]
        with precision.context():
            points = [sampler.sample(each, precision) for each in recipes]
            one, other = (
                [x for point in points for x in residuals(point, [Claim.of(relation)])]
                for relation in (premise, conclusion)
            )
            if len(one) != len(other) or not any(one):
                return False
            weight = sum(map(mul, one, other)) / sum(map(mul, one, one))
            pairs = zip(one, other, strict=True)
            return all(abs(b - weight * a) <= precision.small(0.5) * abs(b) for a, b in pairs)

    try:
        return all(sampler.within_domain(sampler.recipe(seed), parallel) for seed in range(2))
    except (Undefined, TooMuchWork, ShapesDiffer, ArithmeticError):
        return False
