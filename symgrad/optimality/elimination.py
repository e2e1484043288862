"""Systems of equations: solve one for one unknown, put that into the others, and go on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy

from symgrad import expr as ex
from symgrad.algebra import expand, factorise, ink, shortest, simplify, vectorise
from symgrad.calculus import Script
from symgrad.errors import DataError, Unsupported
from symgrad.exact import worked
from symgrad.expr import Node
from symgrad.expr.sympy_bridge import Scalars, bounded
from symgrad.optimality.equation_moves import Goal, Move, write_moves
from symgrad.optimality.rearranging import is_solved, moves_towards

Point = dict[ex.Name, Node]

_SHORT_VALUE = 8  # symbols
_LONGEST_EQUATION = 120  # symbols: past this, a closed form would tell the reader nothing
_MOST_ROOTS = 64  # by Bézout's bound, for a system that is handed to SymPy


@dataclass(frozen=True)
class Stage:
    """One equation, and what is done to it."""

    start: ex.Relation
    reason: ex.Prose
    moves: list[Move] = field(default_factory=list)
    put_in: tuple[ex.Name, ...] = ()  # the unknowns that are eliminated from it

    @property
    def end(self) -> ex.Relation:
        return self.moves[-1].equation if self.moves else self.start

    def write(self, script: Script) -> None:
        gone = ex.Prose(", with {} put in", ex.Prose.listing([*self.put_in]))
        script.add(
            ex.Step(
                self.start,
                ex.Prose("{}{}", self.reason, gone if self.put_in else ""),
                ex.Link.POSES,
            )
        )
        if self.moves and any(step.formula.right is self.start.left for step in script.steps):
            script.hush(keeps_reason=True)  # it would only repeat a line, with "= 0" after it
        write_moves(script, self.start, self.moves)


@dataclass(frozen=True)
class Solved:
    """Every real solution, and the way there."""

    stages: list[Stage]
    points: list[Point]


def rearranged(stage: Stage, unknown: ex.Name, unknowns: Sequence[ex.Name]) -> Stage:
    """The stage with its moves: from the equation as it stands, or else from its matrix form."""
    goal = Goal(unknown, [name for name in unknowns if name is not unknown])
    direct = replace(stage, moves=moves_towards(stage.start, goal))
    if is_solved(direct.end, unknown) or (packed := vectorise(stage.start)) is stage.start:
        return direct
    moves = [Move(packed, ex.Prose("in matrix form")), *moves_towards(packed, goal)]
    other = replace(stage, moves=moves)
    return other if is_solved(other.end, unknown) else direct


def eliminate(stages: Sequence[Stage], unknowns: Sequence[ex.Name]) -> Solved | None:
    """Each equation is tried for its own unknown first. None if no closed form is found."""
    if all(ex.is_zero(simplify(expand(ex.minus(*stage.start.args)))) for stage in stages):
        return Solved([], [{name: name for name in unknowns}])  # these stay free
    if any(ink(stage.start) > _LONGEST_EQUATION for stage in stages):
        return None
    found = next(_solvable(stages, unknowns), None)
    if found is None:
        return _by_roots(stages, unknowns)
    stage, unknown = found
    value = stage.end.right
    others = [name for name in unknowns if name is not unknown]
    # A value that is final and long stays a letter in the other equations.
    final = value.free.isdisjoint(others) and ink(value) > _SHORT_VALUE
    rest = [
        _with(s, unknown, as_letter(unknown, value) if final else value)
        for s in stages
        if s.start is not stage.start
    ]
    if (later := eliminate(rest, others)) is None:
        return None
    points = [
        {unknown: there, **point}
        for point in later.points
        if (there := value_at(value, point)) is not None
    ]
    return Solved([stage, *later.stages], points)


def as_letter(unknown: ex.Name, value: Node) -> ex.Use:
    """The value, written as the unknown's own letter."""
    return ex.Use(ex.Definition(ex.Name(unknown.text, unknown.shape, look=unknown.look), value))


def _solvable(
    stages: Sequence[Stage], unknowns: Sequence[ex.Name]
) -> Iterator[tuple[Stage, ex.Name]]:
    pairs = [(i != j, s, x) for i, s in enumerate(stages) for j, x in enumerate(unknowns)]
    for _, stage, unknown in sorted(pairs, key=lambda pair: pair[0]):
        if unknown in stage.start.free and stage.start.shape == unknown.shape:
            stage = rearranged(stage, unknown, unknowns)
            if is_solved(stage.end, unknown):
                yield stage, unknown


def _with(stage: Stage, unknown: ex.Name, value: Node) -> Stage:
    if unknown not in stage.start.free:
        return stage
    if isinstance(value, ex.Use):
        return replace(stage, start=ex.substitute(stage.start, {unknown: value}))
    sides = (_simplified(ex.substitute(side, {unknown: value})) for side in stage.start.args)
    return Stage(ex.equation(*sides), stage.reason, put_in=(*stage.put_in, unknown))


def _simplified(node: Node) -> Node:
    """Putting one formula into another leaves things such as ‖ca‖² and exp(log z)."""

    def opened(part: Node) -> Node:
        match part:
            case ex.Power(ex.Norm(body, order), ex.Number(2)) if not isinstance(body, ex.Plus):
                term = factorise(body)
                return ex.times(
                    (term.scalar**2).node, ex.Power(ex.Norm(ex.times(*term.chain), order), ex.TWO)
                )
            case ex.Apply("exp", (ex.Apply("log", (inside,)),)):
                return inside
        return part

    return simplify(ex.transform(simplify(node), opened))


def value_at(value: Node, point: Point) -> Node | None:
    """The value at a solution, or None if it is not defined there."""
    there = ex.substitute(value, point)
    if there is value and value.free:
        return value
    try:
        there = _simplified(there) if there.free else worked(there)
    except DataError:
        return None
    return shortest(there, simplify(expand(there))) if point else there


def _by_roots(stages: Sequence[Stage], unknowns: Sequence[ex.Name]) -> Solved | None:
    """Small polynomial systems, whose roots SymPy finds in full."""
    if len(stages) == 1 and unknowns[0] in stages[0].start.free:
        stages = [rearranged(stages[0], unknowns[0], unknowns)]
    scalars = Scalars(unknowns)
    with suppress(Unsupported, NotImplementedError, sympy.PolynomialError):
        symbols = [scalars.out(name) for name in unknowns]
        sides = [scalars.out(ex.minus(*stage.end.args)) for stage in stages]
        roots = _real_roots([side for side in sides if side != 0], symbols)
        if roots is not None:
            points = [dict(zip(unknowns, map(scalars.back, root), strict=True)) for root in roots]
            return Solved(list(stages), points)
    return None


@bounded("Solving the equations")
def _real_roots(sides: list[sympy.Expr], symbols: list[sympy.Symbol]) -> list[tuple] | None:
    tops = [_without_positive_factors(sympy.numer(sympy.together(side))) for side in sides]
    degrees = [sympy.Poly(top, *symbols).total_degree() for top in tops]
    if len(tops) < len(symbols) or sympy.prod(degrees) > _MOST_ROOTS:
        return None
    if any(top.is_number for top in tops):
        return []
    # SymPy's general solver drops roots that it cannot write down; this one says so.
    free = {symbol: sympy.Dummy() for symbol in symbols}
    system = [top.xreplace(free) for top in tops]
    try:
        roots = sympy.solve_poly_system(system, *free.values(), strict=True) or []
    except sympy.polys.polyerrors.UnsolvableFactorError:
        return None
    real = [root for root in roots if not any(_is_complex(value) for value in root)]
    if any(value.has(sympy.I) or sympy.count_ops(value) > 30 for root in real for value in root):
        return None
    return real


def _without_positive_factors(top: sympy.Expr) -> sympy.Expr:
    factors = sympy.Mul.make_args(sympy.factor(top))
    return sympy.Mul(*(factor for factor in factors if not factor.is_positive))


def _is_complex(value: sympy.Expr) -> bool:
    return bool(abs(sympy.im(value.evalf(40))) > 1e-30) if value.is_number else False
