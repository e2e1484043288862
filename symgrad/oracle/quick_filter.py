"""A quick first look at many guesses about the same formulas."""

from collections.abc import Iterable, Sequence
from functools import partial

from symgrad.expr import Name, Node, Relation
from symgrad.oracle.claim_at_point import NOISE, measure
from symgrad.oracle.claims import Claim, ShapesDiffer
from symgrad.oracle.evaluation import TooMuchWork, Undefined
from symgrad.oracle.samples import Recipe, Sampler

POINTS = 2
SEEDS = 4


class QuickFilter:
    """Shares points and values among guesses, so that each costs only what is new in it.

    All the guesses together have the budget of one claim. Confirm any that passes with `compare`.
    """

    def __init__(
        self,
        formulas: Sequence[Node],
        facts: Iterable[Relation] = (),
        unknowns: Sequence[Name] = (),
    ) -> None:
        self.sampler = Sampler(formulas, facts, unknowns=unknowns)
        self.recipes: list[Recipe] = []
        for seed in range(SEEDS):
            try:
                recipe = self.sampler.recipe(seed)
                self.recipes.append(
                    self.sampler.within_domain(recipe, partial(self._try, formulas))
                )
            except (Undefined, TooMuchWork, ShapesDiffer):
                continue
            if len(self.recipes) == POINTS:
                break

    def _try(self, formulas: Sequence[Node], recipe: Recipe) -> Recipe:
        for formula in formulas:
            measure(self.sampler, Claim(formula, "=", formula), recipe, self.sampler.precisions[0])
        return recipe

    def may_be_equal(self, left: Node, right: Node) -> bool:
        claim, precision = Claim(left, "=", right), self.sampler.precisions[0]
        gaps = (measure(self.sampler, claim, recipe, precision).gap for recipe in self.recipes)
        try:
            return bool(self.recipes) and all(gap < NOISE for gap in gaps)
        except (Undefined, TooMuchWork, ShapesDiffer):
            return False
