"""What a problem asks. Every entry point puts its questions here, and so they all agree."""

from collections.abc import Iterator
from dataclasses import dataclass

from symgrad.expr.arithmetic import Relation
from symgrad.expr.build import negative, ones, times
from symgrad.expr.matrices import Diagonal, Total, Transpose
from symgrad.expr.node import ONE, ZERO, Index, Name, Node
from symgrad.expr.rewrite import names_in
from symgrad.expr.steps import Given
from symgrad.expr.traits import Trait

# Neither bounds nor linear equations describe these sets.
_SCATTERED = (Trait.WHOLE, Trait.BINARY, Trait.SIGN, Trait.ORTHONORMAL)
# These leave a variable no room to move in some direction.
_THIN = (*_SCATTERED, Trait.SUMS_TO_ONE, Trait.SKEW, Trait.DIAGONAL)


@dataclass(frozen=True)
class Goal:
    """Which way to go, in which variables, under which constraints, and on which data.

    A constraint is written in one of three ways: after "subject to", as a declaration about a
    variable (x > 2), or as a variable's trait (w sums to one).
    """

    given: Given

    @property
    def maximised(self) -> bool:
        return self.given.maximised

    def minimised(self, function: Node) -> Node:
        """What a solver that only goes downhill must be given for the function."""
        return negative(function) if self.maximised else function

    @property
    def data(self) -> list[Name]:
        """The arrays, numbers and sizes that the cost and the constraints need."""
        given = self.given
        names = names_in(*filter(None, [given.cost]), *given.constraints)
        return [n for n in names if n not in given.variables and not isinstance(n, Index)]

    @property
    def declared_constraints(self) -> list[Relation]:
        """The facts that are about a variable."""
        return [fact for fact in self.given.facts if not fact.free.isdisjoint(self.given.variables)]

    @property
    def trait_constraints(self) -> list[Relation]:
        """The variables' traits that are bounds or linear equations."""
        return [relation for name in self.given.variables for relation in _relations(name)]

    @property
    def written_constraints(self) -> list[Relation]:
        return [*self.given.constraints, *self.declared_constraints]

    @property
    def constraints(self) -> list[Relation]:
        """All but `scattered`, and the open sets such as the positive definite matrices."""
        return [*self.written_constraints, *self.trait_constraints]

    @property
    def scattered(self) -> list[tuple[Name, Trait]]:
        """The variables' traits that no local search can keep to."""
        return [
            (n, trait) for n in self.given.variables for trait in _SCATTERED if n.assumed(trait)
        ]

    @property
    def is_confined(self) -> bool:
        """Whether it takes more than short enough steps to stay feasible."""
        thin = any(name.assumed(trait) for name in self.given.variables for trait in _THIN)
        return thin or bool(self.written_constraints)


def _relations(name: Name) -> Iterator[Relation]:
    if name.assumed(Trait.NONNEGATIVE):
        yield Relation(name, ">=", ZERO)
    if name.assumed(Trait.PROBABILITY):
        yield Relation(name, "<=", ONE)
    if name.assumed(Trait.SUMS_TO_ONE):
        if name.is_matrix:
            yield Relation(times(name, ones((name.shape[1], ONE))), "=", ONE)
        else:
            yield Relation(name if name.is_scalar else Total(name), "=", ONE)
    if name.is_matrix and name.assumed(Trait.DIAGONAL):
        yield Relation(name, "=", Diagonal(Diagonal(name)))
    elif name.is_matrix and name.assumed(Trait.SYMMETRIC):
        yield Relation(name, "=", Transpose(name))
    elif name.assumed(Trait.SKEW):
        yield Relation(name, "=", negative(Transpose(name)))
