"""A definition, read again for arguments of another shape."""

from collections.abc import Sequence
from functools import lru_cache

from symgrad import expr as ex
from symgrad.expr import Node

_ENTRYWISE = (
    ex.Plus,
    ex.Times,
    ex.Hadamard,
    ex.Quotient,
    ex.Power,
    ex.Apply,
    ex.Relation,
    ex.Indicator,
    ex.Cases,
)


def fitted(definition: ex.Definition, arguments: Sequence[Node]) -> ex.Definition:
    """σ(t) for a vector t, or g(v) for a v of another length. If neither helps, it is unchanged."""
    shapes = tuple(argument.shape for argument in arguments)
    pairs = list(zip(definition.bound, arguments, strict=True))
    if all(parameter.shape == argument.shape for parameter, argument in pairs):
        return definition
    if definition.is_scalar and all(parameter.is_scalar for parameter in definition.bound):
        return _lifted(definition, shapes) if is_entrywise(definition) else definition
    shared = {size for name in definition.free if not name.is_scalar for size in name.free}
    sizes = {
        mine: theirs
        for parameter, argument in pairs
        for mine, theirs in zip(parameter.shape, argument.shape, strict=True)
        if isinstance(mine, ex.Name) and mine not in shared
    }
    resized = ex.substitute(definition, sizes)
    return _labelled(definition, resized.body, resized.bound)


@lru_cache(maxsize=1024)  # functions may be built from each other many times over
def is_entrywise(definition: ex.Definition) -> bool:
    """Whether each entry of the value depends only on the same entry of the parameters."""
    bound, seen = set(definition.bound), set()
    waiting = [definition.body]
    while waiting:
        node = waiting.pop()
        if node in seen or node in bound or (node.is_scalar and node.free.isdisjoint(bound)):
            continue
        seen.add(node)
        if isinstance(node, ex.Use) and node.arguments and is_entrywise(node.definition):
            waiting += node.arguments
        elif not isinstance(node, _ENTRYWISE) or ex.is_matrix_product(node):
            return False
        else:
            waiting += node.args
    return True


@lru_cache(maxsize=1024)
def _lifted(definition: ex.Definition, shapes: tuple[ex.Shape, ...]) -> ex.Definition:
    parameters: dict[Node, Node] = {
        old: ex.Name(old.text, shape, old.traits, old.look)
        for old, shape in zip(definition.bound, shapes, strict=True)
    }

    def lifted(node: Node) -> Node:
        if node.free.isdisjoint(definition.bound):
            return node
        if isinstance(node, ex.Use):
            values = [lift(argument) for argument in node.arguments]
            return ex.Use(fitted(node.definition, values), *values)
        return _entrywise(node, [lift(arg) for arg in node.args])

    lift = ex.fold(lifted, parameters)
    return _labelled(definition, lift(definition.body), list(parameters.values()))


def _entrywise(node: Node, args: list[Node]) -> Node:
    arrays = [arg for arg in args if not arg.is_scalar]
    if isinstance(node, ex.Times) and arrays[1:]:
        scalars = [arg for arg in args if arg.is_scalar]
        return ex.Times(*scalars, ex.Hadamard(*arrays)) if scalars else ex.Hadamard(*arrays)
    return node.with_args(args)


def _labelled(like: ex.Definition, body: Node, parameters: Sequence[ex.Name]) -> ex.Definition:
    return ex.Definition(
        ex.Name(like.label.text, body.shape, look=like.label.look), body, *parameters
    )
