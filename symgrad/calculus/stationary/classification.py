"""Whether a stationary point is a minimum, a maximum or a saddle."""

from dataclasses import replace

from symgrad.algebra import expand, factorise, ink, is_nonnegative, is_positive, vectorise
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.curvature import (
    second_derivative,
    write_second_derivative,
    write_sign,
)
from symgrad.calculus.stationary.definiteness import definiteness
from symgrad.calculus.stationary.design import cost_of
from symgrad.calculus.stationary.elimination import Point, as_letter, value_at
from symgrad.calculus.working_out.explicit import Exact, column_of, grid_of, numbers_in
from symgrad.expr import (
    ONE,
    Apply,
    Blocks,
    Definition,
    Directional,
    Given,
    Link,
    Name,
    Node,
    Prose,
    Relation,
    Step,
    Sum,
    Use,
    equation,
    expand_definitions,
    fresh_text,
    is_zero,
    letters_in,
    substitute,
    walk,
    zeros,
)

_WHAT_KIND = Prose("To see what kind of point this is:")
_SHORT = 30  # symbols: a longer point is not repeated in a sentence


def write_global_verdict(script: Script, given: Given, where: str = "") -> bool:
    """If the cost is plainly convex or concave, show that, and say what follows."""
    aside = Script(given)
    _, bend, strictly = write_sign(aside, given, write_second_derivative(aside, given))
    if bend is not None:
        script.steps += [replace(aside.steps[0], intro=_WHAT_KIND), *aside.steps[1:]]
        kind = "minimum" if bend == "convex" else "maximum"
        label = cost_of(given).definition.label
        shape, which = (f"strictly {bend}", "the only") if strictly else (bend, "a")
        script.remarks.append(
            Prose("{} is {}, so this is {} global {}{}.", label, shape, which, kind, where)
        )
    return bend is not None


class Classifier:
    """The second-derivative test, point by point."""

    def __init__(self, script: Script, given: Given) -> None:
        self._script, self._variables = script, given.variables
        self._hessian = second_derivative(given)
        self._named: Use | None = None

    def write(self, point: Point) -> str:
        """Gives what the point is, or "" if the test does not tell."""
        point = {name: point[name] for name in self._variables}
        hessian, remarks = self._hessian.right, self._script.remarks
        # The Hessian is in matrix form, so its sums only cancel with those of a point that is too.
        packed = {name: vectorise(expand_definitions(value)) for name, value in point.items()}
        there = None if isinstance(self._hessian.left, Directional) else value_at(hessian, packed)
        kind, why = _kind(there) if there is not None else ("", "")
        if there is not None and why:
            long = any(isinstance(node, Sum) for node in walk(*point.values()))
            letters = {name: as_letter(name, value) for name, value in point.items()}
            left = self._at(letters if long else point)
            self._script.start(left, there, why, Prose("At this point:") if long else None)
        subject = _mention(point)
        if kind:
            remarks.append(Prose("{} is a {}.", subject, kind))
        elif hessian.free and hessian.free.isdisjoint(point) and there is not None:
            wanted = Relation(
                hessian, ">=" if hessian.is_scalar else "succeq", zeros(hessian.shape)
            )
            remarks.append(Prose("{} is a minimum exactly when {}.", subject, wanted))
        else:
            remarks.append(
                Prose(
                    "{} is stationary; the second derivative does not plainly show of what kind.",
                    subject,
                )
            )
        return kind

    def _at(self, point: Point) -> Node:
        """A matrix of second partials is named H, to keep its value at a point short."""
        left, right = self._hessian.args
        if not isinstance(left, Blocks):
            return substitute(left, point)
        if self._named is None:
            given = self._script.given
            label = Name(fresh_text("HG", letters_in(*given.names, *given.definitions)), left.shape)
            self._named = Use(Definition(label, left, *point), *point)
            naming = equation(self._named, left)
            self._script.add(Step(naming, Prose("the Hessian"), Link.DEFINES, intro=_WHAT_KIND))
            self._script.then(right, "differentiate twice")
        return Use(self._named.definition, *point.values())


def _mention(point: Point) -> Prose:
    if all(name.shape[1] is ONE for name in point):
        place = equation(column_of(point), column_of(point.values()))
        if ink(place) < _SHORT:
            return Prose("{}", place)
    return Prose("This")


def global_kind(hessian: Node) -> str:
    """What the stationary point of a quadratic is, from its Hessian in numbers."""
    found = definiteness(hessian)
    if found is None:
        return "a saddle point: the Hessian has eigenvalues of both signs"
    return "a minimum" if found[0].left is hessian else "a maximum"


def _kind(hessian: Node) -> tuple[str, str]:
    if found := definiteness(hessian):
        claim, _ = found
        if claim.sign in (">", "succ") or _is_above_zero(claim.left):
            upward = claim.left is hessian
            sign = ("positive" if upward else "negative") + " definite" * (not hessian.is_scalar)
            return "local minimum" if upward else "local maximum", sign
    if diagonal := _diagonal_of(hessian):
        kinds = {_kind(cell) for cell in diagonal}
        if len(kinds) == 1 and (kind := kinds.pop()[0]):
            return kind, "diagonal, with entries of one sign"
    grid = numbers_in(hessian)
    if grid is None:
        return "", ""
    stock = Exact().out(grid)
    if stock.is_positive_semidefinite is False and stock.is_negative_semidefinite is False:
        return "saddle point", "eigenvalues of both signs"
    return "", "the test is silent where an eigenvalue is 0"


def _diagonal_of(hessian: Node) -> list[Node]:
    """The diagonal of a matrix that is written out and has nothing else."""
    grid = [] if hessian.is_scalar else grid_of(hessian) or []
    others = [cell for i, row in enumerate(grid) for j, cell in enumerate(row) if i != j]
    return (
        [row[i] for i, row in enumerate(grid)]
        if all(is_zero(expand(cell)) for cell in others)
        else []
    )


def is_open_root(node: Node) -> bool:
    """Whether this is a root that comes with the condition that it is of something positive."""
    return isinstance(node, Apply) and node.function == "sqrt" and not is_nonnegative(node.args[0])


def _is_above_zero(node: Node) -> bool:
    """What is not negative is positive if it divides, or is an open root."""
    term = factorise(node)
    signs = (
        is_positive(b) or (is_nonnegative(b) and (e < 0 or is_open_root(b)))
        for b, e in term.factors
    )
    return node.is_scalar and term.number > 0 and all(signs)
