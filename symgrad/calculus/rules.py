"""The rules of differentiation. One table serves d/dα, D[u] and ∂/∂xₖ.

A rule takes a node and `d`, which differentiates its operands, and gives the node's derivative, or
None to leave it to a later rule. A new rule is one function here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from symgrad.algebra import inner, take
from symgrad.calculus.motion import Inside
from symgrad.errors import Unsupported
from symgrad.expr import (
    FUNCTIONS,
    HALF,
    INDEX_LETTERS,
    INFINITY,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Apply,
    Blocks,
    Cases,
    Derivative,
    Determinant,
    Diagonal,
    E,
    Entry,
    Hadamard,
    Index,
    Indicator,
    Inner,
    Integral,
    LogSumExp,
    MatrixPower,
    Name,
    Node,
    Norm,
    Number,
    Part,
    Plus,
    Power,
    Product,
    Prose,
    Quotient,
    Relation,
    Softmax,
    Sum,
    Table,
    Times,
    Total,
    Trace,
    Trait,
    Transpose,
    Use,
    WeightedNorm,
    equation,
    fresh_text,
    hadamard,
    inverse,
    is_zero,
    letters_in,
    matrix_power,
    minus,
    negative,
    offset,
    ones,
    over,
    plus,
    power,
    rebuild,
    spread,
    substitute,
    times,
    transpose,
    unfold,
    zeros,
)

Derive = Callable[[Any, Inside], Node | None]


@dataclass(frozen=True)
class Rule:
    derive: Derive
    kinds: tuple[type, ...]
    caption: str | Callable[[Any], Prose]  # empty for a linear operation, which needs no step
    example: str  # a problem that needs the rule

    def reason(self, node: Node) -> Prose:
        return Prose(self.caption) if isinstance(self.caption, str) else self.caption(node)


RULES: list[Rule] = []


def _rule(
    kinds: type | tuple[type, ...], caption: str | Callable[[Any], Prose], example: str
) -> Callable[[Derive], Derive]:
    def register(derive: Derive) -> Derive:
        RULES.append(
            Rule(derive, kinds if isinstance(kinds, tuple) else (kinds,), caption, example)
        )
        return derive

    return register


def apply_rule(node: Node, d: Inside) -> tuple[Node, Rule]:
    """The first rule that applies, and what it gives."""
    for rule in RULES:
        if isinstance(node, rule.kinds) and (result := rule.derive(node, d)) is not None:
            return spread(result, node.shape), rule
    raise Unsupported(f"symgrad has no rule for the derivative of {node}.")


def _moving(node: Node, d: Inside) -> list[int]:
    return [at for at, arg in enumerate(node.args) if d.moves(arg)]


def _derived_at(node: Node, at: int, d: Inside) -> Node:
    """A product with one factor differentiated."""
    factor = d(node.args[at])
    if is_zero(factor):
        return zeros(node.shape)
    return rebuild(node, [*node.args[:at], factor, *node.args[at + 1 :]])


# Linear operations


@_rule(Plus, "", "f(x) = a^T x + b^T x")
def _sum_of_terms(node: Plus, d: Inside) -> Node:
    return plus(*map(d, node.args))


@_rule((Times, Hadamard, Inner, Quotient), "", "f(x) = 3 a^T x / 2")
def _constant_factor(node: Node, d: Inside) -> Node | None:
    moving = _moving(node, d)
    if len(moving) > 1 or (isinstance(node, Quotient) and moving == [1]):
        return None
    return _derived_at(node, moving[0], d)


@_rule((Transpose, Trace, Total, Diagonal, Sum, Table), "", "f(X) = tr(X^T A)")
def _linear_map(node: Node, d: Inside) -> Node:
    return _derived_at(node, 0, d)


@_rule(Part, "", "f(x) = sum_{i=1}^n a_i x_i")
def _part(node: Part, d: Inside) -> Node:
    return take(node, d(node.base))


@_rule(Blocks, "", "f(x) = ||[A x; x]||^2")
def _blocks(node: Blocks, d: Inside) -> Node:
    return node.with_args(map(d, node.args))


@_rule(Use, "", "z = A x; f(x) = z^T z")
def _defined_name(node: Use, d: Inside) -> Node:
    return d(unfold(node))


@_rule(Indicator, "an indicator is locally constant", r"f(x) = x \mathbb{1}[x > 1]")
def _indicator(node: Indicator, d: Inside) -> Node:
    return ZERO


@_rule(
    Cases, "case by case", r"f(x) = \begin{cases} x^2 & x > 0 \\ -x & \text{otherwise} \end{cases}"
)
def _cases(node: Cases, d: Inside) -> Node:
    conditions = range(1, len(node.args) - 1, 2)
    return node.with_args(arg if at in conditions else d(arg) for at, arg in enumerate(node.args))


@_rule(Integral, "differentiate under the integral", "f(a) = int_0^a exp(a t^2) dt")
def _integral(node: Integral, d: Inside) -> Node:
    def at_end(end: Node) -> Node:
        return times(d(end), substitute(node.body, {node.variable: end}))

    inside = _derived_at(node, 0, d) if d.moves(node.body) else ZERO
    return plus(inside, at_end(node.upper), negative(at_end(node.lower)))


# Products, quotients and powers


@_rule((Times, Hadamard, Inner), "product rule", "f(x) = x^T A x")
def _product(node: Node, d: Inside) -> Node:
    return plus(*(_derived_at(node, at, d) for at in _moving(node, d)))


@_rule(Product, "product rule", "x in R^n; f(x) = prod_{i=1}^n (1 + x_i^2)")
def _long_product(node: Product, d: Inside) -> Node:
    return times(node, Sum(over(d(node.body), node.body), node.index))


@_rule(Quotient, "derivative of a reciprocal", "f(x) = 1/(x^T x)")
def _reciprocal(node: Quotient, d: Inside) -> Node | None:
    if d.moves(node.top):
        return None
    return negative(hadamard(over(node.top, power(node.bottom, TWO)), d(node.bottom)))


@_rule(Quotient, "quotient rule", "f(x) = (a^T x)/(x^T x)")
def _quotient(node: Quotient, d: Inside) -> Node:
    top, bottom = node.args
    return minus(over(d(top), bottom), hadamard(over(top, power(bottom, TWO)), d(bottom)))


@_rule(Power, "derivative of a squared norm", "f(x) = ||A x - b||^2")
def _squared_norm(node: Power, d: Inside) -> Node | None:
    match node:
        case Power(Norm(v, Number(2)), Number(2)):
            return times(TWO, inner(v, d(v)))
        case Power(WeightedNorm(v, weight), Number(2)):
            return d(times(transpose(v), weight, v))
    return None


@_rule(Power, "power rule", "f(x) = (a^T x)^3")
def _power(node: Power, d: Inside) -> Node | None:
    base, exponent = node.args
    if d.moves(exponent):
        return None
    return hadamard(exponent, power(base, minus(exponent, ONE)), d(base))


@_rule(Power, "derivative of an exponential", "x > 0; f(x) = e^(2 x) + x^x")
def _exponential(node: Power, d: Inside) -> Node:
    base, exponent = node.args
    by_exponent = hadamard(ONE if base is E else Apply("log", base), d(exponent))
    return hadamard(node, plus(by_exponent, hadamard(over(exponent, base), d(base))))


# Determinants and matrix powers


@_rule(Apply, "derivative of log det", "f(X) = log(det(X))")
def _log_determinant(node: Apply, d: Inside) -> Node | None:
    match node:
        case Apply("log", (Determinant(matrix),) | (Apply("abs", (Determinant(matrix),)),)):
            return Trace(times(inverse(matrix), d(matrix)))
    return None


@_rule(Determinant, "Jacobi's formula", "f(X) = det(X)")
def _determinant(node: Determinant, d: Inside) -> Node:
    return times(node, Trace(times(inverse(node.body), d(node.body))))


_MOST_WRITTEN_OUT = 4


def _is_whole(exponent: Node) -> bool:
    if isinstance(exponent, Number):
        return exponent.value.denominator == 1
    return isinstance(exponent, Name) and exponent.assumed(Trait.SIZE)


def _trace_of_power(node: Trace, d: Inside) -> Node | None:
    match node.body:
        case MatrixPower(base, exponent) if not d.moves(exponent):
            lower = matrix_power(base, minus(exponent, ONE))
            return times(exponent, Trace(times(lower, d(base))))
    return None


# This must come before the rule for linear maps, which takes every other trace.
RULES.insert(0, Rule(_trace_of_power, (Trace,), "power rule under a trace", "f(X) = tr(X^3)"))


@_rule(MatrixPower, "derivative of an inverse", "f(X) = tr(A X^-1)")
def _inverse(node: MatrixPower, d: Inside) -> Node | None:
    base, exponent = node.args
    if not (isinstance(exponent, Number) and exponent.value < 0 and _is_whole(exponent)):
        return None
    return negative(times(node, d(matrix_power(base, negative(exponent))), node))


@_rule(MatrixPower, "product rule", "f(X) = tr(A X^2) + tr(A X^6)")
def _matrix_power(node: MatrixPower, d: Inside) -> Node | None:
    base, exponent = node.args
    if not _is_whole(exponent):
        return None
    last = offset(exponent, MINUS_ONE)

    def term(before: Node) -> Node:
        after = offset(last, less=[before])
        return times(matrix_power(base, before), d(base), matrix_power(base, after))

    if isinstance(exponent, Number) and exponent.value <= _MOST_WRITTEN_OUT:
        return plus(*(term(Number(before)) for before in range(int(exponent.value))))
    index = Index(fresh_text(INDEX_LETTERS, letters_in(node, d(base))), ZERO, last)
    return Sum(term(index), index)


# Norms and other functions


@_rule(Norm, "derivative of a norm", "f(x) = ||x|| + ||x||_1 + ||x||_3 + ||x||_inf")
def _norm(node: Norm, d: Inside) -> Node | None:
    v, order = node.args
    if d.moves(order):
        return None
    if order is TWO:
        return over(inner(v, d(v)), node)
    sign, size = Apply("sign", v), Apply("abs", v)
    if order is INFINITY:
        return inner(hadamard(sign, Indicator(Relation(size, ">=", node))), d(v))
    less = minus(order, ONE)
    return over(inner(hadamard(sign, power(size, less)), d(v)), power(node, less))


@_rule(WeightedNorm, "derivative of a norm", "W in R^(n x n); W succ 0; f(x) = ||x||_W")
def _weighted_norm(node: WeightedNorm, d: Inside) -> Node:
    return times(HALF, over(d(times(transpose(node.body), node.weight, node.body)), node))


def _by_rows(weights: Node, change: Node) -> Node:
    """The weighted sum of a vector's entries, or of each row of a matrix."""
    if not weights.is_matrix:
        return inner(weights, change)
    return times(hadamard(weights, change), ones((weights.shape[1], ONE)))


@_rule(LogSumExp, "the gradient of log-sum-exp is softmax", "f(x) = logsumexp(A x)")
def _log_sum_exp(node: LogSumExp, d: Inside) -> Node:
    return _by_rows(Softmax(node.body), d(node.body))


@_rule(Apply, "derivative of log softmax", "f(x) = a^T log(softmax(x))")
def _log_softmax(node: Apply, d: Inside) -> Node | None:
    match node:
        case Apply("log", (Softmax(z) as shares,)) if not z.is_matrix:
            return minus(d(z), inner(shares, d(z)))
        case Apply("log", (Entry(Softmax(z) as shares) as part,)) if not z.is_matrix:
            return minus(take(part, d(z)), inner(shares, d(z)))
    return None


@_rule(Softmax, "derivative of softmax", "f(x) = a^T softmax(x)")
def _softmax(node: Softmax, d: Inside) -> Node:
    change = d(node.body)
    mean = _by_rows(node, change)
    across = times(mean, ones((ONE, node.shape[1]))) if node.is_matrix else mean
    return hadamard(node, minus(change, across))


def function_caption(node: Apply) -> Prose:
    function = FUNCTIONS[node.function]
    z = Name("z")
    slopes = function.slopes(z) if function.arity == 1 else None
    if not slopes:
        return Prose("derivative of {}", function.name)
    return Prose("{}", equation(Derivative(Apply(function.name, z), z, "d"), slopes[0]))


@_rule(Apply, function_caption, "f(x) = sum(tanh(A x))")
def _function(node: Apply, d: Inside) -> Node | None:
    slopes = FUNCTIONS[node.function].slopes(*node.args)
    if slopes is None:
        return None
    return plus(*(hadamard(slope, d(arg)) for slope, arg in zip(slopes, node.args, strict=True)))
