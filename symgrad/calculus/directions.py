"""The directional method: work out D[u]f, and read the gradient off D[u]f = ⟨∇f, u⟩."""

from collections.abc import Mapping

from symgrad.algebra import ink, tidy
from symgrad.calculus.adjoints import isolate
from symgrad.calculus.conclusion import conclude
from symgrad.calculus.derivatives import symmetrised
from symgrad.calculus.motion import Motion
from symgrad.calculus.setting import Setting, termwise
from symgrad.calculus.stepping import Stepper
from symgrad.expr import (
    ONE,
    ZERO,
    At,
    Derivative,
    Directional,
    Inner,
    Name,
    Node,
    Norm,
    Number,
    Part,
    Plus,
    Power,
    Prose,
    Quotient,
    Relation,
    Series,
    Times,
    Trait,
    Transpose,
    Use,
    equation,
    substitute,
    transform,
    walk,
)

_SHORT = 17  # symbols: in a longer cost, writing x + αu for every x would hide the argument


def new_direction(setting: Setting, variable: Name) -> Name:
    """A direction in which the variable can move: a symmetric one stays symmetric."""
    text = setting.namer.letter(
        ["u", "v", "h", "w", "d"], capital=variable.is_matrix, shares_case=True
    )
    symmetric = variable.assumed(Trait.SYMMETRIC) and variable.is_matrix
    return Name(text, variable.shape, [Trait.SYMMETRIC] * symmetric)


def write_directional(setting: Setting, moves: Mapping[Name, Node]) -> Relation:
    """The lines for D[u]f."""
    pairs = [node for move in moves.items() for node in move]
    left = Directional(setting.cost, *pairs)
    stepper = Stepper(Motion(moves), lambda node: Directional(node, *pairs))
    plain = not any(
        isinstance(node, Use | Series | Part)
        or (isinstance(node, Quotient) and stepper.height(node))
        for node in walk(setting.body)
    )
    if plain and ink(setting.body) <= _SHORT and stepper.height(setting.body) <= 1:
        line = _along_a_line(setting, left)
    else:
        line = setting.differentiate(left, setting.body, stepper)
    return equation(left, setting.script.tidy(line))


def _along_a_line(setting: Setting, left: Directional) -> Node:
    """From the definition: d/dα f(x + αu) at α = 0."""
    script = setting.script
    step = Name(setting.namer.letter(["alpha", "t", "epsilon", "tau"]))

    def at_start(node: Node) -> Node:
        return At(node, step, ZERO)

    def pending(node: Node) -> Node:
        return Derivative(node, step, "d")

    shifted = {x: Plus(x, Times(step, u)) for x, u in left.moves.items()}
    moved = substitute(setting.body, shifted)
    script.start(left, at_start(pending(moved)), "definition")
    moved = transform(moved, _as_product)
    script.then(at_start(pending(moved)), "‖v‖² = vᵀv")
    stepper = Stepper(Motion({step: ONE}), pending)
    line, reason = stepper.first_line(moved)
    line, reason = stepper.advance(line) or (line, reason)
    line = termwise(line)
    script.then(at_start(line) if step in line.free else line, reason)
    line = transform(substitute(line, {step: ZERO}), lambda node: node, tidy=True)
    script.then(line, Prose("set {}", equation(step, ZERO)))
    return line


def _as_product(node: Node) -> Node:
    match node:
        case Power(Norm(v, Number(2)), Number(2)) if v.is_column:
            return Times(Transpose(v), v)
    return node


def write_gradient_by_direction(setting: Setting, variable: Name) -> Relation:
    script = setting.script
    direction = new_direction(setting, variable)
    linear = write_directional(setting, {variable: direction}).right

    def paired(gradient: Node) -> Node:
        return Inner(gradient, direction) if not variable.is_scalar else Times(gradient, direction)

    gradient = tidy(isolate(linear, direction))
    script.then(paired(gradient), Prose("isolate {}", direction))
    gradient = script.simplify(gradient, paired)
    if (even := symmetrised(gradient, variable)) is not gradient:
        script.then(
            paired(even), Prose("{} is symmetric, so only the symmetric part counts", direction)
        )
        gradient = script.simplify(even, paired)
    gradient = conclude(setting, gradient, paired)
    left = gradient_of(setting, variable)
    script.start(left, gradient, Prose("this holds for every {}", direction))
    return equation(left, gradient)


def gradient_of(setting: Setting, variable: Name) -> Derivative:
    sign = "nabla" if not variable.is_scalar else "d" if len(setting.variables) == 1 else "partial"
    return Derivative(setting.cost, variable, sign)
