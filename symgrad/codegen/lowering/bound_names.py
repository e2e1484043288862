"""What every rule works in.

A node's rows and columns get the labels ROW and COLUMN, and each index that is bound around it is
the label of one more axis. So a sum over samples is computed for all the samples at once.
"""

from collections.abc import Callable, Sequence
from typing import Any

from symgrad.codegen.tensors import COLUMN, ROW, Axis, Op, Tensor
from symgrad.errors import Unsupported
from symgrad.expr import ONE, Name, Node, describe

Rule = Callable[[Any, "BoundNames"], Tensor]
RULES: dict[type, Rule] = {}


def rule(*kinds: type) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(kinds, function))
        return function

    return register


class BoundNames:
    """The names that are bound around a node, with what has been lowered so far."""

    def __init__(self, lenient: bool) -> None:
        self.lenient = lenient  # an entry out of range is NaN, because a condition may leave it out
        self.bound: dict[Name, Tensor] = {}
        self.labels: dict[Op, str] = {}  # the user's names for intermediate results
        self._done: dict[Any, Tensor] = {}

    def lower(self, node: Node) -> Tensor:
        key = (node, *[value for name, value in self.bound.items() if name in node.free])
        if key not in self._done:
            self._done[key] = RULES.get(type(node), _by_definition)(node, self)
        return self._done[key]

    def each(self, nodes: Sequence[Node]) -> list[Tensor]:
        return [self.lower(node) for node in nodes]

    def inside(self, name: Name, value: Tensor) -> "BoundNames":
        inner = BoundNames(self.lenient)
        inner.bound, inner.labels, inner._done = (
            {**self.bound, name: value},
            self.labels,
            self._done,
        )
        return inner


def _by_definition(node: Node, scope: BoundNames) -> Tensor:
    expansion = node.expands_to()
    if expansion is None:
        raise Unsupported(f"symgrad has no NumPy rule for {describe(node)}.")
    return scope.lower(expansion)


def axes_of(node: Node) -> dict[Axis, Node]:
    """The sizes of a node's rows and columns, without those that are 1."""
    return {a: size for a, size in zip((ROW, COLUMN), node.shape, strict=True) if size is not ONE}
