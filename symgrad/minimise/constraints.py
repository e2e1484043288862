"""Where the unknowns may lie: the bounds and the plane that their traits and constraints give."""

from collections.abc import Iterable

import numpy as np

from symgrad import expr as ex
from symgrad.algebra import total
from symgrad.errors import DataError, Unsupported
from symgrad.expr import Node
from symgrad.minimise.bounds import Limits
from symgrad.minimise.curvature import Array
from symgrad.minimise.formula_cost import FormulaCost
from symgrad.minimise.structure import degree

MAX_CONSTRAINED = 4000  # unknowns, as the plane's basis is a dense matrix

_OUT_OF_REACH = (ex.Trait.WHOLE, ex.Trait.BINARY, ex.Trait.SIGN, ex.Trait.ORTHONORMAL)


def _relations(name: ex.Name) -> Iterable[ex.Relation]:
    """The traits of an unknown that are equations or bounds."""
    for trait in _OUT_OF_REACH:
        if name.assumed(trait):
            raise Unsupported(
                f"symgrad cannot search among the values for which {name} {trait.value}. "
                "Drop that assumption, or write the cost so that it holds by itself."
            )
    if name.assumed(ex.Trait.NONNEGATIVE):
        yield ex.Relation(name, ">=", ex.ZERO)
    if name.assumed(ex.Trait.PROBABILITY):
        yield ex.Relation(name, "<=", ex.ONE)
    if name.assumed(ex.Trait.SUMS_TO_ONE):
        sums = ex.times(name, ex.ones((name.shape[1], ex.ONE))) if name.is_matrix else total(name)
        yield ex.Relation(sums, "=", ex.ONE)
    if name.is_matrix and name.assumed(ex.Trait.DIAGONAL):
        yield ex.Relation(name, "=", ex.Diagonal(ex.Diagonal(name)))
    elif name.is_matrix and name.assumed(ex.Trait.SYMMETRIC):
        yield ex.Relation(name, "=", ex.Transpose(name))
    elif name.assumed(ex.Trait.SKEW):
        yield ex.Relation(name, "=", ex.negative(ex.Transpose(name)))


class Region:
    """`limits` holds the bounds. If there are equations, the points are origin + basis · z."""

    def __init__(self, cost: FormulaCost, stated: Iterable[ex.Relation], limits: Limits) -> None:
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

    def _linear(self, relation: ex.Relation) -> tuple[Array, Array]:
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

    def _add_bounds(self, relation: ex.Relation) -> None:
        sign = 1 if relation.sign.startswith(">") else -1
        matrix, constant = (sign * part for part in self._linear(relation))
        if (np.count_nonzero(matrix, axis=1) != 1).any():
            raise _out_of_reach(relation)
        rows, places = np.nonzero(matrix)
        slopes = matrix[rows, places]
        bounds = 0.0 - constant / slopes
        np.maximum.at(self.limits.lower, places[slopes > 0], bounds[slopes > 0])
        np.minimum.at(self.limits.upper, places[slopes < 0], bounds[slopes < 0])


def gap_of(relation: ex.Relation) -> Node:
    """The left side less the right, at each value of any free index."""
    node = ex.expand_definitions(ex.minus(*relation.args))
    indices = [name for name in ex.names_in(node) if isinstance(name, ex.Index)]
    return ex.Table(node, *indices) if indices else node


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


def _out_of_reach(relation: ex.Relation) -> Unsupported:
    return Unsupported(
        f"symgrad cannot solve numerically subject to {relation}. It takes linear equations and "
        f"bounds on single unknowns, of which there may be {MAX_CONSTRAINED:,}. Put the constraint "
        "into the cost, or ask for the stationary points."
    )
