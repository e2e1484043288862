"""The two other ways to the normal equations: by projection, and by stacking the squares."""

from symgrad.algebra import (
    factorise,
    has_full_column_rank,
    is_nonnegative,
    is_positive,
    terms_of,
    tidy,
    transposed,
    vectorise,
)
from symgrad.calculus.stationary.affine import apart, coefficients
from symgrad.calculus.stationary.design import Restatement
from symgrad.calculus.stationary.elimination import Stage
from symgrad.calculus.stationary.squares import Square, squares_of
from symgrad.calculus.working_out.explicit import column_of
from symgrad.errors import Unsupported
from symgrad.expr import (
    ONE,
    TWO,
    ZERO,
    Link,
    Name,
    Node,
    Norm,
    Power,
    Prose,
    Relation,
    Space,
    Step,
    Trait,
    equation,
    identity,
    minus,
    plus,
    times,
    transpose,
    zeros,
)


def _squares(form: Restatement, purpose: str) -> list[Square]:
    squares = squares_of(form.body, form.variables, purpose)
    if len(form.variables) > 1:
        raise Unsupported(f"{purpose} needs residuals that are linear in the variables.")
    return squares


def design_of(residual: Node, unknown: Name, purpose: str = "Least squares") -> tuple[Node, Node]:
    """The A and y of a residual Aθ − y, whichever way round it is written."""
    linear, target = apart(residual, [unknown])
    if factorise(terms_of(linear)[0]).number < 0:
        linear, target = apart(minus(zeros(residual.shape), residual), [unknown])
    sides = coefficients(linear, unknown)
    if sides is None or sides[1] is not ONE or residual.shape[1] is not unknown.shape[1]:
        raise Unsupported(
            f"{purpose} needs residuals of the form A{unknown} − y, unlike {residual}."
        )
    square = sides[0].is_scalar and not unknown.is_scalar
    return times(sides[0], identity(unknown.shape[0])) if square else sides[0], target


def stack_squares(form: Restatement, purpose: str) -> tuple[Node, Node] | None:
    """Restate several squares as ‖Bθ − z‖². Gives BᵀB and Bᵀz in the user's letters."""
    squares = _squares(form, purpose)
    (unknown,), weight = form.variables, squares[0].weight
    if len(squares) == 1 and squares[0].metric is ONE:
        return None
    doubtful = [s.weight for s in squares if not is_nonnegative(s.weight)]
    form.script.require(Prose("{}", Relation(each, ">", ZERO)) for each in doubtful)
    designs = [design_of(square.residual, unknown, purpose) for square in squares]
    tops, bottoms = (
        [
            tidy(s._replace(residual=design[side]).scaled_to(weight))
            for s, design in zip(squares, designs, strict=True)
        ]
        for side in (0, 1)
    )
    independent = any(
        has_full_column_rank(top)
        and (is_positive(s.weight) or s.weight in doubtful)
        and s.metric is ONE
        for s, (top, _) in zip(squares, designs, strict=True)
    )
    traits = [Trait.FULL_COLUMN_RANK] * independent
    reason = (
        "full column rank, as one of its blocks has" if independent else "the matrices, stacked"
    )
    matrix = form.name(["B", "C", "D"], column_of(tops), reason, *traits)
    target = form.name(
        ["Z" if unknown.is_matrix else "z", "c"], column_of(bottoms), "the targets, stacked"
    )
    constants = [part for part in terms_of(vectorise(form.body)) if unknown not in part.free]
    squared = Power(Norm(minus(times(matrix, unknown), target), TWO), TWO)
    form.restate(plus(times(weight, squared), *constants), "squared norms add up over the blocks")

    def summed(side: int) -> Node:
        shares = (
            times(s.weight, factorise(weight).__pow__(-1).node, transposed(d[0]), s.metric, d[side])
            for s, d in zip(squares, designs, strict=True)
        )
        return tidy(plus(*map(tidy, shares)))

    return summed(0), summed(1)


def write_projection(form: Restatement) -> Stage:
    """The residual is orthogonal to the image. Gives the equation that says so."""
    script, (square,) = form.script, _squares(form, "Projection")
    (unknown,) = form.variables
    if unknown.shape[1] is not ONE:
        raise Unsupported("Projection needs a vector as its variable. Use the default method.")
    design, target = design_of(square.residual, unknown, "Projection")
    if not is_nonnegative(square.weight):
        script.require([Prose("{}", Relation(square.weight, ">", ZERO))])
    fitted, image = times(design, unknown), Space("im", design)
    residual, kernel = minus(fitted, target), Space("ker", transpose(design))
    reach = Prose("as {} varies, it fills this subspace", unknown)
    script.add(Step(Relation(fitted, "in", image), reach))
    nearest = Prose("the point nearest to {} is its orthogonal projection", target)
    script.add(Step(Relation(residual, "in", Space("perp", image)), nearest, Link.POSES))
    script.start(Space("perp", image), kernel, "orthogonal to every column")
    normal = equation(times(transposed(design), residual), zeros(unknown.shape))
    return Stage(normal, Prose("the residual lies in {}", kernel))
