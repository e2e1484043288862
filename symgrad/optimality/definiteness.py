"""Whether the form of a second derivative shows its sign, and why."""

from symgrad import expr as ex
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
from symgrad.exact import ExactAlgebra, grid_of, numbers_in, worked
from symgrad.expr import Node
from symgrad.optimality.affine import sandwiches


def definiteness(hessian: Node) -> tuple[ex.Relation, ex.Prose] | None:
    """H ⪰ 0, H ≻ 0, H ⪯ 0 or H ≺ 0, if the form of H shows it. The last two are said of −H."""
    for candidate in (hessian, _opposite(hessian)):
        if (strictly := _is_definite(candidate)) is not None:
            signs = (">=", ">") if hessian.is_scalar else ("succeq", "succ")
            claim = ex.Relation(candidate, signs[strictly], ex.zeros(hessian.shape))
            return claim, _why_definite(candidate, strictly)
    return None


def _opposite(hessian: Node) -> Node:
    """−H, in the form that H has: numbers stay written out, and ⟨G, U⟩ keeps its sign inside."""
    if isinstance(hessian, ex.Inner):
        return ex.Inner(tidy(negated(hessian.left)), hessian.right)
    return worked(negated(hessian)) if numbers_in(hessian) else tidy(negated(hessian))


def _is_definite(hessian: Node) -> bool | None:
    """True if positive definite, False if only semidefinite, None if neither is shown."""
    if (grid := numbers_in(hessian)) is not None:
        stock = ExactAlgebra().out(grid)
        return bool(stock.is_positive_definite) if stock.is_positive_semidefinite else None
    if isinstance(hessian, ex.Inner) and isinstance(hessian.right, ex.Name):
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
    grid = grid_of(hessian) if isinstance(hessian, ex.Blocks) else None
    if grid is None:
        return []
    if (diagonal := diagonal_of(hessian)) or len(grid) > 2:
        return diagonal
    (a, b), (c, d) = grid
    return [a, d, simplify(expand(ex.minus(ex.times(a, d), ex.times(b, c))))]


def diagonal_of(hessian: Node) -> list[Node]:
    """The diagonal of a matrix that is written out and has nothing else."""
    grid = [] if hessian.is_scalar else grid_of(hessian) or []
    others = [cell for i, row in enumerate(grid) for j, cell in enumerate(row) if i != j]
    return (
        [row[i] for i, row in enumerate(grid)]
        if all(ex.is_zero(expand(cell)) for cell in others)
        else []
    )


def _why_definite(hessian: Node, strictly: bool) -> ex.Prose:
    if hessian.is_scalar and not isinstance(hessian, ex.Inner):
        return ex.Prose("by the signs of its parts" if hessian.free else "a constant")
    if not hessian.free:
        return ex.Prose("its eigenvalues are " + ("positive" if strictly else "not negative"))
    if _minors(hessian):
        return ex.Prose(
            "by the signs of its diagonal" + " and determinant" * (not diagonal_of(hessian))
        )
    match factorise(hessian).chain:
        case (first, last) if same(transposed(first), last):
            v = ex.Name(ex.fresh_text("vuzw", ex.letters_in(hessian)), (last.shape[1], ex.ONE))
            squared = ex.Power(ex.Norm(ex.Times(last, v), ex.TWO), ex.TWO)
            return ex.Prose("{}", ex.equation(ex.Times(ex.Transpose(v), first, last, v), squared))
    if isinstance(hessian, ex.Inner):
        if strictly:
            return ex.Prose("⟨LUR, U⟩ > 0 for L, R ≻ 0 and U ≠ 0")
        return ex.Prose("⟨LUR, U⟩ ≥ 0 for L, R ⪰ 0")
    if any(isinstance(node, ex.Softmax) for node in ex.walk(hessian)):
        return ex.Prose("vᵀ(diag(p) − ppᵀ)v is a variance, as p sums to one")
    match factorise(hessian).chain:
        case (ex.Diagonal(),):
            return ex.Prose("by the signs on its diagonal")
        case (ex.Name() | ex.Identity() | ex.MatrixPower() as only,):
            return ex.Prose("{} is positive {}definite", only, "semi" * (not strictly))
    each = "each term" if len(terms_of(ex.times(*factorise(hessian).chain))) > 1 else "it"
    return ex.Prose(f"{each} has the form BᵀDB with D ⪰ 0")
