"""What a line should follow from. Edits borrow its factors, terms and indices."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from symgrad import expr as ex
from symgrad.calculus import derivative
from symgrad.checking.slips.sites import sites
from symgrad.errors import SymgradError
from symgrad.expr import Node

MAX_BORROWED = 12  # of each sort


@dataclass(frozen=True)
class Reference:
    formula: Node

    @cached_property
    def factors(self) -> list[Node]:
        numbers = [abs(node.value) for node in ex.walk(self.formula) if isinstance(node, ex.Number)]
        varied = {
            node.variable for node in ex.walk(self.formula) if isinstance(node, ex.Derivative)
        }
        names = [name for name in ex.names_in(self.formula) if name not in varied]
        scalars = [name for name in names if name.is_scalar and not isinstance(name, ex.Index)]
        found = [
            ex.TWO,
            ex.Number(3),
            ex.Number(4),
            *(ex.Number(n) for n in numbers if n not in (0, 1)),
        ]
        return [*list(dict.fromkeys(found))[:MAX_BORROWED], *scalars[:MAX_BORROWED]]

    @cached_property
    def terms(self) -> list[Node]:
        found = [site.node for site in sites(self.formula) if site.parent and site.is_term]
        return [term for term in dict.fromkeys(found) if term is not ex.ZERO][:MAX_BORROWED]

    @cached_property
    def indices(self) -> list[ex.Index]:
        return [node for node in ex.walk(self.formula) if isinstance(node, ex.Index)][:MAX_BORROWED]

    @cached_property
    def links(self) -> list[tuple[Node, Node]]:
        """The factors that the chain rule brings, each with what it is the derivative of."""
        found: dict[Node, Node] = {}
        for node in ex.walk(self.formula):
            if isinstance(node, ex.Derivative) and node is not self.formula:
                found[node] = node.body
            varies = isinstance(node, ex.Derivative) or (
                isinstance(node, ex.Directional) and node.moves
            )
            for part in ex.walk(node.body) if varies else ():
                if len(found) < MAX_BORROWED:
                    with suppress(SymgradError):
                        found.update(_links_of(part, node.args[1]))
        return [(link, source) for link, source in found.items() if link is not ex.ONE]


def _links_of(part: Node, variable: Node) -> Iterator[tuple[Node, Node]]:
    moved = variable.base if isinstance(variable, ex.Part) else variable
    if not (isinstance(part, ex.Apply | ex.Power | ex.Norm) and moved.free <= part.free):
        return
    if isinstance(part, ex.Apply):
        yield from ((slope, part) for slope in ex.FUNCTIONS[part.function].slopes(*part.args) or ())
    elif isinstance(part, ex.Power) and part.base is ex.E:
        yield part, part
    elif isinstance(part, ex.Power) and isinstance(part.base, ex.Norm):
        yield derivative(part, variable), part
    for inside in part.args:
        whole = inside.base if isinstance(inside, ex.Part) else inside
        if moved.free <= inside.free and whole is not moved:
            yield derivative(inside, variable), inside
