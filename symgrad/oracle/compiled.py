"""Checking a NumPy function against the formula that it should compute."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from symgrad.errors import VerificationError
from symgrad.expr import Name, Node, Relation, Trait, names_in
from symgrad.oracle.claims import index_scopes
from symgrad.oracle.draws import Mode
from symgrad.oracle.evaluation import Evaluation, TooMuchWork, Undefined
from symgrad.oracle.judge import SPARE_POINTS, TOO_LARGE
from symgrad.oracle.samples import Recipe, Sampler

RELATIVE, ABSOLUTE = 1e-6, 1e-11  # what float64 may lose on small, well-scaled values
MAX_INDEX_VALUES = 4


class Point(NamedTuple):
    """Values in floats, as compiled functions take them: vectors are 1-D."""

    inputs: dict[str, Any]
    values: list[np.ndarray | None]  # of the formulas and then the others; None if undefined


def float_points(
    formulas: Sequence[Node],
    facts: Iterable[Relation] = (),
    values: Iterable[tuple[Name, Node]] = (),
    others: Sequence[Node] = (),
) -> Iterator[Point]:
    """Points in the domain of the formulas. The `others` are evaluated too, where they can be."""
    names = names_in(*formulas, *others)
    sampler = Sampler([*formulas, *others], facts, values)
    wanted = 2 if sampler.survey.branching.isdisjoint(formulas) else 5
    evaluate = partial(_points, sampler, formulas, others, names)
    failure: Exception | None = None
    count = 0
    for seed in range(wanted + SPARE_POINTS):
        try:
            recipe = sampler.recipe(seed)
            # Far from the origin, float64 loses digits that no formula is to blame for.
            recipe = recipe if recipe.mode in (Mode.NEAR, Mode.POSITIVE) else _usual(recipe)
            yield from sampler.within_domain(recipe, evaluate)
            count += 1
        except Undefined as undefined:
            failure = failure or undefined
        except TooMuchWork:
            failure = Exception(TOO_LARGE)
            break
        if count == wanted:
            break
    if not count:
        raise VerificationError(f"{formulas[0]} could not be checked numerically: {failure}.")


def _usual(recipe: Recipe) -> Recipe:
    return recipe._replace(mode=Mode.USUAL)


def _points(
    sampler: Sampler,
    formulas: Sequence[Node],
    others: Sequence[Node],
    names: list[Name],
    recipe: Recipe,
) -> list[Point]:
    precision = sampler.precisions[0]
    with precision.context():
        sample = sampler.sample(recipe, precision)
        scopes = index_scopes(sample, frozenset(names), sampler.index_rules)
        ends = [*scopes[: MAX_INDEX_VALUES - 1], *scopes[MAX_INDEX_VALUES - 1 :][-1:]]
        return [
            Point(
                {name.text: _input(scope, name) for name in names},
                [*(_floats(scope, f) for f in formulas), *(_if_defined(scope, f) for f in others)],
            )
            for scope in ends
        ]


def _floats(scope: Evaluation, node: Node) -> np.ndarray:
    array = np.array(scope[node], float)
    return array if node.is_matrix or node.is_scalar else array.ravel()


def _if_defined(scope: Evaluation, node: Node) -> np.ndarray | None:
    try:
        return _floats(scope, node)
    except Undefined:
        return None


def _input(scope: Evaluation, name: Name) -> Any:
    if not name.is_scalar:
        return _floats(scope, name)
    return int(scope[name]) if name.assumed(Trait.WHOLE) else float(scope[name])


def floats_agree(found: Any, expected: np.ndarray | None) -> bool:
    """Whether a function's result has the expected values, and shape but for axes of length 1."""
    if expected is None:
        return False
    found, expected = np.squeeze(np.asarray(found, float)), np.squeeze(expected)
    allowed = RELATIVE * np.abs(expected).max() + ABSOLUTE
    return found.shape == expected.shape and bool((np.abs(found - expected) <= allowed).all())


def verify_function(
    formulas: Node | Sequence[Node],
    function: Callable[[dict[str, Any]], Any],
    facts: Iterable[Relation] = (),
) -> None:
    """Raise VerificationError unless function({name: value}) gives the formula, or all of them."""
    nodes = [formulas] if isinstance(formulas, Node) else formulas
    for inputs, values in float_points(nodes, facts):
        results = function(dict(inputs))
        results = [results] if isinstance(formulas, Node) else results
        for node, found, expected in zip(nodes, results, values, strict=True):
            if not floats_agree(found, expected):
                raise VerificationError(
                    f"The NumPy function for {node} failed the numeric check, so it is withheld: "
                    f"it gives {found} in place of {expected} at {inputs}. "
                    "This is a fault in symgrad."
                )
