"""Bases of images, kernels and orthogonal complements."""

import sympy

from symgrad.algebra import negated, tidy
from symgrad.calculus.script import Script
from symgrad.calculus.working_out.explicit import Exact, cells_of, flipped, matrix, numbers_in
from symgrad.expr import (
    ONE,
    Entry,
    Name,
    Node,
    Number,
    Prose,
    Relation,
    Space,
    equation,
    fresh_text,
    is_zero,
    letters_in,
    plus,
    times,
    transpose,
    zeros,
)


def complement(node: Node) -> tuple[Node, str] | None:
    """The orthogonal complement of an image or a kernel, without the ⊥."""
    match node:
        case Space("perp", (Space("im", (body,)),)):
            return Space("ker", transpose(body)), "orthogonal to every column"
        case Space("perp", (Space("ker", (body,)),)):
            return Space("im", transpose(body)), "the kernel is orthogonal to every row"
        case Space("perp", (Space("perp", (inner,)),)):
            return inner, "the complement of the complement"
    return None


def _span(vectors: list[Node], like: Node) -> Space:
    return Space("span", *(vectors or [zeros(like.shape)]))


def _as_rows(span: Node) -> list[list[Node]] | None:
    grids = [numbers_in(vector) for vector in span.args]
    return [cells_of(grid) for grid in grids if grid] if all(grids) else None


def work_space(space: Space) -> tuple[Node, str] | None:
    """The next form of a subspace on its way to a span of independent vectors."""
    exact = Exact()
    if space.kind == "perp":
        rows = _as_rows(space.args[0]) if space.args[0].kind == "span" else None
        return (Space("ker", matrix(rows)), "orthogonal to each of them") if rows else None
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
        return Space("ker", exact.back(reduced)), "row operations keep the kernel"
    basis = exact.basis(stock.nullspace())
    reason = "one vector for each free variable" if basis else "there is no free variable"
    return _span(basis, space), reason


def write_equations(script: Script, space: Node, span: Node) -> None:
    """The equations that the members of a spanned subspace satisfy, if it is not everything."""
    rows = _as_rows(span) if isinstance(span, Space) and span.kind == "span" else None
    if not rows or is_zero(span.args[0]):
        return
    exact = Exact()
    normals = exact.out(rows).nullspace()
    if not normals:
        script.remarks.append(Prose("{} is the whole space.", space))
        return
    kernel = Space("ker", exact.back(sympy.Matrix.vstack(*(normal.T for normal in normals))))
    script.start(space, kernel, "these rows are orthogonal to the basis")
    member = Name(fresh_text("vwuz", letters_in(space, *script.given.names)), (space.shape[0], ONE))
    equations: list[Node] = [_solved_for_last(exact, normal, member) for normal in normals]
    inside = Relation(member, "in", space)
    script.remarks.append(Prose("{} exactly when {}.", inside, Prose.listing(equations, " and ")))


def _solved_for_last(exact: Exact, normal: sympy.Matrix, member: Name) -> Relation:
    """The last non-zero entry of a null vector from row reduction is 1."""
    entries = [(exact.back(c), Entry(member, Number(at))) for at, c in enumerate(normal, 1) if c]
    *others, (_, last) = entries
    terms = [negated(times(*pair)) for pair in reversed(others)]
    return equation(last, tidy(plus(*terms)))
