"""The places in a written formula where an edit can be made."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from symgrad.expr import (
    Apply,
    Binder,
    Blocks,
    Derivative,
    Directional,
    E,
    Filled,
    Identity,
    Index,
    Indicator,
    Name,
    Node,
    Norm,
    Part,
    Plus,
    Power,
    Relation,
    Times,
    Use,
    rebuild,
)

MAX_SITES = 120


class Site(NamedTuple):
    """One occurrence of a part of a formula."""

    node: Node
    parent: Site | None = None
    position: int = 0

    def put(self, new: Node) -> Node:
        """The whole formula with `new` in this place. Raises ShapeError if it does not fit."""
        if self.parent is None:
            return new
        args = list(self.parent.node.args)
        args[self.position] = new
        return self.parent.put(rebuild(self.parent.node, args))

    @property
    def is_term(self) -> bool:
        """Whether it is added to others or stands alone, so that a factor may go in front of it."""
        return self.parent is None or isinstance(self.parent.node, Plus | Relation | Blocks)

    @property
    def is_factor(self) -> bool:
        return self.parent is not None and isinstance(self.parent.node, Times)

    @property
    def is_argument(self) -> bool:
        """Whether a function is applied to it, as to the x of eˣ."""
        outer = self.parent.node if self.parent else None
        if isinstance(outer, Power):
            return outer.base is E and self.position == 1
        return isinstance(outer, Apply | Use)

    @property
    def bound(self) -> list[Index]:
        """The indices of the sums round this place."""
        if self.parent is None:
            return []
        outer = self.parent.node
        own = outer.bound if isinstance(outer, Binder) else ()
        return [*self.parent.bound, *(name for name in own if isinstance(name, Index))]


def sites(formula: Node) -> Iterator[Site]:
    """Outer places first. What a defined name stands for is not part of the line."""
    queue = deque([Site(formula)])
    for _ in range(MAX_SITES):
        if not queue:
            return
        site = queue.popleft()
        if not isinstance(site.node, Relation):
            yield site
        queue += [Site(site.node.args[i], site, i) for i in _editable(site.node)]


def _is_lone(node: Node) -> bool:
    return isinstance(node.base if isinstance(node, Part) else node, Name | Use)


def _editable(node: Node) -> range:
    if isinstance(node, Name | Identity | Filled | Indicator):
        return range(0)
    if isinstance(node, Binder | Derivative | Directional | Part | Norm):
        return range(1)
    if isinstance(node, Relation) and _is_lone(node.left):
        return range(1, 2)  # the slip in x = … is on the right
    return range(isinstance(node, Use), len(node.args))
