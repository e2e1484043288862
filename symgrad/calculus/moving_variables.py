"""What moves when a derivative is taken, and in which direction."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from symgrad.expr import Name, Node, Use, fold, unfold


class Motion:
    """`directions` gives the rate of each variable, or of a named part that is varied by itself.

    The named parts in `held` stay as they are, whatever they depend on.
    """

    def __init__(self, directions: Mapping[Node, Node], held: Collection[Node] = ()) -> None:
        self.directions = directions
        self._held = held
        self._names = (
            frozenset(directions) if all(isinstance(n, Name) for n in directions) else None
        )
        self._moves_inside = fold(self._holds_a_mover)

    def moves(self, node: Node) -> bool:
        if node in self.directions:
            return True
        if self._names is not None:
            if node.free.isdisjoint(self._names):
                return False
            if not self._held:
                return True
        return self._moves_inside(node)

    def _holds_a_mover(self, node: Node) -> bool:
        inside = [unfold(node)] if isinstance(node, Use) else node.args
        return node not in self._held and any(map(self.moves, inside))


@dataclass(frozen=True)
class Inside:
    """What a rule may ask about the operands of its node. Calling it differentiates one."""

    derivative: Callable[[Node], Node]
    motion: Motion

    def moves(self, node: Node) -> bool:
        return self.motion.moves(node)

    def __call__(self, node: Node) -> Node:
        return self.derivative(node)
