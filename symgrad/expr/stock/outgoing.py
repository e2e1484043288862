"""Formulas as stock SymPy: scalars, matrix expressions, sums and explicit matrices."""

from collections.abc import Callable
from functools import reduce
from operator import add, mul
from typing import Any

import sympy

from symgrad.errors import Unsupported
from symgrad.expr.analysis import At, Derivative, Integral, Limit, Use
from symgrad.expr.arithmetic import (
    Apply,
    Cases,
    Hadamard,
    Indicator,
    Plus,
    Power,
    Quotient,
    Relation,
    Times,
    describe,
)
from symgrad.expr.functions import FUNCTIONS
from symgrad.expr.indexed import Column, Entry, Part, Product, Row, Series, Sum, Table
from symgrad.expr.matrices import (
    Blocks,
    Determinant,
    Diagonal,
    Identity,
    Inner,
    LogSumExp,
    MatrixPower,
    Norm,
    Ones,
    Softmax,
    Total,
    Trace,
    Transpose,
    WeightedNorm,
    Zeros,
)
from symgrad.expr.node import INFINITY, ONE, PI, TWO, Constant, E, Name, Node, Number
from symgrad.expr.rewrite import unfold
from symgrad.expr.traits import Trait

Stock = Any  # SymPy's expressions and matrices share no useful type
Convert = Callable[[Node], Stock]

CONSTANTS = {PI: sympy.pi, E: sympy.E, INFINITY: sympy.oo}
SIGNS = {"=": "==", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
ASSUMPTIONS = {Trait.POSITIVE: "positive", Trait.NONNEGATIVE: "nonnegative", Trait.WHOLE: "integer"}


def to_sympy(node: Node) -> Stock:
    """The formula in stock SymPy, with defined names written out and matrices counted from 0."""
    done: dict[Node, Stock] = {}

    def convert(node: Node) -> Stock:
        if node not in done:
            if type(node) in SCALAR_FORMS:
                done[node] = _entrywise(node, convert)
            else:
                result = _FORMS.get(type(node), _refuse)(node, convert)
                done[node] = _as_scalar(result) if node.is_scalar else result
        return done[node]

    return convert(node)


def _refuse(node: Node, _: Convert) -> Stock:
    raise Unsupported(f"SymPy has no form for {describe(node)}. Use the result as it is.")


def _is_matrix(stock: Stock) -> bool:
    return isinstance(stock, sympy.MatrixBase | sympy.MatrixExpr)


def _as_scalar(stock: Stock) -> Stock:
    if isinstance(stock, sympy.MatrixBase):
        return stock[0, 0]
    # SymPy differentiates the entry of a 1 × 1 product to 0, but its trace rightly.
    return sympy.Trace(stock) if _is_matrix(stock) else stock


def _as_matrix(stock: Stock) -> Stock:
    return stock if _is_matrix(stock) else sympy.ImmutableMatrix([[stock]])


def _relation(node: Relation, left: Stock, right: Stock) -> Stock:
    if node.sign not in SIGNS:
        return _refuse(node, to_sympy)
    return sympy.Rel(left, right, SIGNS[node.sign], evaluate=node.is_scalar)


def _cases(_: Node, *parts: Stock) -> Stock:
    conditions = [sympy.Eq(flag, 1).simplify() for flag in parts[1::2]]
    return sympy.Piecewise(*zip(parts[:-1:2], conditions, strict=True), (parts[-1], True))


# What an operation on entries makes of scalar operands.
SCALAR_FORMS: dict[type, Callable[..., Stock]] = {
    Number: lambda node: sympy.Rational(node.value.numerator, node.value.denominator),
    Constant: lambda node: CONSTANTS[node],
    Plus: lambda _, *terms: sympy.Add(*terms),
    Hadamard: lambda _, *factors: sympy.Mul(*factors),
    Quotient: lambda _, top, bottom: top / bottom,
    Power: lambda _, base, exponent: base**exponent,
    Apply: lambda node, *arguments: FUNCTIONS[node.function].stock(*arguments),
    Relation: _relation,
    Indicator: lambda _, *tests: sympy.Piecewise((1, sympy.And(*tests)), (0, True)),
    Cases: _cases,
}


def _entrywise(node: Node, convert: Convert) -> Stock:
    if node.is_scalar:
        return SCALAR_FORMS[type(node)](node, *map(convert, node.args))
    if isinstance(node, Plus | Relation):
        parts = [_spread(convert(arg), node, convert) for arg in node.args]
        return reduce(add, parts) if isinstance(node, Plus) else _matrix_relation(node, *parts)
    arrays = list(dict.fromkeys(_arrays_in(node)))
    if all(isinstance(convert(array), sympy.MatrixBase) for array in arrays):
        return _by_entries(node, arrays, convert).as_explicit()
    match node:
        case Hadamard() if arrays == list(node.args):
            return sympy.HadamardProduct(*map(convert, arrays))
        case Quotient(top, bottom) if bottom.is_scalar:
            return convert(top) / convert(bottom)
    if len(arrays) == 1:
        entry = sympy.Dummy("z")
        rule = sympy.Lambda(entry, _on_entries(node, {arrays[0]: entry}, convert))
        return convert(arrays[0]).applyfunc(rule)
    if isinstance(node, Quotient):
        return sympy.HadamardProduct(
            convert(node.top), sympy.HadamardPower(convert(node.bottom), -1)
        )
    return _by_entries(node, arrays, convert)


def _matrix_relation(node: Relation, left: Stock, right: Stock) -> Stock:
    return _relation(node, left, right) if node.sign == "=" else _refuse(node, to_sympy)


def _arrays_in(node: Node) -> list[Node]:
    """The operands that are not scalars. A condition has no matrix form, so it is looked into."""
    return [
        array
        for arg in node.args
        if not arg.is_scalar
        for array in (_arrays_in(arg) if isinstance(arg, Relation | Indicator) else [arg])
    ]


def _on_entries(node: Node, entries: dict[Node, Stock], convert: Convert) -> Stock:
    parts = [
        convert(arg)
        if arg.is_scalar
        else entries[arg]
        if arg in entries
        else _on_entries(arg, entries, convert)
        for arg in node.args
    ]
    return SCALAR_FORMS[type(node)](node, *parts)


def _by_entries(node: Node, arrays: list[Node], convert: Convert) -> Stock:
    def entry(i: Stock, j: Stock) -> Stock:
        return _on_entries(node, {array: convert(array)[i, j] for array in arrays}, convert)

    return _tabulated(node, entry, convert)


def _tabulated(node: Node, entry: Callable[[Stock, Stock], Stock], convert: Convert) -> Stock:
    i, j = (sympy.Dummy(letter, integer=True) for letter in "ij")
    return sympy.FunctionMatrix(*map(convert, node.shape), sympy.Lambda((i, j), entry(i, j)))


def _spread(stock: Stock, like: Node, convert: Convert) -> Stock:
    return stock if _is_matrix(stock) else stock * sympy.OneMatrix(*map(convert, like.shape))


def _name(name: Name, convert: Convert) -> Stock:
    own = name.look.stock
    if name.is_scalar:
        if isinstance(own, sympy.Symbol | sympy.MatrixSymbol):
            return own
        assumed = {word: True for trait, word in ASSUMPTIONS.items() if name.assumed(trait)}
        return sympy.Symbol(name.text, **assumed)
    shape = tuple(map(convert, name.shape))
    if isinstance(own, sympy.MatrixSymbol) and own.shape == shape:
        return own
    return sympy.MatrixSymbol(name.text if own is None else own.name, *shape)


def _part(part: Part, convert: Convert) -> Stock:
    indices = [convert(index) for index in part.indices]
    own = part.base.look.stock if isinstance(part.base, Name) else None
    if isinstance(part, Entry) and isinstance(own, sympy.IndexedBase):
        return own[tuple(indices)]
    places = [index - origin for index, origin in zip(indices, part.origins, strict=True)]
    base = _as_matrix(convert(part.base))
    if isinstance(part, Entry):
        rest = [0] * (2 - len(places))
        return base[tuple(rest + places if part.base.is_row else places + rest)]
    at = (places[0], places[0] + 1)
    if isinstance(part, Row):
        return sympy.MatrixSlice(base, at, (0, base.cols)).T
    return sympy.MatrixSlice(base, (0, base.rows), at)


def _series(node: Series, convert: Convert) -> Stock:
    kind = sympy.Sum if isinstance(node, Sum) else sympy.Product
    body, limits = convert(node.body), tuple(map(convert, (node.index, *node.index.args)))
    if node.is_scalar:
        return kind(body, limits)
    return _tabulated(node, lambda i, j: kind(body[i, j], limits), convert)


def _table(table: Table, convert: Convert) -> Stock:
    def entry(*places: Stock) -> Stock:
        body = convert(table.body)
        cell = body if table.body.is_scalar else body[places[1], 0]
        pairs = zip(table.bound, places, strict=False)
        return cell.xreplace({convert(i): place + convert(i.first) for i, place in pairs})

    return _tabulated(table, entry, convert)


def _blocks(node: Blocks, convert: Convert) -> Stock:
    if all(cell.is_scalar for cell in node.args):
        return sympy.ImmutableMatrix([[convert(cell) for cell in row] for row in node.rows])
    return sympy.BlockMatrix([[_as_matrix(convert(cell)) for cell in row] for row in node.rows])


def _diagonal(node: Diagonal, convert: Convert) -> Stock:
    body = convert(node.body)
    if node.body.is_matrix:
        return sympy.DiagonalOf(body)
    return body if node.is_scalar else sympy.DiagMatrix(body)


def _total(node: Node, convert: Convert) -> Stock:
    matrix = _as_matrix(convert(node))
    if isinstance(matrix, sympy.MatrixBase):
        return sympy.Add(*matrix)
    places = [0 if count == 1 else sympy.Dummy("i", integer=True) for count in matrix.shape]
    limits = [(i, 0, count - 1) for i, count in zip(places, matrix.shape, strict=True) if i != 0]
    return sympy.Sum(matrix[tuple(places)], *limits) if limits else matrix[0, 0]


def _norm(node: Norm, convert: Convert) -> Stock:
    if node.order is TWO:
        return sympy.sqrt(convert(Inner(node.body, node.body)))
    sizes = Apply("abs", node.body)
    if node.order is INFINITY:
        entries = convert(sizes)
        explicit = isinstance(entries, sympy.MatrixBase)
        return sympy.Max(*entries) if explicit else _refuse(node, convert)
    powers = sizes if node.order is ONE else Power(sizes, node.order)
    return _total(powers, convert) ** (1 / convert(node.order))


def _row_totals(matrix: Node) -> Node:
    return Times(matrix, Ones(matrix.shape[1], ONE)) if matrix.is_matrix else Total(matrix)


def _softmax(node: Softmax, convert: Convert) -> Stock:
    weights = Apply("exp", node.body)
    totals = _row_totals(weights)
    below = Times(totals, Ones(ONE, node.shape[1])) if node.is_matrix else totals
    return convert(Quotient(weights, below))


def _for_scalars(form: Callable[..., Stock]) -> Callable[[Node, Convert], Stock]:
    def converted(node: Node, convert: Convert) -> Stock:
        plain = all(arg.is_scalar for arg in node.args) and isinstance(node.args[1], Name)
        return form(*map(convert, node.args)) if plain else _refuse(node, convert)

    return converted


_FORMS: dict[type, Callable[[Any, Convert], Stock]] = {
    **dict.fromkeys((Name, *Name.__subclasses__()), _name),
    **dict.fromkeys((Entry, Row, Column), _part),
    **dict.fromkeys((Sum, Product), _series),
    Table: _table,
    Blocks: _blocks,
    Diagonal: _diagonal,
    Norm: _norm,
    Softmax: _softmax,
    Times: lambda node, convert: reduce(mul, map(convert, node.args)),
    Use: lambda node, convert: convert(unfold(node)),
    Identity: lambda node, convert: sympy.Identity(convert(node.shape[0])),
    Ones: lambda node, convert: sympy.OneMatrix(*map(convert, node.shape)),
    Zeros: lambda node, convert: sympy.ZeroMatrix(*map(convert, node.shape)),
    Transpose: lambda node, convert: _as_matrix(convert(node.body)).T,
    Trace: lambda node, convert: sympy.trace(_as_matrix(convert(node.body))),
    Determinant: lambda node, convert: sympy.det(_as_matrix(convert(node.body))),
    MatrixPower: lambda node, convert: convert(node.base) ** convert(node.exponent),
    Total: lambda node, convert: _total(node.body, convert),
    LogSumExp: lambda node, convert: convert(Apply("log", _row_totals(Apply("exp", node.body)))),
    Inner: lambda node, convert: sympy.trace(
        _as_matrix(convert(node.left)).T * _as_matrix(convert(node.right))
    ),
    WeightedNorm: lambda node, convert: sympy.sqrt(
        convert(Times(Transpose(node.body), node.weight, node.body))
    ),
    Derivative: _for_scalars(sympy.Derivative),
    At: _for_scalars(sympy.Subs),
    Limit: _for_scalars(lambda body, h, target: sympy.Limit(body, h, target, "+-")),
    Integral: _for_scalars(lambda body, *limits: sympy.Integral(body, limits)),
}
