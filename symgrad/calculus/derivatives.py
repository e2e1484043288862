"""Derivatives without steps."""

from symgrad.algebra import (
    entry,
    is_symmetric,
    simplify,
    stack,
    take,
    tidy,
    transposed,
    unit,
    vectorise,
)
from symgrad.calculus.adjoints import isolate
from symgrad.calculus.motion import Inside, Motion
from symgrad.calculus.preparation import prepared
from symgrad.calculus.rules import apply_rule
from symgrad.expr import (
    HALF,
    INDEX_LETTERS,
    ONE,
    ZERO,
    At,
    Blocks,
    Derivative,
    Directional,
    Entry,
    Name,
    Node,
    Number,
    Part,
    Trait,
    expand_definitions,
    fresh_text,
    index_over,
    letters_in,
    plus,
    substitute,
    times,
    transform,
    transpose,
    walk,
    zeros,
)

_MOST_WRITTEN_OUT = 12  # rows or columns


def change(node: Node, motion: Motion) -> Node:
    """The rate at which a formula changes under the motion, by the rules alone."""
    done = dict(motion.directions)

    def derived(inner: Node) -> Node:
        if inner not in done:
            moves = motion.moves(inner)
            done[inner] = apply_rule(inner, inside)[0] if moves else zeros(inner.shape)
        return done[inner]

    inside = Inside(derived, motion.moves)
    return derived(node)


def stand_in(variable: Node) -> Name:
    """A direction for the variable that is never shown."""
    return Name("direction of change", variable.shape)


def symmetrised(gradient: Node, variable: Node) -> Node:
    """The part of a gradient that a symmetric variable can feel."""
    symmetric = isinstance(variable, Name) and variable.assumed(Trait.SYMMETRIC)
    if not symmetric or is_symmetric(tidy(gradient)):
        return gradient
    return times(HALF, plus(gradient, transpose(gradient)))


def as_matrix(linear: Node, direction: Name) -> Node:
    """The M for which a vector that is linear in the direction equals M · direction."""
    index = index_over(fresh_text(INDEX_LETTERS, letters_in(linear)), direction.shape[0])
    vector = linear if linear.shape[1] is ONE else transpose(linear)
    along = tidy(substitute(vector, {direction: unit(direction.shape[0], index)}))
    return _entry_by_entry(vector, direction) or tidy(transposed(stack(along, index)))


def _entry_by_entry(vector: Node, direction: Name) -> Node | None:
    """The same matrix written out, for a small function of x₁, x₂, …."""
    rows, columns = (_places(side.shape[0]) for side in (vector, direction))
    if not (rows and columns and any(map(_is_numbered, walk(vector)))):
        return None
    units = [Blocks([[ONE if i is j else ZERO] for i in columns]) for j in columns]
    images = [substitute(vector, {direction: each}) for each in units]
    return Blocks([[simplify(entry(image, i)) for image in images] for i in rows])


def _places(size: Node) -> list[Node]:
    is_small = isinstance(size, Number) and 1 < size.value <= _MOST_WRITTEN_OUT
    return [Number(place + 1) for place in range(int(size.value))] if is_small else []


def _is_numbered(node: Node) -> bool:
    return isinstance(node, Entry) and all(isinstance(index, Number) for index in node.indices)


def direction_of(scalar: Node) -> Node:
    """How a variable moves when this scalar, itself or one entry of it, grows at rate 1."""
    if not isinstance(scalar, Part):
        return ONE
    direction = stand_in(scalar.base)
    picker = isolate(scalar.with_args([direction, *scalar.indices]), direction)
    return symmetrised(picker, scalar.base)


def _derivative(node: Node, variable: Node) -> Node:
    if isinstance(variable, Part) and node.is_scalar:
        return take(variable, _derivative(node, variable.base))
    if variable.is_scalar:
        moved = variable.base if isinstance(variable, Part) else variable
        return change(node, Motion({moved: direction_of(variable)}))
    if node.is_scalar:
        direction = stand_in(variable)
        gradient = isolate(change(node, Motion({variable: direction})), direction)
        return symmetrised(simplify(vectorise(gradient)), variable)
    Derivative(node, variable)  # refuses a result with more than two axes
    direction = Name("direction of change", (variable.shape[variable.is_row], ONE))
    motion = Motion({variable: transpose(direction) if variable.is_row else direction})
    return as_matrix(simplify(change(node, motion)), direction)


def derivative(node: Node, variable: Node) -> Node:
    """The value of Derivative(node, variable): short, in matrix form, with names written out."""
    node = evaluate_derivatives(node)
    if isinstance(variable.base if isinstance(variable, Part) else variable, Name):
        node = vectorise(prepared(expand_definitions(node)))
    return simplify(vectorise(expand_definitions(_derivative(node, variable))))


def evaluate_derivatives(node: Node) -> Node:
    """The formula with every pending derivative taken, and every "at" put in."""

    def taken(inner: Node) -> Node:
        match inner:
            case Derivative(body, variable):
                result = derivative(body, variable)
                return result if result.shape == inner.shape else transposed(result)
            case Directional():
                return simplify(change(inner.body, Motion(inner.moves)))
            case At(body, variable, value):
                return substitute(body, {variable: value})
        return inner

    pending = any(isinstance(inner, Derivative | Directional | At) for inner in walk(node))
    return transform(node, taken) if pending else node
