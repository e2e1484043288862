"""D[u]f is linear in u, and among unit directions it is largest along the gradient."""

from symgrad.algebra import expand, factorise, terms_of, tidy
from symgrad.algebra.parts import is_unit
from symgrad.calculus.derivatives import derivative, evaluate_derivatives
from symgrad.calculus.script import Script
from symgrad.calculus.working_out.explicit import column_of
from symgrad.expr import (
    TWO,
    Derivative,
    Directional,
    Entry,
    Inner,
    Link,
    Name,
    Node,
    Norm,
    Number,
    Prose,
    Quotient,
    Relation,
    Step,
    Times,
    equation,
    plus,
    times,
    zeros,
)


def write_linearity(script: Script, slope: Relation) -> Relation:
    """Take D[βu + v]f on to βD[u]f + D[v]f, and D[eₖ]f to ∂f/∂xₖ."""
    whole = slope.left
    if len(whole.moves) > 1:
        return slope
    ((variable, direction),) = whole.moves.items()
    terms = [factorise(part) for part in terms_of(expand(direction))]
    parts = [times(*term.chain) for term in terms]
    if isinstance(direction, Name) or not all(
        isinstance(part, Name) or is_unit(part) for part in parts
    ):
        return slope
    slopes = [_slope_along(whole.body, variable, part) for part in parts]
    weights = [term.scalar.node for term in terms]
    if parts != [direction]:
        values = map(evaluate_derivatives, slopes)
        script.then(plus(*map(_weighted, weights, values)), "linear in the direction")
    script.then(plus(*map(times, weights, slopes)), _recognition(slopes))
    return equation(whole, script.last)


def _weighted(weight: Node, value: Node) -> Node:
    """β · (2rᵀAu) keeps its bracket, so that D[u]f can be seen in it."""
    return Times(weight, value) if weight.free else tidy(times(weight, value))


def _slope_along(cost: Node, variable: Name, direction: Node) -> Node:
    if is_unit(direction):
        return Derivative(cost, Entry(variable, *direction.indices, origins=direction.origins))
    return Directional(cost, variable, direction)


def _recognition(slopes: list[Node]) -> Prose:
    if isinstance(slopes[0], Derivative):
        return Prose("only {} moves", slopes[0].variable)
    return Prose("the formula for {}", Prose.listing(slopes, " and "))


def direction_of(whole: Directional) -> Node:
    """All the variables' directions as one vector."""
    parts = list(whole.moves.values())
    vector = parts[0].base if isinstance(parts[0], Entry) else None
    if vector and parts == [Entry(vector, Number(at)) for at in range(1, len(parts) + 1)]:
        return vector if vector.shape[0] is Number(len(parts)) else column_of(parts)
    return column_of(parts)


def of_unit_length(whole: Directional) -> Directional:
    length = Norm(direction_of(whole), TWO)
    pairs = [node for x, u in whole.moves.items() for node in (x, Quotient(u, length))]
    return whole.with_args([whole.body, *pairs])


def write_steepest_ascent(script: Script, whole: Directional) -> Relation:
    """No slope per unit length is above ‖∇f‖, and the gradient's own direction reaches it."""
    cost, variables = whole.body, list(whole.moves)
    slopes = [Derivative(cost, x, "partial" if x.is_scalar else "nabla") for x in variables]
    gradient, direction = column_of(slopes), direction_of(whole)
    steepness, length = Norm(gradient, TWO), Norm(direction, TWO)
    script.start(gradient, column_of(derivative(cost, x) for x in variables), "the gradient")
    value = Norm(script.last, TWO)

    paired = Quotient(Inner(gradient, direction), length)
    script.start(of_unit_length(whole), paired, "D[u]f = ⟨∇f, u⟩, for a direction of length 1")
    bound = Relation(paired, "<=", steepness)
    script.add(Step(bound, Prose("Cauchy–Schwarz"), Link.CONTINUES))

    pairs = [node for pair in zip(variables, slopes, strict=True) for node in pair]
    best = of_unit_length(Directional(cost, *pairs))
    script.start(best, Quotient(Inner(gradient, gradient), steepness), "along the gradient")
    script.then(steepness, "⟨v, v⟩ = ‖v‖²")
    script.then(value, "the gradient, written out")
    script.require([Prose("{}", Relation(gradient, "!=", zeros(gradient.shape)))])
    script.remarks.append(
        Prose("So among unit directions, that of {} gives the steepest ascent.", gradient)
    )
    return equation(best, value)
