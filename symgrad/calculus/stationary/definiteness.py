"""Whether the form of a second derivative shows its sign, and why."""

from symgrad.algebra import (
    expand,
    factorise,
    is_nonnegative,
    is_positive,
    is_positive_definite,
    is_positive_semidefinite,
    negated,
    same,
    simplify,
    terms_of,
    tidy,
    transposed,
)
from symgrad.calculus.stationary.affine import sandwiches
from symgrad.calculus.working_out.arithmetic import worked
from symgrad.calculus.working_out.explicit import Exact, grid_of, numbers_in
from symgrad.expr import (
    ONE,
    TWO,
    Blocks,
    Diagonal,
    Identity,
    Inner,
    MatrixPower,
    Name,
    Node,
    Norm,
    Power,
    Prose,
    Relation,
    Softmax,
    Times,
    Transpose,
    equation,
    fresh_text,
    is_zero,
    letters_in,
    minus,
    times,
    walk,
    zeros,
)


def definiteness(hessian: Node) -> tuple[Relation, Prose] | None:
    """H ⪰ 0, H ≻ 0, H ⪯ 0 or H ≺ 0, if the form of H shows it. The last two are said of −H."""
    for candidate in (hessian, _opposite(hessian)):
        if (strictly := _is_definite(candidate)) is not None:
            signs = (">=", ">") if hessian.is_scalar else ("succeq", "succ")
            claim = Relation(candidate, signs[strictly], zeros(hessian.shape))
            return claim, _why_definite(candidate, strictly)
    return None


def _opposite(hessian: Node) -> Node:
    """−H, in the form that H has: numbers stay written out, and ⟨G, U⟩ keeps its sign inside."""
    if isinstance(hessian, Inner):
        return Inner(tidy(negated(hessian.left)), hessian.right)
    return worked(negated(hessian)) if numbers_in(hessian) else tidy(negated(hessian))


def _is_definite(hessian: Node) -> bool | None:
    """True if positive definite, False if only semidefinite, None if neither is shown."""
    if (grid := numbers_in(hessian)) is not None:
        stock = Exact().out(grid)
        return bool(stock.is_positive_definite) if stock.is_positive_semidefinite else None
    if isinstance(hessian, Inner) and isinstance(hessian.right, Name):
        parts = sandwiches(expand(hessian.left, lambda n: hessian.right in n.free), hessian.right)
        shown = parts and all(
            is_nonnegative(weight.node) and all(map(is_positive_semidefinite, sides))
            for weight, *sides in parts
        )
        if not (parts and shown):
            return None
        return any(
            is_positive(weight.node) and all(map(is_positive_definite, sides))
            for weight, *sides in parts
        )
    if (minors := _minors(hessian)) and all(map(is_nonnegative, minors)):
        return all(map(is_positive, minors))
    for form in (hessian, expand(hessian)):
        if is_positive_semidefinite(form):
            return is_positive_definite(form)
    return None


def _minors(hessian: Node) -> list[Node]:
    """The entries that decide the sign of a written-out matrix that is diagonal, or 2×2."""
    grid = grid_of(hessian) if isinstance(hessian, Blocks) else None
    if grid is None:
        return []
    if (diagonal := diagonal_of(hessian)) or len(grid) > 2:
        return diagonal
    (a, b), (c, d) = grid
    return [a, d, simplify(expand(minus(times(a, d), times(b, c))))]


def diagonal_of(hessian: Node) -> list[Node]:
    """The diagonal of a matrix that is written out and has nothing else."""
    grid = [] if hessian.is_scalar else grid_of(hessian) or []
    others = [cell for i, row in enumerate(grid) for j, cell in enumerate(row) if i != j]
    return (
        [row[i] for i, row in enumerate(grid)]
        if all(is_zero(expand(cell)) for cell in others)
        else []
    )


def _why_definite(hessian: Node, strictly: bool) -> Prose:
    if hessian.is_scalar and not isinstance(hessian, Inner):
        return Prose("by the signs of its parts" if hessian.free else "a constant")
    if not hessian.free:
        return Prose("its eigenvalues are " + ("positive" if strictly else "not negative"))
    if _minors(hessian):
        return Prose(
            "by the signs of its diagonal" + " and determinant" * (not diagonal_of(hessian))
        )
    match factorise(hessian).chain:
        case (first, last) if same(transposed(first), last):
            v = Name(fresh_text("vuzw", letters_in(hessian)), (last.shape[1], ONE))
            squared = Power(Norm(Times(last, v), TWO), TWO)
            return Prose("{}", equation(Times(Transpose(v), first, last, v), squared))
    if isinstance(hessian, Inner):
        if strictly:
            return Prose("⟨LUR, U⟩ > 0 for L, R ≻ 0 and U ≠ 0")
        return Prose("⟨LUR, U⟩ ≥ 0 for L, R ⪰ 0")
    if any(isinstance(node, Softmax) for node in walk(hessian)):
        return Prose("vᵀ(diag(p) − ppᵀ)v is a variance, as p sums to one")
    match factorise(hessian).chain:
        case (Diagonal(),):
            return Prose("by the signs on its diagonal")
        case (Name() | Identity() | MatrixPower() as only,):
            return Prose("{} is positive {}definite", only, "semi" * (not strictly))
    each = "each term" if len(terms_of(times(*factorise(hessian).chain))) > 1 else "it"
    return Prose(f"{each} has the form BᵀDB with D ⪰ 0")
