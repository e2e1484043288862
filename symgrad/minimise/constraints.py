"""Where the unknowns may lie: the bounds and the plane that their traits and constraints give."""

from collections.abc import Iterable

import numpy as np

from symgrad import expr as ex
from symgrad.analysis import degree
from symgrad.errors import DataError, Unsupported
from symgrad.expr import Node
from symgrad.minimise.costs.formula import FormulaCost
from symgrad.minimise.curvature import Array
from symgrad.minimise.limits import Limits
from symgrad.minimise.program import Constraint, Plane

MAX_CONSTRAINED = 4000  # unknowns, as the plane's basis is a dense matrix


class Region:
    """Each constraint becomes part of the `limits`, or of the `plane`, or one of `constraints`."""

    def __init__(self, cost: FormulaCost, goal: ex.Goal, limits: Limits) -> None:
        for name, trait in goal.scattered:
            raise Unsupported(
                f"symgrad cannot search among the values for which {name} {trait.value}. "
                "Drop that assumption, or write the cost so that it holds by itself."
            )
        self.cost, self.limits = cost, limits
        self.plane: Plane | None = None
        self.constraints: list[Constraint] = []
        for relation in goal.constraints:
            linear = self._linear(relation)
            if linear and relation.sign != "=" and (np.count_nonzero(linear[0], axis=1) == 1).all():
                self._add_bounds(relation, *linear)
            else:
                self.constraints.append(Constraint(relation, linear))
        if self.constraints and all(map(_is_linear_equation, self.constraints)):
            equations = [each.linear for each in self.constraints if each.linear]
            plane = _plane(*map(np.concatenate, zip(*equations, strict=True)))
            if not limits.weights.any():  # on the plane, an L1 term's kinks would lie askew
                self.plane, self.constraints = plane, []
        if (limits.lower > limits.upper).any():
            raise DataError("No point meets all the bounds and constraints. Loosen one of them.")

    def _linear(self, relation: ex.Relation) -> tuple[Array, Array] | None:
        """C and d, such that the left side less the right is Cθ + d."""
        layout = self.cost.layout
        comparable = relation.sign in ("=", "<", "<=", ">", ">=")
        gap = gap_of(relation) if comparable else None
        if gap is None or degree(gap, layout.names) > 1 or layout.size > MAX_CONSTRAINED:
            return None
        function = self.cost.bound([gap])

        def at(point: Array) -> Array:
            return np.ravel(function(*layout.split(point))[0])

        constant = at(np.zeros(layout.size))
        # A long stride keeps a large constant from swallowing the digits of the slopes.
        stride = 2.0 ** np.ceil(np.log2(1 + np.abs(constant).max())) * 2**20
        columns = [(at(stride * unit) - constant) / stride for unit in np.eye(layout.size)]
        return np.transpose(columns), constant

    def _add_bounds(self, relation: ex.Relation, matrix: Array, constant: Array) -> None:
        if relation.sign.startswith("<"):
            matrix, constant = -matrix, -constant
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


def _plane(matrix: Array, constant: Array) -> Plane:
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
    return Plane(origin, right[rank:].T)


def _is_linear_equation(constraint: Constraint) -> bool:
    return constraint.linear is not None and constraint.relation.sign == "="


def out_of_reach(constraints: Iterable[Constraint]) -> Unsupported:
    """The refusal, if no back end takes the constraints that a region has left over."""
    relation = next((each.relation for each in constraints if not _is_linear_equation(each)), None)
    if relation is None:
        return Unsupported("An L1 term cannot be minimised under equations or symmetry.")
    return Unsupported(
        f"symgrad cannot solve numerically subject to {relation}. It takes linear equations and "
        f"bounds on single unknowns, of which there may be {MAX_CONSTRAINED:,}. Put the constraint "
        "into the cost, or ask for the stationary points."
    )
