"""What a line should follow from. Edits borrow its factors, terms and indices."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from symgrad.calculus import derivative
from symgrad.errors import SymgradError
from symgrad.expr import (
    FUNCTIONS,
    ONE,
    TWO,
    ZERO,
    Apply,
    Derivative,
    Directional,
    E,
    Index,
    Node,
    Norm,
    Number,
    Part,
    Power,
    names_in,
    walk,
)
from symgrad.proofread.slips.sites import sites

MAX_BORROWED = 12  # of each sort


@dataclass(frozen=True)
class Reference:
    formula: Node

    @cached_property
    def factors(self) -> list[Node]:
        numbers = [abs(node.value) for node in walk(self.formula) if isinstance(node, Number)]
        varied = {node.variable for node in walk(self.formula) if isinstance(node, Derivative)}
        names = [name for name in names_in(self.formula) if name not in varied]
        scalars = [name for name in names if name.is_scalar and not isinstance(name, Index)]
        found = [TWO, Number(3), Number(4), *(Number(n) for n in numbers if n not in (0, 1))]
        return [*list(dict.fromkeys(found))[:MAX_BORROWED], *scalars[:MAX_BORROWED]]

    @cached_property
    def terms(self) -> list[Node]:
        found = [site.node for site in sites(self.formula) if site.parent and site.is_term]
        return [term for term in dict.fromkeys(found) if term is not ZERO][:MAX_BORROWED]

    @cached_property
    def indices(self) -> list[Index]:
        return [node for node in walk(self.formula) if isinstance(node, Index)][:MAX_BORROWED]

    @cached_property
    def links(self) -> list[tuple[Node, Node]]:
        """The factors that the chain rule brings, each with what it is the derivative of."""
        found: dict[Node, Node] = {}
        for node in walk(self.formula):
            if isinstance(node, Derivative) and node is not self.formula:
                found[node] = node.body
            varies = isinstance(node, Derivative) or (isinstance(node, Directional) and node.moves)
            for part in walk(node.body) if varies else ():
                if len(found) < MAX_BORROWED:
                    with suppress(SymgradError):
                        found.update(_links_of(part, node.args[1]))
        return [(link, source) for link, source in found.items() if link is not ONE]


def _links_of(part: Node, variable: Node) -> Iterator[tuple[Node, Node]]:
    moved = variable.base if isinstance(variable, Part) else variable
    if not (isinstance(part, Apply | Power | Norm) and moved.free <= part.free):
        return
    if isinstance(part, Apply):
        yield from ((slope, part) for slope in FUNCTIONS[part.function].slopes(*part.args) or ())
    elif isinstance(part, Power) and part.base is E:
        yield part, part
    elif isinstance(part, Power) and isinstance(part.base, Norm):
        yield derivative(part, variable), part
    for inside in part.args:
        whole = inside.base if isinstance(inside, Part) else inside
        if moved.free <= inside.free and whole is not moved:
            yield derivative(inside, variable), inside
