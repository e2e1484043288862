"""Checking a NumPy function against the formula that it should compute."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from symgrad.errors import VerificationError
from symgrad.expr import Name, Node, Relation, Trait, names_in
from symgrad.oracle.claims import index_scopes
from symgrad.oracle.draws import Mode
from symgrad.oracle.judge import SPARE_POINTS, TOO_LARGE
from symgrad.oracle.samples import Recipe, Sampler
from symgrad.oracle.scope import Scope, TooMuchWork, Undefined

RELATIVE, ABSOLUTE = 1e-6, 1e-11  # what float64 may lose on small, well-scaled values
MAX_INDEX_VALUES = 4


class Point(NamedTuple):
    """Values in floats, as compiled functions take them: vectors are 1-D."""

    inputs: dict[str, Any]
    values: list[np.ndarray | None]  # of each formula; None where it is undefined


def float_points(
    formulas: list[Node],
    facts: Iterable[Relation] = (),
    names: Iterable[Name] = (),
    values: Iterable[tuple[Name, Node]] = (),
) -> Iterator[Point]:
    """Points in the domain of the first formula, with inputs for the formulas and `names`."""
    names = names_in(*formulas, *names)
    sampler = Sampler([*formulas, *names], facts, values)
    wanted = 5 if formulas[0] in sampler.survey.branching else 2
    failure: Exception | None = None
    count = 0
    for seed in range(wanted + SPARE_POINTS):
        try:
            recipe = sampler.recipe(seed)
            # Far from the origin, float64 loses digits that no formula is to blame for.
            recipe = recipe if recipe.mode in (Mode.NEAR, Mode.POSITIVE) else _usual(recipe)
            yield from sampler.within_domain(recipe, partial(_points, sampler, formulas, names))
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
    sampler: Sampler, formulas: list[Node], names: list[Name], recipe: Recipe
) -> list[Point]:
    precision = sampler.precisions[0]
    with precision.context():
        sample = sampler.sample(recipe, precision)
        scopes = index_scopes(sample, frozenset(names), sampler.index_rules)
        ends = [*scopes[: MAX_INDEX_VALUES - 1], *scopes[MAX_INDEX_VALUES - 1 :][-1:]]
        return [
            Point(
                {name.text: _input(scope, name) for name in names},
                [_floats(scope, formulas[0]), *(_if_defined(scope, f) for f in formulas[1:])],
            )
            for scope in ends
        ]


def _floats(scope: Scope, node: Node) -> np.ndarray:
    array = np.array(scope[node], float)
    return array if node.is_matrix or node.is_scalar else array.ravel()


def _if_defined(scope: Scope, node: Node) -> np.ndarray | None:
    try:
        return _floats(scope, node)
    except Undefined:
        return None


def _input(scope: Scope, name: Name) -> Any:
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
    node: Node, function: Callable[[dict[str, Any]], Any], facts: Iterable[Relation] = ()
) -> None:
    """Raise VerificationError unless function({name: value}) computes the node."""
    for inputs, (expected,) in float_points([node], facts):
        found = function(dict(inputs))
        if not floats_agree(found, expected):
            raise VerificationError(
                f"The NumPy function for {node} failed the numeric check, so it is withheld: it "
                f"gives {found} in place of {expected} at {inputs}. This is a fault in symgrad."
            )
