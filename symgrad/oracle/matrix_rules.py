"""How to evaluate index notation and linear algebra."""

import math
import operator
from functools import reduce

import gmpy2
import numpy as np

from symgrad.expr import (
    INFINITY,
    TWO,
    Blocks,
    Column,
    Determinant,
    Diagonal,
    Entry,
    Identity,
    Inner,
    LogSumExp,
    MatrixPower,
    Node,
    Norm,
    Ones,
    Part,
    Product,
    Row,
    Softmax,
    Space,
    Sum,
    Table,
    Total,
    Trace,
    Transpose,
    WeightedNorm,
    Zeros,
)
from symgrad.oracle import linear
from symgrad.oracle.scope import (
    NOUGHT,
    UNIT,
    OutOfRange,
    Scope,
    Undefined,
    Value,
    array_of,
    entries,
    fitted,
    largest,
    rule,
)

_exp = np.frompyfunc(gmpy2.exp, 1, 1)
_log = np.frompyfunc(gmpy2.log, 1, 1)


def cells(scope: Scope, part: Part) -> tuple[int | slice, int | slice]:
    """Where a part lies in the array of its base."""
    rows, columns = scope.matrix(part.base).shape
    origins = part.origins
    first = scope.whole(part.args[1]) - origins[0]
    if len(origins) == 2:
        row, column = first, scope.whole(part.args[2]) - origins[1]
    elif type(part) is Column or (type(part) is Entry and part.base.is_row):
        row, column = 0, first
    else:
        row, column = first, 0
    if not (0 <= row < rows and 0 <= column < columns):
        raise OutOfRange("is out of range", part)
    return slice(None) if type(part) is Column else row, slice(None) if type(
        part
    ) is Row else column


@rule(Entry)
def _entry(scope: Scope, node: Entry) -> Value:
    return scope.matrix(node.base)[cells(scope, node)]


@rule(Row, Column)
def _line(scope: Scope, node: Part) -> Value:
    return fitted(scope.matrix(node.base)[cells(scope, node)][:, None], node)


@rule(Sum)
def _sum(scope: Scope, node: Sum) -> Value:
    body = node.body
    terms = [child[body] for child in scope.across(node.index)]
    return reduce(operator.add, terms) if terms else scope.filled(node, NOUGHT)


@rule(Product)
def _product(scope: Scope, node: Product) -> Value:
    return math.prod((child[node.body] for child in scope.across(node.index)), start=UNIT)


@rule(Table)
def _table(scope: Scope, node: Table) -> Value:
    rows, _ = scope.extent(node.shape)
    body, children = node.body, [scope]
    for index in node.bound:
        children = [child for outer in children for child in outer.across(index)]
    return fitted(array_of([x for child in children for x in entries(child[body])], rows), node)


@rule(Identity)
def _identity(scope: Scope, node: Identity) -> Value:
    return fitted(linear.eye(scope.extent(node.shape)[0]), node)


@rule(Ones, Zeros)
def _filled(scope: Scope, node: Node) -> Value:
    return scope.filled(node, UNIT if isinstance(node, Ones) else NOUGHT)


@rule(Blocks)
def _blocks(scope: Scope, node: Blocks) -> Value:
    if all(cell.is_scalar for cell in node.args):
        return fitted(array_of([scope[cell] for cell in node.args], len(node.rows)), node)
    return np.block([[scope.matrix(cell) for cell in row] for row in node.rows])


@rule(Transpose)
def _transpose(scope: Scope, node: Transpose) -> Value:
    value = scope[node.body]
    return value.T if type(value) is np.ndarray else value


@rule(Trace)
def _trace(scope: Scope, node: Trace) -> Value:
    return sum(scope.matrix(node.body).diagonal())


@rule(Total)
def _total(scope: Scope, node: Total) -> Value:
    return sum(entries(scope[node.body]))


@rule(Diagonal)
def _diagonal(scope: Scope, node: Diagonal) -> Value:
    value = scope.matrix(node.body)
    if node.body.is_matrix:
        return value.diagonal()[:, None]
    return fitted(linear.eye(scope.extent(node.shape)[0]) * value, node)


@rule(Inner)
def _inner(scope: Scope, node: Inner) -> Value:
    return inner(scope[node.left], scope[node.right])


def inner(left: Value, right: Value) -> Value:
    return sum(map(operator.mul, entries(left), entries(right)))


@rule(Norm)
def _norm(scope: Scope, node: Norm) -> Value:
    value = scope[node.body]
    if node.order is TWO:
        return gmpy2.sqrt(inner(value, value))
    if node.order is INFINITY:
        return largest(value)
    order = scope[node.order]
    return sum(abs(entry) ** order for entry in entries(value)) ** (1 / order)


@rule(WeightedNorm)
def _weighted_norm(scope: Scope, node: WeightedNorm) -> Value:
    vector = scope.matrix(node.body)
    return gmpy2.sqrt(inner(vector, scope.matrix(node.weight).dot(vector)))


def _exponentials(scope: Scope, body: Node) -> tuple[np.ndarray, np.ndarray]:
    """eᶻ, and its sum over a vector or over each row of a matrix."""
    powers = _exp(scope.matrix(body))
    return powers, powers.sum(axis=1 if body.is_matrix else None, keepdims=True)


@rule(Softmax)
def _softmax(scope: Scope, node: Softmax) -> Value:
    powers, totals = _exponentials(scope, node.body)
    return fitted(powers / totals, node)


@rule(LogSumExp)
def _log_sum_exp(scope: Scope, node: LogSumExp) -> Value:
    return fitted(_log(_exponentials(scope, node.body)[1]), node)


def to_factorise(scope: Scope, node: Node, passes: int = 4) -> np.ndarray:
    """A node's array, after paying for work that is cubic in its size."""
    matrix = scope.matrix(node)
    scope.budget.spend(passes * matrix.size * max(matrix.shape))
    return matrix


@rule(Determinant)
def _determinant(scope: Scope, node: Determinant) -> Value:
    return linear.eliminate(to_factorise(scope, node.body))[0]


@rule(MatrixPower)
def _matrix_power(scope: Scope, node: MatrixPower) -> Value:
    exponent = scope[node.exponent]
    if not exponent.is_integer():
        return fitted(_real_power(scope, node, exponent), node)
    count = int(exponent)
    matrix = to_factorise(scope, node.base, 4 * count.bit_length())
    if count < 0:
        inverse = linear.eliminate(matrix)[1]
        if inverse is None:
            raise Undefined("is singular", node.base)
        matrix = inverse
    power = np.linalg.matrix_power(matrix, abs(count)) if count else linear.eye(len(matrix))
    return fitted(power, node)


def _real_power(scope: Scope, node: MatrixPower, exponent: Value) -> np.ndarray:
    matrix = to_factorise(scope, node.base, 100)
    if largest(matrix - matrix.T) > linear.rounding_error(matrix):
        raise Undefined("is not symmetric", node.base, node.base.free)
    values, vectors = linear.eigen(matrix)
    return (vectors * values**exponent).dot(vectors.T)


@rule(Space)
def _space(scope: Scope, node: Space) -> Value:
    """A subspace stands for the projection onto it, which no choice of basis affects."""
    count = scope.extent((node.shape[0], node.shape[0]))[0]
    columns = np.hstack([to_factorise(scope, arg) for arg in node.args])
    onto = linear.projector(columns.T if node.kind == "ker" else columns)
    if node.kind in ("im", "span"):
        return onto
    # The trace counts dimensions. Without this test, rounding would pass for a direction.
    return onto * NOUGHT if onto.trace() > count - 0.5 else linear.eye(count) - onto
