"""How long a formula is in print. Every choice between two forms goes by this measure."""

from functools import lru_cache

from symgrad.expr import (
    Apply,
    Cases,
    Derivative,
    Directional,
    E,
    Filled,
    Hadamard,
    Identity,
    Index,
    Inner,
    MatrixPower,
    Name,
    Node,
    Norm,
    Number,
    Part,
    Plus,
    Power,
    Quotient,
    Relation,
    Series,
    Table,
    Times,
    Transpose,
    Use,
)

memoised = lru_cache(maxsize=20_000)


def is_negative(term: Node) -> bool:
    """Whether a term is written with a minus sign in front."""
    first = term.args[0] if isinstance(term, Times) else term
    return isinstance(first, Number) and first.value < 0


@memoised
def ink(node: Node) -> int:
    """About how many symbols the formula takes, brackets included."""
    match node:
        case Number(value):
            return (value < 0) + (1 if value.denominator == 1 else 3)
        case Name() | Filled() | Identity():
            return 1
        case Use(_, arguments):
            return 1 + sum(ink(argument) + 1 for argument in arguments) + bool(arguments)
        case Plus():
            return sum(ink(term) + (not is_negative(term)) for term in node.args) - (
                not is_negative(node.args[0])
            )
        case Times(args=(first, *rest)):
            bare_sign = isinstance(first, Number) and first.value == -1
            return (1 if bare_sign else _factor(first)) + sum(map(_factor, rest))
        case Hadamard():
            return sum(_wrapped(f, Plus, Times) + 1 for f in node.args) - 1
        case Power(base, exponent) | MatrixPower(base, exponent):
            return (1 if base is E else _atom(base)) + ink(exponent)
        case Transpose(body):
            return 1 + (ink(body) if isinstance(body, MatrixPower) else _atom(body))
        case Part(base, indices):
            return _atom(base) + sum(map(ink, indices))
        case Series(body, index):
            return _range(index) + _wrapped(body, Plus)
        case Table():
            return ink(node.body) + 2 + sum(map(_range, node.bound))
        case Norm(body):
            return ink(body) + 2
        case Derivative() | Directional():
            return 3 + _atom(node.body) + ink(node.args[1])
    frame = _FRAMES.get(type(node), 3 + len(node.args) - 1 if node.args else 1)
    return frame + sum(map(ink, node.args))


_FRAMES = {Quotient: 1, Relation: 1, Inner: 3, Cases: 4}


def _range(index: Index) -> int:
    return 3 + ink(index.first) + ink(index.last)


def _wrapped(node: Node, *loose: type) -> int:
    return ink(node) + 2 * isinstance(node, loose)


def _factor(node: Node) -> int:
    return _wrapped(node, Plus, Hadamard)


def _atom(node: Node) -> int:
    tight = not node.args or isinstance(node, Name | Filled | Identity | Use | Part | Norm | Apply)
    return ink(node) + 2 * (not tight)


def shortest(*forms: Node) -> Node:
    """The shortest form, and of equally short ones the first."""
    return min(forms, key=ink)
