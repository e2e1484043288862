"""Bases of images, kernels and orthogonal complements."""

import sympy

from symgrad import expr as ex
from symgrad.algebra import negated, tidy
from symgrad.calculus import Script
from symgrad.exact.grids import ExactAlgebra, cells_of, flipped, matrix, numbers_in
from symgrad.expr import Node
from symgrad.expr.sympy_bridge import bounded


def complement(node: Node) -> tuple[Node, str] | None:
    """The orthogonal complement of an image or a kernel, without the ⊥."""
    match node:
        case ex.Space("perp", (ex.Space("im", (body,)),)):
            return ex.Space("ker", ex.transpose(body)), "orthogonal to every column"
        case ex.Space("perp", (ex.Space("ker", (body,)),)):
            return ex.Space("im", ex.transpose(body)), "the kernel is orthogonal to every row"
        case ex.Space("perp", (ex.Space("perp", (inner,)),)):
            return inner, "the complement of the complement"
    return None


def _span(vectors: list[Node], like: Node) -> ex.Space:
    return ex.Space("span", *(vectors or [ex.zeros(like.shape)]))


def _as_rows(span: Node) -> list[list[Node]] | None:
    grids = [numbers_in(vector) for vector in span.args]
    return [cells_of(grid) for grid in grids if grid] if all(grids) else None


@bounded("Row reduction")
def work_space(space: ex.Space) -> tuple[Node, str] | None:
    """The next form of a subspace on its way to a span of independent vectors."""
    exact = ExactAlgebra()
    if space.kind == "perp":
        rows = _as_rows(space.args[0]) if space.args[0].kind == "span" else None
        return (ex.Space("ker", matrix(rows)), "orthogonal to each of them") if rows else None
    grid = _as_rows(space) if space.kind == "span" else numbers_in(space.args[0])
    if not grid:
        return None
    grid = flipped(grid) if space.kind == "span" else grid
    stock = exact.out(grid)
    reduced, pivots = stock.rref(simplify=True)
    if space.kind != "ker":
        columns = [matrix([[row[at]] for row in grid]) for at in pivots]
        whole = len(pivots) == stock.cols
        reason = "the columns are independent" if whole else "the pivot columns are a basis"
        return _span(columns, space), reason
    if reduced != stock:
        return ex.Space("ker", exact.back(reduced)), "row operations keep the kernel"
    basis = exact.basis(stock.nullspace())
    reason = "one vector for each free variable" if basis else "there is no free variable"
    return _span(basis, space), reason


def write_equations(script: Script, space: Node, span: Node) -> None:
    """The equations that the members of a spanned subspace satisfy, if it is not everything."""
    rows = _as_rows(span) if isinstance(span, ex.Space) and span.kind == "span" else None
    if not rows or ex.is_zero(span.args[0]):
        return
    exact = ExactAlgebra()
    normals = exact.out(rows).nullspace()
    if not normals:
        script.remarks.append(ex.Prose("{} is the whole space.", space))
        return
    kernel = ex.Space("ker", exact.back(sympy.Matrix.vstack(*(normal.T for normal in normals))))
    script.start(space, kernel, "these rows are orthogonal to the basis")
    member = ex.Name(
        ex.fresh_text("vwuz", ex.letters_in(space, *script.given.names)), (space.shape[0], ex.ONE)
    )
    equations: list[Node] = [_solved_for_last(exact, normal, member) for normal in normals]
    inside = ex.Relation(member, "in", space)
    script.remarks.append(
        ex.Prose("{} exactly when {}.", inside, ex.Prose.listing(equations, " and "))
    )


def _solved_for_last(exact: ExactAlgebra, normal: sympy.Matrix, member: ex.Name) -> ex.Relation:
    """The last non-zero entry of a null vector from row reduction is 1."""
    entries = [
        (exact.back(c), ex.Entry(member, ex.Number(at))) for at, c in enumerate(normal, 1) if c
    ]
    *others, (_, last) = entries
    terms = [negated(ex.times(*pair)) for pair in reversed(others)]
    return ex.equation(last, tidy(ex.plus(*terms)))
