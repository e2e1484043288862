"""The places in a written formula where an edit can be made."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from symgrad import expr as ex
from symgrad.expr import Node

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
        return self.parent.put(ex.rebuild(self.parent.node, args))

    @property
    def is_term(self) -> bool:
        """Whether it is added to others or stands alone, so that a factor may go in front of it."""
        return self.parent is None or isinstance(
            self.parent.node, ex.Plus | ex.Relation | ex.Blocks
        )

    @property
    def is_factor(self) -> bool:
        return self.parent is not None and isinstance(self.parent.node, ex.Times)

    @property
    def is_argument(self) -> bool:
        """Whether a function is applied to it, as to the x of eˣ."""
        outer = self.parent.node if self.parent else None
        if isinstance(outer, ex.Power):
            return outer.base is ex.E and self.position == 1
        return isinstance(outer, ex.Apply | ex.Use)

    @property
    def bound(self) -> list[ex.Index]:
        """The indices of the sums round this place."""
        if self.parent is None:
            return []
        outer = self.parent.node
        own = outer.bound if isinstance(outer, ex.Binder) else ()
        return [*self.parent.bound, *(name for name in own if isinstance(name, ex.Index))]


def sites(formula: Node) -> Iterator[Site]:
    """Outer places first. What a defined name stands for is not part of the line."""
    queue = deque([Site(formula)])
    for _ in range(MAX_SITES):
        if not queue:
            return
        site = queue.popleft()
        if not isinstance(site.node, ex.Relation):
            yield site
        queue += [Site(site.node.args[i], site, i) for i in _editable(site.node)]


def _is_lone(node: Node) -> bool:
    return isinstance(node.base if isinstance(node, ex.Part) else node, ex.Name | ex.Use)


def _editable(node: Node) -> range:
    if isinstance(node, ex.Name | ex.Identity | ex.Filled | ex.Indicator):
        return range(0)
    if isinstance(node, ex.Binder | ex.Derivative | ex.Directional | ex.Part | ex.Norm):
        return range(1)
    if isinstance(node, ex.Relation) and _is_lone(node.left):
        return range(1, 2)  # the slip in x = … is on the right
    return range(isinstance(node, ex.Use), len(node.args))
