"""Definite integrals, worked out. The integral of a squared sum becomes a quadratic form."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from symgrad import expr as ex
from symgrad.algebra import (
    apart_from,
    at_least_zero,
    expand,
    factorise,
    operands,
    simplify,
    terms_of,
    tidy,
)
from symgrad.analysis import is_nonnegative
from symgrad.calculus.antiderivatives import by_antiderivative
from symgrad.calculus.derivatives import change, evaluate_derivatives
from symgrad.calculus.moving_variables import Motion
from symgrad.calculus.step_recorder import Script
from symgrad.errors import Unsupported
from symgrad.expr import Node
from symgrad.expr.sympy_bridge import Scalars


def work_integrals(node: Node, script: Script) -> Node:
    """The formula with the integrals that can be done, done."""
    for form, _ in integrations(node, script):
        node = form
    return node


def integrations(node: Node, script: Script) -> Iterator[tuple[Node, ex.Prose]]:
    """The forms on the way to `work_integrals`, each with its reason. Conditions are noted."""
    for integral in reversed([n for n in ex.walk(node) if isinstance(n, ex.Integral)]):
        frame, form = node, ex.expand_definitions(integral)
        if form is not integral:
            yield (node := ex.replace(frame, {integral: form})), ex.Prose("write out the integrand")
        while found := _advanced(form, script):
            form, reason = found
            yield (node := ex.replace(frame, {integral: form})), reason
        if quadratic := _quadratic_form(
            form, ex.expand_definitions(integral), ex.letters_in(frame)
        ):
            yield (
                (node := ex.replace(frame, {integral: quadratic})),
                ex.Prose("as a quadratic form"),
            )


def integrates_sums(node: Node) -> bool:
    """Whether an integral holds a sum, as a smoothness penalty does."""
    return any(isinstance(part, ex.Integral) and ex.holds_sum(part) for part in ex.walk(node))


def differentiated(pending: Node) -> Node:
    """A pending derivative, taken. By a scalar the sums stay sums, as an integral needs them to."""
    match pending:
        case ex.Derivative(body, ex.Name() as variable) if variable.is_scalar and pending.is_scalar:
            inner = (
                differentiated(body)
                if isinstance(body, ex.Derivative)
                else evaluate_derivatives(body)
            )
            slope = simplify(change(tidy(ex.expand_definitions(inner)), Motion({variable: ex.ONE})))
            # The constant of a polynomial would leave 0·x⁻¹, which has no value at x = 0.
            sums = [node for node in ex.walk(slope) if isinstance(node, ex.Sum)]
            return ex.replace(slope, {each: _without_first_term(each) or each for each in sums})
    return evaluate_derivatives(pending)


def _advanced(form: Node, script: Script) -> tuple[Node, ex.Prose] | None:
    for kind, rule, reason in _rules(script):
        found = {
            n: new for n in ex.walk(form) if isinstance(n, kind) and (new := rule(n)) is not None
        }
        if found:
            return _neat(ex.replace(form, found)), ex.Prose(reason)
    return None


def _neat(form: Node) -> Node:
    """Tidy, but without moving factors out of sums: that would undo a double sum."""
    if not ex.holds_sum(form):
        return tidy(form)
    return ex.rebuild(form, [*map(_neat, operands(form)), *form.args[len(operands(form)) :]])


def _without_first_term(series: ex.Sum) -> Node | None:
    body, index = series.args
    if ex.is_zero(tidy(body)) or not ex.is_zero(tidy(ex.substitute(body, {index: index.first}))):
        return None
    later = ex.Index(index.text, ex.offset(index.first, ex.ONE), index.last)
    shorter = ex.Sum(ex.substitute(body, {index: later}), later)
    return _without_first_term(shorter) or shorter


def _multiplied_sums(integral: ex.Integral) -> Node | None:
    """(Σᵢ uᵢ)(Σⱼ vⱼ) = Σᵢ Σⱼ uᵢvⱼ."""
    sums, rest = factorise(integral.body).partition(lambda base: isinstance(base, ex.Sum))
    if sum(e for _, e in sums.factors) != 2 or any(e not in (1, 2) for _, e in sums.factors):
        return None
    first, second = sums.factors[0][0], sums.factors[-1][0]
    first = apart_from(first, rest.node, second)
    second = apart_from(second, rest.node, first, first.index)
    double = ex.Sum(ex.Sum(ex.times(first.body, second.body), second.index), first.index)
    return integral.with_args([ex.times(rest.node, double), *integral.args[1:]])


def _opened(integral: ex.Integral) -> Node | None:
    """A bracket that holds a sum is multiplied out, so that the sums can leave the integral."""
    brackets = [base for base, _ in factorise(integral.body).factors if isinstance(base, ex.Plus)]
    if isinstance(integral.body, ex.Plus) or not any(map(ex.holds_sum, brackets)):
        return None
    body = expand(integral.body, lambda part: ex.holds_sum(part) and not isinstance(part, ex.Sum))
    return None if body is integral.body else integral.with_args([body, *integral.args[1:]])


def _by_linearity(integral: ex.Integral) -> Node | None:
    x = integral.variable

    def inside(body: Node) -> Node:
        if isinstance(body, ex.Plus) and ex.holds_sum(body):
            return ex.plus(*map(inside, body.args))
        varying, fixed = factorise(body).partition(lambda base: x in base.free)
        sums, rest = varying.partition(lambda base: isinstance(base, ex.Sum))
        if len(sums.factors) == 1 and sums.factors[0][1] == 1:
            series = apart_from(sums.factors[0][0], rest.node, *integral.args[1:])
            moved = ex.Sum(inside(ex.times(rest.node, series.body)), series.index)
            return ex.times(fixed.node, moved)
        joined = simplify(varying.node)
        if isinstance(joined, ex.Power) and joined.base is x:
            joined = ex.Power(x, ex.offset(joined.exponent))
        return ex.times(fixed.node, integral.with_args([joined, *integral.args[1:]]))

    if not (integral.is_scalar and ex.holds_sum(integral.body)):
        return None
    result = inside(integral.body)
    return None if tidy(result) is tidy(integral) else result


def _by_power_rule(integral: ex.Integral) -> Node | None:
    match integral.body:
        case ex.Power(base, exponent) if base is integral.variable and exponent.free:
            if base in exponent.free or not at_least_zero(ex.offset(exponent)):
                return None
            raised = ex.offset(exponent, ex.ONE)
            upper, lower = (
                end if end in (ex.ZERO, ex.ONE) else ex.power(end, raised)
                for end in (integral.upper, integral.lower)
            )
            return ex.over(ex.minus(upper, lower), raised)
    return None


def _at_the_ends(at: ex.At) -> Node | None:
    with suppress(Unsupported):
        scalars = Scalars([at.variable])
        body, symbol, end = map(scalars.out, at.args)
        return scalars.back(body.subs(symbol, end))
    return None


def _rules(script: Script) -> tuple[tuple[type, Callable[..., Node | None], str], ...]:
    return (
        (ex.Derivative, differentiated, "differentiate"),
        (ex.Sum, _without_first_term, "leave out the terms that are 0"),
        (ex.Integral, _opened, "multiply out"),
        (ex.Integral, _multiplied_sums, "a product of sums is a double sum"),
        (ex.Integral, _by_linearity, "integrate term by term"),
        (ex.Integral, _by_power_rule, "power rule"),
        (ex.Integral, partial(by_antiderivative, script=script), "integrate"),
        (ex.At, _at_the_ends, "put in the bounds"),
    )


def _quadratic_form(form: Node, integral: ex.Integral, taken: set[str]) -> Node | None:
    """Σᵢ Σⱼ cᵢⱼ aᵢaⱼ as aᵀMa, where M is 0 in the rows and columns that the sums leave out."""
    # The integral of a square is never negative, whatever a is.
    gram = is_nonnegative(integral.body) and is_nonnegative(tidy(ex.minus(*integral.args[:1:-1])))
    found = {}
    for series in ex.walk(form):
        match series:
            case ex.Sum(_, i) if (matrix := _coefficients(series, i)) is not None:
                vector, table, symmetric = matrix
                definite = gram and len(terms_of(form)) == 1
                traits = [
                    ex.Trait.POSITIVE_SEMIDEFINITE if definite else ex.Trait.SYMMETRIC
                ] * symmetric
                taken.add(text := ex.fresh_text("MRQG", taken))
                named = ex.Use(ex.Definition(ex.Name(text, table.shape, traits), table))
                found[series] = ex.Times(ex.Transpose(vector), named, vector)
    return ex.replace(form, found) if found else None


def _coefficients(series: ex.Sum, i: ex.Index) -> tuple[Node, ex.Table, bool] | None:
    """The vector a and the table c of a double sum, and whether c is symmetric."""
    inner, outer = factorise(series.body).partition(lambda base: isinstance(base, ex.Sum))
    if not isinstance(inner.node, ex.Sum) or inner.node.index.args != i.args:
        return None
    j = inner.node.index
    term = outer * factorise(inner.node.body)
    entries, weight = term.partition(
        lambda base: isinstance(base, ex.Entry) and base.base.is_column
    )
    if len(entries.factors) != 2:
        return None
    first = entries.factors[0][0]
    vector, origin = first.base, first.origins[0]
    full = [ex.index_over(index.text, vector.shape[0], origin) for index in (i, j)]
    wanted = {(first.with_args([vector, index]), 1) for index in (i, j)}
    if set(entries.factors) != wanted or i.last is not full[0].last or vector in weight.node.free:
        return None
    cell = tidy(weight.node)
    symmetric = ex.is_zero(simplify(ex.minus(cell, ex.substitute(cell, {i: j, j: i}))))
    cell = ex.substitute(cell, dict(zip((i, j), full, strict=True)))
    if i.first is not ex.Number(origin):
        cell = ex.Cases(
            cell, ex.Indicator(*(ex.Relation(index, ">=", i.first) for index in full)), ex.ZERO
        )
    return vector, ex.Table(cell, *full), symmetric
