"""Definite integrals, worked out. The integral of a squared sum becomes a quadratic form."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy

from symgrad.algebra import (
    apart_from,
    expand,
    factorise,
    ink,
    is_nonnegative,
    simplify,
    terms_of,
    tidy,
)
from symgrad.algebra.parts import at_least_zero
from symgrad.algebra.tidying import operands
from symgrad.calculus.derivatives import change, evaluate_derivatives
from symgrad.calculus.motion import Motion
from symgrad.errors import SymgradError, Unsupported
from symgrad.expr import (
    ONE,
    ZERO,
    At,
    Cases,
    Definition,
    Derivative,
    Entry,
    Index,
    Indicator,
    Integral,
    Name,
    Node,
    Number,
    Plus,
    Power,
    Prose,
    Relation,
    Sum,
    Table,
    Times,
    Trait,
    Transpose,
    Use,
    expand_definitions,
    fresh_text,
    holds_sum,
    index_over,
    is_zero,
    letters_in,
    minus,
    offset,
    over,
    plus,
    power,
    rebuild,
    replace,
    substitute,
    times,
    walk,
)
from symgrad.expr.stock import Scalars

_LONGEST_INTEGRAND = 150  # symbols: SymPy may search for minutes on a longer one


def work_integrals(node: Node) -> Node:
    """The formula with the integrals that can be done, done."""
    for form, _ in integrations(node):
        node = form
    return node


def integrations(node: Node) -> Iterator[tuple[Node, Prose]]:
    """The forms on the way to `work_integrals(node)`, each with its reason."""
    for integral in reversed([n for n in walk(node) if isinstance(n, Integral)]):
        frame, form = node, expand_definitions(integral)
        if form is not integral:
            yield (node := replace(frame, {integral: form})), Prose("write out the integrand")
        while found := _advanced(form):
            form, reason = found
            yield (node := replace(frame, {integral: form})), reason
        if quadratic := _quadratic_form(form, expand_definitions(integral), letters_in(frame)):
            yield (node := replace(frame, {integral: quadratic})), Prose("as a quadratic form")


def integrates_sums(node: Node) -> bool:
    """Whether an integral holds a sum, as a smoothness penalty does."""
    return any(isinstance(part, Integral) and holds_sum(part) for part in walk(node))


def differentiated(pending: Node) -> Node:
    """A pending derivative, taken. By a scalar the sums stay sums, as an integral needs them to."""
    match pending:
        case Derivative(body, Name() as variable) if variable.is_scalar and pending.is_scalar:
            inner = (
                differentiated(body) if isinstance(body, Derivative) else evaluate_derivatives(body)
            )
            slope = simplify(change(tidy(expand_definitions(inner)), Motion({variable: ONE})))
            # The constant of a polynomial would leave 0·x⁻¹, which has no value at x = 0.
            sums = [node for node in walk(slope) if isinstance(node, Sum)]
            return replace(slope, {each: _without_first_term(each) or each for each in sums})
    return evaluate_derivatives(pending)


def _advanced(form: Node) -> tuple[Node, Prose] | None:
    for kind, rule, reason in _RULES:
        found = {n: new for n in walk(form) if isinstance(n, kind) and (new := rule(n)) is not None}
        if found:
            return _neat(replace(form, found)), Prose(reason)
    return None


def _neat(form: Node) -> Node:
    """Tidy, but without moving factors out of sums: that would undo a double sum."""
    if not holds_sum(form):
        return tidy(form)
    return rebuild(form, [*map(_neat, operands(form)), *form.args[len(operands(form)) :]])


def _without_first_term(series: Sum) -> Node | None:
    body, index = series.args
    if is_zero(tidy(body)) or not is_zero(tidy(substitute(body, {index: index.first}))):
        return None
    later = Index(index.text, offset(index.first, ONE), index.last)
    shorter = Sum(substitute(body, {index: later}), later)
    return _without_first_term(shorter) or shorter


def _multiplied_sums(integral: Integral) -> Node | None:
    """(Σᵢ uᵢ)(Σⱼ vⱼ) = Σᵢ Σⱼ uᵢvⱼ."""
    sums, rest = factorise(integral.body).partition(lambda base: isinstance(base, Sum))
    if sum(e for _, e in sums.factors) != 2 or any(e not in (1, 2) for _, e in sums.factors):
        return None
    first, second = sums.factors[0][0], sums.factors[-1][0]
    first = apart_from(first, rest.node, second)
    second = apart_from(second, rest.node, first, first.index)
    double = Sum(Sum(times(first.body, second.body), second.index), first.index)
    return integral.with_args([times(rest.node, double), *integral.args[1:]])


def _opened(integral: Integral) -> Node | None:
    """A bracket that holds a sum is multiplied out, so that the sums can leave the integral."""
    brackets = [base for base, _ in factorise(integral.body).factors if isinstance(base, Plus)]
    if isinstance(integral.body, Plus) or not any(map(holds_sum, brackets)):
        return None
    body = expand(integral.body, lambda part: holds_sum(part) and not isinstance(part, Sum))
    return None if body is integral.body else integral.with_args([body, *integral.args[1:]])


def _by_linearity(integral: Integral) -> Node | None:
    x = integral.variable

    def inside(body: Node) -> Node:
        if isinstance(body, Plus) and holds_sum(body):
            return plus(*map(inside, body.args))
        varying, fixed = factorise(body).partition(lambda base: x in base.free)
        sums, rest = varying.partition(lambda base: isinstance(base, Sum))
        if len(sums.factors) == 1 and sums.factors[0][1] == 1:
            series = apart_from(sums.factors[0][0], rest.node, *integral.args[1:])
            moved = Sum(inside(times(rest.node, series.body)), series.index)
            return times(fixed.node, moved)
        joined = simplify(varying.node)
        if isinstance(joined, Power) and joined.base is x:
            joined = Power(x, offset(joined.exponent))
        return times(fixed.node, integral.with_args([joined, *integral.args[1:]]))

    if not (integral.is_scalar and holds_sum(integral.body)):
        return None
    result = inside(integral.body)
    return None if tidy(result) is tidy(integral) else result


def _by_power_rule(integral: Integral) -> Node | None:
    match integral.body:
        case Power(base, exponent) if base is integral.variable and exponent.free:
            if base in exponent.free or not at_least_zero(offset(exponent)):
                return None
            raised = offset(exponent, ONE)
            upper, lower = (
                end if end in (ZERO, ONE) else power(end, raised)
                for end in (integral.upper, integral.lower)
            )
            return over(minus(upper, lower), raised)
    return None


def _by_antiderivative(integral: Integral) -> Node | None:
    """F(b) − F(a), where that is the integral: it is not across a pole, or at infinity."""
    x, lower, upper = integral.args[1:]
    if ink(integral) > _LONGEST_INTEGRAND:
        return None
    scalars = Scalars([x])
    with suppress(Unsupported, NotImplementedError):
        body, symbol, *ends = map(scalars.out, integral.args)
        if body.has(sympy.Abs, sympy.Max, sympy.Min, sympy.sign, sympy.Piecewise):
            return None  # the numeric check cannot integrate across a kink
        value = sympy.integrate(body, (symbol, *ends))
        if value.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.AccumBounds):
            raise SymgradError(f"The integral {integral} does not converge.")
        primitive = sympy.integrate(body, symbol)
        if value.has(sympy.Integral, sympy.Piecewise):
            return None
        gap = primitive.subs(symbol, ends[1]) - primitive.subs(symbol, ends[0]) - value
        if gap.expand() != 0 or not all(end.is_finite for end in ends):
            return scalars.back(value)
        found = scalars.back(primitive)
        return minus(At(found, x, upper), At(found, x, lower))
    return None


def _at_the_ends(at: At) -> Node | None:
    with suppress(Unsupported):
        scalars = Scalars([at.variable])
        body, symbol, end = map(scalars.out, at.args)
        return scalars.back(body.subs(symbol, end))
    return None


_RULES: tuple[tuple[type, Callable[..., Node | None], str], ...] = (
    (Derivative, differentiated, "differentiate"),
    (Sum, _without_first_term, "leave out the terms that are 0"),
    (Integral, _opened, "multiply out"),
    (Integral, _multiplied_sums, "a product of sums is a double sum"),
    (Integral, _by_linearity, "integrate term by term"),
    (Integral, _by_power_rule, "power rule"),
    (Integral, _by_antiderivative, "integrate"),
    (At, _at_the_ends, "put in the bounds"),
)


def _quadratic_form(form: Node, integral: Integral, taken: set[str]) -> Node | None:
    """Σᵢ Σⱼ cᵢⱼ aᵢaⱼ as aᵀMa, where M is 0 in the rows and columns that the sums leave out."""
    # The integral of a square is never negative, whatever a is.
    gram = is_nonnegative(integral.body) and is_nonnegative(tidy(minus(*integral.args[:1:-1])))
    found = {}
    for series in walk(form):
        match series:
            case Sum(_, i) if (matrix := _coefficients(series, i)) is not None:
                vector, table, symmetric = matrix
                definite = gram and len(terms_of(form)) == 1
                traits = [Trait.POSITIVE_SEMIDEFINITE if definite else Trait.SYMMETRIC] * symmetric
                taken.add(text := fresh_text("MRQG", taken))
                named = Use(Definition(Name(text, table.shape, traits), table))
                found[series] = Times(Transpose(vector), named, vector)
    return replace(form, found) if found else None


def _coefficients(series: Sum, i: Index) -> tuple[Node, Table, bool] | None:
    """The vector a and the table c of a double sum, and whether c is symmetric."""
    inner, outer = factorise(series.body).partition(lambda base: isinstance(base, Sum))
    if not isinstance(inner.node, Sum) or inner.node.index.args != i.args:
        return None
    j = inner.node.index
    term = outer * factorise(inner.node.body)
    entries, weight = term.partition(lambda base: isinstance(base, Entry) and base.base.is_column)
    if len(entries.factors) != 2:
        return None
    first = entries.factors[0][0]
    vector, origin = first.base, first.origins[0]
    full = [index_over(index.text, vector.shape[0], origin) for index in (i, j)]
    wanted = {(first.with_args([vector, index]), 1) for index in (i, j)}
    if set(entries.factors) != wanted or i.last is not full[0].last or vector in weight.node.free:
        return None
    cell = tidy(weight.node)
    symmetric = is_zero(simplify(minus(cell, substitute(cell, {i: j, j: i}))))
    cell = substitute(cell, dict(zip((i, j), full, strict=True)))
    if i.first is not Number(origin):
        cell = Cases(cell, Indicator(*(Relation(index, ">=", i.first) for index in full)), ZERO)
    return vector, Table(cell, *full), symmetric
