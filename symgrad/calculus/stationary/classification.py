"""Whether a stationary point is a minimum, a maximum or a saddle."""

from collections.abc import Sequence
from dataclasses import replace

from symgrad.algebra import (
    factorise,
    ink,
    is_nonnegative,
    is_positive,
)
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.curvature import (
    second_derivative,
    write_second_derivative,
    write_sign,
)
from symgrad.calculus.stationary.definiteness import definiteness, diagonal_of
from symgrad.calculus.stationary.design import cost_of
from symgrad.calculus.stationary.elimination import Point, as_letter, value_at
from symgrad.calculus.stationary.locality import in_the_solution, is_level, packed, tangents_at
from symgrad.calculus.working_out.arithmetic import worked
from symgrad.calculus.working_out.explicit import (
    Exact,
    column_of,
    numbers_in,
)
from symgrad.expr import (
    ONE,
    Apply,
    Blocks,
    Definition,
    Directional,
    Given,
    Inner,
    Link,
    Name,
    Node,
    Prose,
    Relation,
    Step,
    Sum,
    Times,
    Transpose,
    Use,
    equation,
    fresh_text,
    letters_in,
    substitute,
    walk,
    zeros,
)
from symgrad.expr import replace as replace_nodes

_WHAT_KIND = Prose("To see what kind of point this is:")
_OTHERS_HELD = Prose("With that held:")
_EXTREMES = {"convex": "minimum", "concave": "maximum"}
_SHORT = 30  # symbols: a longer point is not repeated in a sentence


def write_global_verdict(script: Script, given: Given, where: str = "") -> bool:
    """If the cost is plainly convex or concave, show that, and say what follows."""
    aside = Script(given)
    _, bend, strictly = write_sign(aside, given, write_second_derivative(aside, given))
    if bend is not None:
        script.steps += _introduced(aside.steps, _WHAT_KIND)
        kind = _EXTREMES[bend]
        label = cost_of(given).definition.label
        shape, which = (f"strictly {bend}", "the only") if strictly else (bend, "a")
        script.remarks.append(
            Prose("{} is {}, so this is {} global {}{}.", label, shape, which, kind, where)
        )
    return bend is not None


class Classifier:
    """The second-derivative test, point by point."""

    def __init__(self, script: Script, given: Given) -> None:
        self._script, self._given = script, given
        self._hessian = second_derivative(given)
        self._left: Node | None = None

    def write(self, point: Point) -> str:
        """Gives what the point is, or "" if the test does not tell."""
        point = {name: point[name] for name in self._given.variables}
        hessian, subject = self._hessian.right, _mention(point)
        kind = self._test(point)
        if kind:
            remark = Prose("{} is a {}.", subject, kind)
        elif hessian.free and hessian.free.isdisjoint(point) and not self._is_directional:
            sign = ">=" if hessian.is_scalar else "succeq"
            wanted = Relation(hessian, sign, zeros(hessian.shape))
            remark = Prose("{} is a minimum exactly when {}.", subject, wanted)
        else:
            doubt = "{} is stationary; the second derivative does not plainly show of what kind."
            remark = Prose(doubt, subject)
        self._script.remarks.append(remark)
        return kind

    def write_constrained(self, point: Point, constraints: Sequence[Relation]) -> bool:
        """The test on a Lagrangian in numbers, along the directions that keep the constraints."""
        there = value_at(self._hessian.right, point)
        tangents = tangents_at(constraints, self._given.variables, point)
        if there is None or there.free or tangents is None:
            return False
        along = Times(Transpose(tangents), there, tangents)
        kind, why = _kind(value := worked(along))
        if not kind.startswith("local"):
            return False
        self._script.start(self._at(point), there, "at this point")
        self._script.start(along, value, f"along the constraint: {why}")
        subject = _mention({name: point[name] for name in self._given.variables})
        self._script.remarks.append(Prose("{} is a {} under the constraint.", subject, kind))
        return True

    @property
    def _is_directional(self) -> bool:
        return isinstance(self._hessian.left, Directional)

    def _test(self, point: Point) -> str:
        if self._is_directional and len(point) > 1:
            return self._test_in_turn(point)
        if not self._is_directional and (there := self._value(point)) is not None:
            kind, why = _kind(there)
            if why:
                long = any(isinstance(node, Sum) for node in walk(*point.values()))
                self._script.start(self._at(self._hatted(point) if long else point), there, why)
                return kind
        there = in_the_solution(self._hessian.right, point)
        kind, why = _kind(there)
        if kind:
            hats = self._hatted(point)
            self._script.start(self._at(hats), substitute(there, hats), why)
        return kind

    def _test_in_turn(self, point: Point) -> str:
        """A variable that is at its best whatever the last one is may be held while that moves."""
        *first, last = sorted(point, key=lambda name: name.is_matrix)
        held, aside = {name: point[name] for name in first}, Script(self._given)
        inner = replace(self._given, variables=tuple(first))
        if any(name.is_matrix for name in first) or not is_level(inner, held):
            return ""
        _, bend, _ = write_sign(aside, inner, write_second_derivative(aside, inner))
        # Below, the held variables are plain letters: the solution for the last holds for any.
        letters = {as_letter(name, value): name for name, value in held.items()}
        outer = Classifier(aside, replace(self._given, variables=(last,)))
        kind = outer._test({last: replace_nodes(point[last], letters)})
        if bend is None or kind != f"local {_EXTREMES[bend]}":
            return ""
        best = "To see what kind of point this is: whatever {} is, this is the best {}."
        self._script.steps += _introduced(aside.steps, Prose(best, last, Prose.listing(first)))
        return kind

    def _value(self, point: Point) -> Node | None:
        # The Hessian is in matrix form, so its sums only cancel with those of a point that is too.
        return value_at(self._hessian.right, packed(point))

    def _hatted(self, point: Point) -> Point:
        """Writes "Let μ̂ = …" after the Hessian, so that the point is short to mention."""
        self._at(point)
        hats: Point = {}
        for name, value in point.items():
            stem, bar, subscript = name.text.partition("_")
            label = Name(f"{stem}_hat{bar}{subscript}", name.shape, look=name.look)
            earlier = {as_letter(other, point[other]): hat for other, hat in hats.items()}
            hats[name] = Use(Definition(label, replace_nodes(value, earlier)))
            self._script.define(hats[name], hats[name].definition.body)
        return hats

    def _at(self, point: Point) -> Node:
        """The Hessian's left side at a point. The first call writes the Hessian in letters."""
        unknowns = dict.fromkeys([*self._given.variables, *point])
        self._left = self._left or self._introduce(tuple(unknowns))
        return substitute(self._left, point)

    def _introduce(self, unknowns: tuple[Name, ...]) -> Node:
        """A matrix of second partials is named H, to keep its value at a point short."""
        script, (left, right) = self._script, self._hessian.args
        intro = _WHAT_KIND if len(unknowns) >= len(script.given.variables) else _OTHERS_HELD
        if not isinstance(left, Blocks):
            script.start(left, right, "differentiate twice", intro)
            return left
        taken = letters_in(*script.given.names, *script.given.definitions, cost_of(self._given))
        named = Use(
            Definition(Name(fresh_text("HG", taken), left.shape), left, *unknowns), *unknowns
        )
        script.add(Step(equation(named, left), Prose("the Hessian"), Link.DEFINES, intro=intro))
        script.then(right, "differentiate twice")
        return named


def _introduced(steps: list[Step], intro: Prose) -> list[Step]:
    return [replace(steps[0], intro=intro), *steps[1:]]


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
            sign += " in every direction" * isinstance(hessian, Inner)
            return "local minimum" if upward else "local maximum", sign
    if diagonal := diagonal_of(hessian):
        kinds = {_kind(cell) for cell in diagonal}
        if len(kinds) == 1 and (kind := kinds.pop()[0]):
            return kind, "diagonal, with entries of one sign"
    grid = numbers_in(hessian)
    if grid is None:
        return "", ""
    stock = Exact().out(grid)
    if stock.is_positive_semidefinite is False and stock.is_negative_semidefinite is False:
        return "saddle point", "eigenvalues of both signs"
    return "", "the test is silent" + " where an eigenvalue is 0" * (not hessian.is_scalar)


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
