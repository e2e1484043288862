"""Where the unknowns may lie: the bounds and the plane that their traits and constraints give."""

from collections.abc import Iterable

import numpy as np

from symgrad.algebra import total
from symgrad.errors import DataError, Unsupported
from symgrad.expr import (
    ONE,
    ZERO,
    Diagonal,
    Index,
    Name,
    Node,
    Relation,
    Table,
    Trait,
    Transpose,
    expand_definitions,
    minus,
    names_in,
    negative,
    ones,
    times,
)
from symgrad.solvers.curvature import Array
from symgrad.solvers.formula import FormulaCost
from symgrad.solvers.limits import Limits
from symgrad.solvers.structure import degree

MAX_CONSTRAINED = 4000  # unknowns, as the plane's basis is a dense matrix

_OUT_OF_REACH = (Trait.WHOLE, Trait.BINARY, Trait.SIGN, Trait.ORTHONORMAL)


def _relations(name: Name) -> Iterable[Relation]:
    """The traits of an unknown that are equations or bounds."""
    for trait in _OUT_OF_REACH:
        if name.assumed(trait):
            raise Unsupported(
                f"symgrad cannot search among the values for which {name} {trait.value}. "
                "Drop that assumption, or write the cost so that it holds by itself."
            )
    if name.assumed(Trait.NONNEGATIVE):
        yield Relation(name, ">=", ZERO)
    if name.assumed(Trait.PROBABILITY):
        yield Relation(name, "<=", ONE)
    if name.assumed(Trait.SUMS_TO_ONE):
        sums = times(name, ones((name.shape[1], ONE))) if name.is_matrix else total(name)
        yield Relation(sums, "=", ONE)
    if name.is_matrix and name.assumed(Trait.DIAGONAL):
        yield Relation(name, "=", Diagonal(Diagonal(name)))
    elif name.is_matrix and name.assumed(Trait.SYMMETRIC):
        yield Relation(name, "=", Transpose(name))
    elif name.assumed(Trait.SKEW):
        yield Relation(name, "=", negative(Transpose(name)))


class Region:
    """`limits` holds the bounds. If there are equations, the points are origin + basis · z."""

    def __init__(self, cost: FormulaCost, stated: Iterable[Relation], limits: Limits) -> None:
        self.cost, self.limits = cost, limits
        unknowns = cost.layout.names
        equations = []
        for relation in [*stated, *(r for name in unknowns for r in _relations(name))]:
            if relation.sign == "=":
                equations.append(self._linear(relation))
            else:
                self._add_bounds(relation)
        self.plane = (
            _plane(*map(np.concatenate, zip(*equations, strict=True))) if equations else None
        )
        if (limits.lower > limits.upper).any():
            raise DataError("No point meets all the bounds and constraints. Loosen one of them.")

    def _linear(self, relation: Relation) -> tuple[Array, Array]:
        """C and d, such that the left side less the right is Cθ + d."""
        layout = self.cost.layout
        comparable = relation.sign in ("=", "<", "<=", ">", ">=")
        gap = gap_of(relation) if comparable else None
        if gap is None or degree(gap, layout.names) > 1 or layout.size > MAX_CONSTRAINED:
            raise _out_of_reach(relation)
        function = self.cost.bound([gap])

        def at(point: Array) -> Array:
            return np.ravel(function(*layout.split(point))[0])

        constant = at(np.zeros(layout.size))
        # A long stride keeps a large constant from swallowing the digits of the slopes.
        stride = 2.0 ** np.ceil(np.log2(1 + np.abs(constant).max())) * 2**20
        columns = [(at(stride * unit) - constant) / stride for unit in np.eye(layout.size)]
        return np.transpose(columns), constant

    def _add_bounds(self, relation: Relation) -> None:
        sign = 1 if relation.sign.startswith(">") else -1
        matrix, constant = (sign * part for part in self._linear(relation))
        if (np.count_nonzero(matrix, axis=1) != 1).any():
            raise _out_of_reach(relation)
        rows, places = np.nonzero(matrix)
        slopes = matrix[rows, places]
        bounds = 0.0 - constant / slopes
        np.maximum.at(self.limits.lower, places[slopes > 0], bounds[slopes > 0])
        np.minimum.at(self.limits.upper, places[slopes < 0], bounds[slopes < 0])


def gap_of(relation: Relation) -> Node:
    """The left side less the right, at each value of any free index."""
    node = expand_definitions(minus(*relation.args))
    indices = [name for name in names_in(node) if isinstance(name, Index)]
    return Table(node, *indices) if indices else node


def _plane(matrix: Array, constant: Array) -> tuple[Array, Array]:
    """The shortest solution of matrix · θ + constant = 0, and an orthonormal basis of the rest."""
    scale = np.linalg.norm(matrix, axis=1) + 1e-300
    matrix, constant = matrix / scale[:, None], constant / scale
    left, sizes, right = np.linalg.svd(matrix)
    rank = int(np.sum(sizes > 1e-12 * sizes[0]))
    origin = -(constant @ left[:, :rank] / sizes[:rank]) @ right[:rank]
    if not np.abs(matrix @ origin + constant).max() <= 1e-9 * np.abs(constant).max():
        raise DataError("The constraints contradict each other: no point meets them all.")
    if rank == len(origin):
        raise DataError("The constraints leave only one point, so there is nothing to minimise.")
    return origin, right[rank:].T


def _out_of_reach(relation: Relation) -> Unsupported:
    return Unsupported(
        f"symgrad cannot solve numerically subject to {relation}. It takes linear equations and "
        f"bounds on single unknowns, of which there may be {MAX_CONSTRAINED:,}. Put the constraint "
        "into the cost, or ask for the stationary points."
    )
