"""Rules for linear algebra."""

from collections.abc import Sequence

from symgrad.codegen.lowering.entrywise import HIGHEST_PRODUCT, raised
from symgrad.codegen.lowering.scope import Scope, axes_of, rule
from symgrad.codegen.polynomials import eye, factors_of, multiply, terms_of, times
from symgrad.codegen.stability import stable_log, stable_product
from symgrad.codegen.tensors import (
    COLUMN,
    ROW,
    UNIT,
    Axis,
    Tensor,
    call,
    constant,
    count,
    filled,
    make,
)
from symgrad.expr import (
    INFINITY,
    ONE,
    TWO,
    Blocks,
    Determinant,
    Diagonal,
    Identity,
    Inner,
    LogSumExp,
    MatrixPower,
    Node,
    Norm,
    Ones,
    Softmax,
    Times,
    Total,
    Trace,
    Transpose,
    WeightedNorm,
    Zeros,
    offset,
)


@rule(Ones, Zeros)
def _filled(node: Node, scope: Scope) -> Tensor:
    return constant(isinstance(node, Ones))


@rule(Identity)
def _identity(node: Identity, scope: Scope) -> Tensor:
    return constant(1) if node.is_scalar else eye(ROW, COLUMN, node.shape[0])


@rule(Transpose)
def _transpose(node: Transpose, scope: Scope) -> Tensor:
    return scope.lower(node.body).renamed({ROW: COLUMN, COLUMN: ROW})


@rule(Times)
def _times(node: Times, scope: Scope) -> Tensor:
    scalars = [scope.lower(factor) for factor in node.args if factor.is_scalar]
    chain = [factor for factor in node.args if not factor.is_scalar]
    return _chained(scope.each(chain), [factor.shape[1] for factor in chain[:-1]], scalars)


def _chained(
    chain: Sequence[Tensor], inner: Sequence[Node], scalars: Sequence[Tensor] = ()
) -> Tensor:
    """The product of matrices that meet in axes of the `inner` sizes."""
    joints = [ROW, *[object() for _ in inner], COLUMN]
    factors = [t.renamed({ROW: joints[i], COLUMN: joints[i + 1]}) for i, t in enumerate(chain)]
    over = {axis: size for axis, size in zip(joints[1:], inner, strict=False) if size is not ONE}
    return stable_product([(factor, 1) for factor in (*scalars, *factors)], over)


@rule(Inner)
def _inner(node: Inner, scope: Scope) -> Tensor:
    return stable_product([(side, 1) for side in scope.each(node.args)], axes_of(node.left))


@rule(Total)
def _total(node: Total, scope: Scope) -> Tensor:
    return times(scope.lower(node.body), over=axes_of(node.body))


@rule(Trace)
def _trace(node: Trace, scope: Scope) -> Tensor:
    return times(_diagonal_of(scope.lower(node.body)), over={ROW: node.body.shape[0]})


def _diagonal_of(matrix: Tensor) -> Tensor:
    return times(matrix.renamed({COLUMN: ROW}))


def _is_diagonal(matrix: Tensor) -> bool:
    return all(
        any(t.kind == "eye" and {*t.axes} == {ROW, COLUMN} for t, _ in factors_of(term)[0])
        for term in terms_of(matrix)
    )


@rule(Diagonal)
def _diagonal(node: Diagonal, scope: Scope) -> Tensor:
    entries = _diagonal_of(scope.lower(node.body))
    return times(entries, eye(ROW, COLUMN, node.shape[0])) if node.is_matrix else entries


@rule(Determinant)
def _determinant(node: Determinant, scope: Scope) -> Tensor:
    matrix, sizes = scope.lower(node.body), axes_of(node.body)
    if not sizes:
        return matrix
    if _is_diagonal(matrix):
        return make("prod", [filled(_diagonal_of(matrix), {ROW: sizes[ROW]})], cores=[[ROW]])
    return make("det", [filled(matrix, sizes)], cores=[[ROW, COLUMN]])


@rule(MatrixPower)
def _matrix_power(node: MatrixPower, scope: Scope) -> Tensor:
    matrix, exponent = scope.each(node.args)
    sizes, power = axes_of(node), exponent.scale
    if not sizes:
        return raised(matrix, exponent)
    if _is_diagonal(matrix):
        return times(raised(_diagonal_of(matrix), exponent), eye(ROW, COLUMN, sizes[ROW]))
    matrix = filled(matrix, sizes)
    if exponent.op is not UNIT or not power.is_integer() or not 0 < abs(power) <= HIGHEST_PRODUCT:
        return make("matrix_power", [matrix, exponent], cores=[[ROW, COLUMN], []], new=sizes)
    if power < 0:
        inverse = make("inverse", [matrix.unscaled], cores=[[ROW, COLUMN]], new=sizes)
        matrix = inverse.times(1 / matrix.scale)
    length = abs(int(power))
    return _chained([matrix] * length, [sizes[ROW]] * (length - 1))


@rule(Norm)
def _norm(node: Norm, scope: Scope) -> Tensor:
    body, sizes = scope.lower(node.body), axes_of(node.body)
    if node.order is TWO:
        return call("root", multiply([(body, 2)], sizes))
    magnitudes = call("abs", body)
    if node.order is INFINITY:
        for axis in [axis for axis in magnitudes.axes if axis in sizes]:
            magnitudes = make("peak", [magnitudes], cores=[[axis]])
        return magnitudes
    order = scope.lower(node.order)
    return raised(times(raised(magnitudes, order), over=sizes), multiply([(order, -1)]))


@rule(WeightedNorm)
def _weighted_norm(node: WeightedNorm, scope: Scope) -> Tensor:
    return call("root", scope.lower(Times(Transpose(node.body), node.weight, node.body)))


def _exponentials(node: Softmax | LogSumExp, scope: Scope) -> tuple[Tensor, Tensor]:
    """exp of the entries, and its sum along the last axis."""
    powers = call("exp", scope.lower(node.body))
    return powers, times(powers, over=dict([*axes_of(node.body).items()][-1:]))


@rule(Softmax)
def _softmax(node: Softmax, scope: Scope) -> Tensor:
    powers, total = _exponentials(node, scope)
    return stable_product([(powers, 1), (total, -1)])


@rule(LogSumExp)
def _log_sum_exp(node: LogSumExp, scope: Scope) -> Tensor:
    return stable_log(_exponentials(node, scope)[1])


@rule(Blocks)
def _blocks(node: Blocks, scope: Scope) -> Tensor:
    rows = node.rows
    cells = [scope.each(row) for row in rows]
    numbers = all(cell.is_scalar for cell in node.args)
    if numbers and not node.is_scalar and all(t.op is UNIT for row in cells for t in row):
        values = tuple(tuple(tensor.scale for tensor in row) for row in cells)
        flat = tuple(value for row in values for value in row)
        return make("literal", detail=values if node.is_matrix else flat, new=axes_of(node))
    widths = [cell.shape[1] for cell in rows[0]]
    bands = [_joined(row, COLUMN, widths) for row in cells]
    return _joined(bands, ROW, [row[0].shape[0] for row in rows])


def _joined(parts: Sequence[Tensor], axis: Axis, widths: Sequence[Node]) -> Tensor:
    if len(parts) == 1:
        return parts[0]
    own = [object() for _ in parts]
    operands = [part.renamed({axis: label}) for part, label in zip(parts, own, strict=True)]
    return make(
        "join",
        [*operands, *map(count, widths)],
        cores=[*([label] for label in own), *([] for _ in widths)],
        new={axis: offset(*widths)},
    )
