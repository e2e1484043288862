"""What analysis shows is put in words only if the oracle tries to refute it, and fails."""

from collections.abc import Sequence
from typing import NamedTuple

from symgrad import oracle
from symgrad.expr import Name, Node, Relation


class Candidate(NamedTuple):
    """A point that may be called a minimum or a maximum."""

    cost: Node
    point: dict[Name, Node]
    facts: Sequence[Relation]
    constraints: Sequence[Relation] = ()

    def stands_as(self, extreme: str, local: bool = False) -> bool:
        # A variable that the equations leave free may have any value.
        solution = {name: value for name, value in self.point.items() if value is not name}
        if not solution:
            return False
        maximum = extreme == "maximum"
        found = oracle.try_extremum(
            self.cost, solution, self.facts, self.constraints, maximum, local
        )
        return found.outcome == "not refuted"


def bend_stands(
    cost: Node, variables: Sequence[Name], facts: Sequence[Relation], bend: str
) -> bool:
    return oracle.try_convexity(cost, variables, facts, bend == "concave").outcome == "not refuted"
