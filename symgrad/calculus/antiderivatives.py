"""One definite integral by SymPy, with its poles, its convergence and its conditions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import sympy

from symgrad import expr as ex
from symgrad import oracle
from symgrad.algebra import ink, simplify, tidy
from symgrad.analysis import domain, truth
from symgrad.calculus.step_recorder import Script
from symgrad.errors import SymgradError, Unsupported
from symgrad.expr import Node
from symgrad.expr.sympy_bridge import SYMPY_FAILURES, Scalars, bounded

_LONGEST_INTEGRAND = 150  # symbols

_KINKED = (sympy.Abs, sympy.Max, sympy.Min, sympy.sign, sympy.Piecewise)
_NO_VALUE = (
    sympy.Integral, sympy.Piecewise, sympy.AccumBounds, sympy.oo, -sympy.oo, sympy.zoo, sympy.nan,
)  # fmt: skip


def by_antiderivative(integral: ex.Integral, script: Script) -> Node | None:
    """F(b) − F(a) where that is the integral, or else its value. The script gets its conditions."""
    if ink(integral) > _LONGEST_INTEGRAND:
        return None
    unconfirmed = None
    for guess in _signs_to_assume(integral, script.facts):
        search, found = _Search(integral, [*script.facts, *guess]), None
        with suppress(Unsupported, *SYMPY_FAILURES), bounded(f"The search for {integral}"):
            found = search.value(may_diverge=not guess)
        if found is None:
            continue
        conditions = [*map(ex.Assumption.of, guess), *search.conditions]
        if oracle.compare(integral, found, [*script.facts, *ex.assumed_in(conditions)]).equal:
            script.require(conditions)
            return found
        unconfirmed = found
    if unconfirmed is not None:
        raise Unsupported(
            f"symgrad cannot confirm a value for {integral} numerically, so it gives none. "
            "The check cannot follow an integrand that oscillates for ever or is steep inside."
        )
    return None


def _signs_to_assume(
    integral: ex.Integral, facts: Sequence[ex.Relation]
) -> Iterator[list[ex.Relation]]:
    """Nothing at first; then that one parameter is positive, or that all of them are."""
    yield []
    names = [n for n in ex.names_in(integral) if n.is_scalar and not isinstance(n, ex.Index)]
    tests = [ex.Relation(name, ">", ex.ZERO) for name in names]
    undecided = [test for test in tests if truth(test, facts) is None]
    yield from ([test] for test in undecided[:3])
    if len(undecided) > 1:
        yield undecided


class _Search:
    def __init__(self, integral: ex.Integral, facts: list[ex.Relation]) -> None:
        self.integral, self.facts = integral, facts
        self.conditions: list[ex.Prose] = []
        self._scalars = Scalars([integral.variable])
        self._there: dict[Any, Any] = {}
        self._back: dict[Any, Any] = {}

    def _out(self, node: Node) -> Any:
        return self._scalars.out(node).xreplace(self._there)

    def _in(self, stock: Any) -> Node:
        plain = stock.xreplace(self._back)
        return self._scalars.back(plain if plain == stock else sympy.simplify(plain))

    def value(self, may_diverge: bool) -> Node | None:
        for part in self.integral.args:
            self._scalars.out(part)
        self._there, self._back = self._scalars.within(self.facts)
        body, x, lower, upper = map(self._out, self.integral.args)
        if body.has(*_KINKED):
            return None  # the numeric check cannot integrate across a kink
        if body.has(sympy.log):
            body = body.replace(sympy.log, lambda z: sympy.expand(sympy.log(sympy.powsimp(z))))
        poles = self._poles(x, lower, upper)
        if poles is None:
            return None
        primitive = sympy.integrate(body, x)
        improper = [*poles, *(end for end in (lower, upper) if end.is_infinite)]
        if not primitive.has(*_NO_VALUE):
            for point in improper:
                if _runs_away(primitive, x, point, lower, upper):
                    if may_diverge and not self.conditions:
                        raise self._divergence(point)
                    return None
        value = sympy.integrate(body, (x, lower, upper))
        if value.has(*_NO_VALUE):
            return None
        if not improper and not primitive.has(*_NO_VALUE):
            ends = [primitive.subs(x, end) for end in (upper, lower)]
            if (ends[0] - ends[1] - value).expand() == 0 and not any(e.has(sympy.I) for e in ends):
                with suppress(Unsupported):  # it may hold a function that symgrad lacks
                    found, (_, name, start, stop) = self._in(primitive), self.integral.args
                    return ex.minus(ex.At(found, name, stop), ex.At(found, name, start))
        return self._in(value)

    def _divergence(self, point: Any) -> SymgradError:
        return SymgradError(
            f"The integral {self.integral} does not converge: its antiderivative has no finite "
            f"limit as {self.integral.variable} → {self._in(point)}.",
            code="diverges",
        )

    def _poles(self, x: Any, lower: Any, upper: Any) -> list[Any] | None:
        """Those in the range. One that may or may not be there becomes a condition."""
        body, name = self.integral.args[:2]
        # The range of the integral decides where the variable lies, whatever was declared of it.
        free = ex.Name(name.text)
        places = domain(ex.substitute(body, {name: free}), [free])
        inside = []
        for zero in {p.zero for p in places if p.zero is not None and p.kind != "unknown"}:
            stock = self._out(ex.substitute(zero, {free: name}))
            for root in _real_zeros(stock, x, lower, upper):
                if not root.is_extended_real:
                    return None
                if root in (lower, upper) or not self._may_miss(self._in(root)):
                    inside.append(root)
        return inside

    def _may_miss(self, root: Node) -> bool:
        _, name, *ends = self.integral.args
        lower, upper = (None if ex.INFINITY in ex.walk(end) else end for end in ends)
        sides = [
            ex.Relation(root, sign, end) for sign, end in (("<", lower), (">", upper)) if end
        ]  # fmt: skip
        if lower and upper:
            gaps = ex.times(*(tidy(ex.minus(root, end)) for end in (lower, upper)))
            sides = [ex.Relation(simplify(gaps), ">", ex.ZERO)]
        for outside in sides:
            verdict = truth(outside, self.facts)
            if verdict is None:
                words = "{}, so that {} lies outside the range of the integral"
                why = ex.Prose(words, outside, ex.equation(name, root))
                self.conditions.append(ex.Assumption.of(outside, why))
            return verdict is not False
        return False


def _real_zeros(stock: Any, x: Any, lower: Any, upper: Any) -> list[Any]:
    if stock.free_symbols == {x} and lower.is_number and upper.is_number:
        plain = sympy.Dummy(real=True)
        span = sympy.Interval(sympy.Min(lower, upper), sympy.Max(lower, upper))
        if stock.is_polynomial(x):
            return [root for root in sympy.real_roots(stock, x) if root in span]
        zeros = sympy.solveset(stock.xreplace({x: plain}), plain, span)
        return list(zeros) if zeros.is_FiniteSet else []  # the numeric check has the last word
    plain = sympy.Dummy()
    roots = sympy.solve(stock.xreplace({x: plain}), plain)
    return [root for root in roots if root.is_extended_real is not False]


def _runs_away(primitive: Any, x: Any, point: Any, lower: Any, upper: Any) -> bool:
    """Whether the antiderivative is shown to have no finite limit there, from inside the range."""
    rising = (upper - lower).is_extended_positive
    if rising is None:
        return False
    least, greatest = (lower, upper) if rising else (upper, lower)
    for side in "+" * (point != greatest) + "-" * (point != least):
        with suppress(*SYMPY_FAILURES):
            end = sympy.limit(primitive, x, point, side)
            swings = isinstance(end, sympy.AccumBounds)
            if end.is_infinite and not end.free_symbols or swings and end.delta.is_positive:
                return True
    return False
