"""One operation on operands that are already worked out. Each rule gives a form and its reason."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy

from symgrad.algebra import is_negative
from symgrad.calculus.working_out.explicit import (
    Exact,
    Grid,
    cells_of,
    column_of,
    flipped,
    grid_of,
    matrix,
    product,
    tabulate,
)
from symgrad.calculus.working_out.scalars import scalar_value
from symgrad.calculus.working_out.subspaces import work_space
from symgrad.errors import DataError
from symgrad.expr import (
    INFINITY,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Apply,
    Blocks,
    Cases,
    Determinant,
    Diagonal,
    Hadamard,
    Indicator,
    Inner,
    LogSumExp,
    MatrixPower,
    Node,
    Norm,
    Number,
    Plus,
    Power,
    Quotient,
    Relation,
    Softmax,
    Space,
    Times,
    Total,
    Trace,
    Transpose,
    WeightedNorm,
    over,
    times,
)

Outcome = tuple[Node, str] | None

_HIGHEST_POWER = 64  # of a matrix

_VERBS = {Plus: "add", Times: "multiply", Hadamard: "multiply", Quotient: "divide"}


def operation(node: Node) -> Outcome:
    """The next form of a node whose operands are worked out, or None if it is final."""
    rule = _RULES.get(type(node))
    found = rule(node) if rule else None
    return None if found is None or found[0] is node else found


def _on_cells(node: Node, places: list[int]) -> Node:
    """The operation, entry by entry, on the chosen operands."""

    def cell(part: Node, i: int, j: int) -> Node:
        if part.is_scalar:
            return part
        if isinstance(part, Relation):
            return part.with_args(cell(side, i, j) for side in part.args)
        return grids[part][i][j]

    chosen = [node.args[at] for at in places]
    sides = [side for p in chosen for side in (p.args if isinstance(p, Relation) else [p])]
    grids = {side: grid_of(side) or [] for side in sides}
    rows, columns = max((len(grid), len(grid[0])) for grid in grids.values())
    return matrix(
        tabulate(
            rows, columns, lambda i, j: scalar_value(node.with_args(cell(p, i, j) for p in chosen))
        )
    )


def _is_ready(node: Node) -> bool:
    return all(map(_is_ready, node.args)) if isinstance(node, Relation) else bool(grid_of(node))


def _is_product(term: Node) -> bool:
    return isinstance(term, Times) and len(_numeric_factors(term)) > 1


def _numeric_factors(node: Node) -> list[Node]:
    if isinstance(node, Times):
        return [number for factor in node.args for number in _numeric_factors(factor)]
    return [node] if isinstance(node, Number) and node is not MINUS_ONE else []


def _entrywise(node: Node) -> Outcome:
    verb = _VERBS.get(type(node), "evaluate")
    if isinstance(node, Plus) and all(map(is_negative, node.args[1:])):
        verb = "subtract"
    if isinstance(node, Plus) and any(_is_product(term) for term in node.args):
        verb = f"multiply and {verb}"
    if node.is_scalar:
        return (scalar_value(node), verb) if all(arg.is_scalar for arg in node.args) else None
    if all(map(_is_ready, node.args)):
        reason = verb if isinstance(node, Plus) else f"{verb} entry by entry"
        return _on_cells(node, list(range(len(node.args)))), reason
    return None


def _added(node: Plus) -> Outcome:
    """The terms that are written out become one, in the place of the first."""
    terms = [_scaled_in(term) for term in node.args]
    ready = [at for at, term in enumerate(terms) if grid_of(term)]
    if node.is_scalar or len(ready) < 2 or all(terms[at].is_scalar for at in ready):
        return _entrywise(node) if node.is_scalar else None
    total = _on_cells(Plus(*terms), ready)
    kept = [total if at == ready[0] else t for at, t in enumerate(node.args) if at not in ready[1:]]
    subtracts = all(is_negative(node.args[at]) for at in ready[1:])
    return Plus(*kept) if len(kept) > 1 else total, "subtract" if subtracts else "add"


def _scaled_in(term: Node) -> Node:
    match term:
        case Times(args=(*scalars, body)) if all(s.is_scalar for s in scalars) and (
            grid := grid_of(body)
        ):
            return _scaled(times(*scalars), grid)
    return term


def _scaled(factor: Node, grid: Grid) -> Node:
    return matrix([[scalar_value(times(factor, cell)) for cell in row] for row in grid])


def _multiplied(node: Times) -> Outcome:
    """Matrices first, from the right if the product ends in a column, and then the scalars."""
    scalars = [factor for factor in node.args if factor.is_scalar]
    chain = [factor for factor in node.args if not factor.is_scalar]
    if not chain:
        return _entrywise(node)
    pairs = list(range(len(chain) - 1))
    for at in reversed(pairs) if chain[-1].is_column else pairs:
        left, right = grid_of(chain[at]), grid_of(chain[at + 1])
        if left and right:
            both = _pairings(left, right) if len(left) == len(right[0]) == 1 else None
            chain[at : at + 2] = [both or _scaled(ONE, product(left, right))]
            rest = [*scalars, *chain]
            return Times(*rest) if len(rest) > 1 else rest[0], "multiply"
    factor = scalar_value(Times(*scalars)) if len(scalars) > 1 else times(*scalars)
    if len(chain) == 1 and not factor.free and (grid := grid_of(chain[0])):
        return _scaled(factor, grid), "multiply"
    return (
        (times(factor, *chain), "multiply") if len(scalars) > 1 or factor in (ZERO, ONE) else None
    )


def _pairings(left: Grid, right: Grid) -> Node:
    return _sum([Times(a, b) for a, b in zip(cells_of(left), cells_of(right), strict=True)])


def _sum(terms: list[Node]) -> Node:
    return Plus(*terms) if len(terms) > 1 else terms[0]


def _raised(node: Power) -> Outcome:
    match node:
        case Power(Norm(body, order), exponent) if order is exponent and (grid := grid_of(body)):
            return _sum_of_powers(grid, order), "definition of the norm"
    return _entrywise(node)


def _sum_of_powers(grid: Grid, order: Node) -> Node:
    sizes = [cell if order is TWO else Apply("abs", cell) for cell in cells_of(grid)]
    return _sum([size if order is ONE else Power(size, order) for size in sizes])


def _norm(grid: Grid, node: Norm) -> Node:
    if node.order is INFINITY:
        return reduce(lambda a, b: Apply("max", a, b), [Apply("abs", c) for c in cells_of(grid)])
    total = _sum_of_powers(grid, node.order)
    if node.order in (ONE, TWO):
        return total if node.order is ONE else Apply("sqrt", total)
    return Power(total, over(ONE, node.order))


def _determinant(grid: Grid, _: Node) -> Node:
    if len(grid) == 2:
        (a, b), (c, d) = grid
        return Plus(Times(a, d), Times(MINUS_ONE, b, c))
    if len(grid) != 3:
        exact = Exact()
        return exact.back(exact.out(grid).det())
    minors = [Determinant(Blocks([r[:j] + r[j + 1 :] for r in grid[1:]])) for j in range(3)]
    terms = [Times(cell, minor) for cell, minor in zip(grid[0], minors, strict=True)]
    return Plus(terms[0], Times(MINUS_ONE, *terms[1].args), terms[2])


def _matrix_power(node: MatrixPower) -> Outcome:
    grid, exponent = grid_of(node.base), node.exponent
    if not grid or not isinstance(exponent, Number) or abs(exponent.value) > _HIGHEST_POWER:
        return None
    exact = Exact()
    stock = exact.out(grid)
    if exponent.value.denominator != 1 and not stock.is_diagonal():
        return None
    determinant = sympy.factor(stock.det()) if exponent.value < 0 else sympy.S.One
    if determinant.equals(0):
        raise DataError(f"With these numbers the formula inverts {node.base}, which is singular.")
    if exponent is not MINUS_ONE:
        return exact.back(stock ** sympy.Rational(*exponent.value.as_integer_ratio())), "multiply"
    adjugate = exact.back((stock.inv() * determinant).applyfunc(sympy.cancel))
    return times(over(ONE, exact.back(determinant)), adjugate), "inverse = adjugate/determinant"


def _by_rows(one: Callable[[list[Node]], list[Node]]) -> Callable[[Grid, Node], Node]:
    def rule(grid: Grid, node: Node) -> Node:
        if node.args[0].is_column:
            return column_of(one(cells_of(grid)))
        return matrix([one(row) for row in grid])

    return rule


def _exponentials(row: list[Node]) -> list[Node]:
    return [scalar_value(Apply("exp", cell)) for cell in row]


def _shares(row: list[Node]) -> list[Node]:
    total = scalar_value(_sum(_exponentials(row)))
    return [Quotient(weight, total) for weight in _exponentials(row)]


def _diagonal(grid: Grid, node: Diagonal) -> Node:
    if node.body.is_matrix:
        return column_of(row[at] for at, row in enumerate(grid))
    cells = cells_of(grid)
    return matrix(tabulate(len(cells), len(cells), lambda i, j: cells[i] if i == j else ZERO))


def _inner(node: Inner) -> Outcome:
    left, right = map(grid_of, node.args)
    return (_pairings(left, right), "multiply matching entries") if left and right else None


def _weighted(node: WeightedNorm) -> Outcome:
    if not all(map(grid_of, node.args)):
        return None
    return Apply("sqrt", Times(Transpose(node.body), node.weight, node.body)), "‖v‖² = vᵀWv"


def _joined(node: Blocks) -> Outcome:
    grids = [[grid_of(block) or [] for block in row] for row in node.rows]
    if not all(grid for row in grids for grid in row):
        return None
    rows = [cells_of(list(parts)) for row in grids for parts in zip(*row, strict=True)]
    return matrix(rows), "write out the blocks"


def _on_grid(rule: Callable[[Grid, Any], Node], reason: str) -> Callable[[Node], Outcome]:
    return lambda node: (rule(grid, node), reason) if (grid := grid_of(node.args[0])) else None


_RULES: dict[type, Callable[[Any], Outcome]] = {
    **dict.fromkeys((Hadamard, Quotient, Apply, Indicator, Cases), _entrywise),
    Plus: _added,
    Times: _multiplied,
    Power: _raised,
    MatrixPower: _matrix_power,
    Inner: _inner,
    WeightedNorm: _weighted,
    Blocks: _joined,
    Space: work_space,
    Transpose: _on_grid(lambda grid, _: matrix(flipped(grid)), "transpose"),
    Norm: _on_grid(_norm, "definition of the norm"),
    Determinant: _on_grid(_determinant, "expand the determinant"),
    Diagonal: _on_grid(_diagonal, "write out diag"),
    Total: _on_grid(lambda grid, _: _sum(cells_of(grid)), "add the entries"),
    Trace: _on_grid(lambda g, _: _sum([r[i] for i, r in enumerate(g)]), "add the diagonal"),
    Softmax: _on_grid(_by_rows(_shares), "definition of softmax"),
    LogSumExp: _on_grid(
        _by_rows(lambda row: [Apply("log", _sum(_exponentials(row)))]), "definition of log-sum-exp"
    ),
}
