"""Systems of equations: solve one for one unknown, put that into the others, and go on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import sympy

from symgrad.algebra import expand, ink, shortest, simplify, vectorise
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.rearranging import (
    Goal,
    Move,
    is_solved,
    moves_towards,
    write_moves,
)
from symgrad.calculus.working_out.arithmetic import worked
from symgrad.errors import DataError, Unsupported
from symgrad.expr import (
    Link,
    Name,
    Node,
    Prose,
    Relation,
    Step,
    equation,
    minus,
    substitute,
)
from symgrad.expr.stock import Scalars

Point = dict[Name, Node]

_LONGEST_EQUATION = 120  # symbols: past this, a closed form would tell the reader nothing
_MOST_ROOTS = 64  # by Bézout's bound, for a system that is handed to SymPy


@dataclass(frozen=True)
class Stage:
    """One equation, and what is done to it."""

    start: Relation
    reason: Prose
    moves: list[Move] = field(default_factory=list)

    @property
    def end(self) -> Relation:
        return self.moves[-1].equation if self.moves else self.start

    def write(self, script: Script) -> None:
        script.add(Step(self.start, self.reason, Link.POSES))
        write_moves(script, self.start, self.moves)


@dataclass(frozen=True)
class Solved:
    """Every real solution, and the way there."""

    stages: list[Stage]
    points: list[Point]


def rearranged(stage: Stage, unknown: Name, unknowns: Sequence[Name]) -> Stage:
    """The stage with its moves: from the equation as it stands, or else from its matrix form."""
    goal = Goal(unknown, [name for name in unknowns if name is not unknown])
    direct = Stage(stage.start, stage.reason, moves_towards(stage.start, goal))
    if is_solved(direct.end, unknown) or (packed := vectorise(stage.start)) is stage.start:
        return direct
    moves = [Move(packed, Prose("in matrix form")), *moves_towards(packed, goal)]
    other = Stage(stage.start, stage.reason, moves)
    return other if is_solved(other.end, unknown) else direct


def eliminate(stages: Sequence[Stage], unknowns: Sequence[Name]) -> Solved | None:
    """Each equation is tried for its own unknown first. None if no closed form is found."""
    if not unknowns:
        return Solved([], [{}])
    if any(ink(stage.start) > _LONGEST_EQUATION for stage in stages):
        return None
    found = next(_solvable(stages, unknowns), None)
    if found is None:
        return _by_roots(stages, unknowns)
    stage, unknown = found
    value = stage.end.right
    others = [name for name in unknowns if name is not unknown]
    rest = [_with(s, unknown, value, others) for s in stages if s.start is not stage.start]
    if (later := eliminate(rest, others)) is None:
        return None
    points = [
        {unknown: there, **point}
        for point in later.points
        if (there := _at(value, point)) is not None
    ]
    return Solved([stage, *later.stages], points)


def _solvable(stages: Sequence[Stage], unknowns: Sequence[Name]) -> Iterator[tuple[Stage, Name]]:
    pairs = [(i != j, s, x) for i, s in enumerate(stages) for j, x in enumerate(unknowns)]
    for _, stage, unknown in sorted(pairs, key=lambda pair: pair[0]):
        if unknown in stage.start.free and stage.start.shape == unknown.shape:
            stage = rearranged(stage, unknown, unknowns)
            if is_solved(stage.end, unknown):
                yield stage, unknown


def _with(stage: Stage, unknown: Name, value: Node, others: Sequence[Name]) -> Stage:
    if unknown not in stage.start.free:
        return stage
    sides = (simplify(substitute(side, {unknown: value})) for side in stage.start.args)
    return Stage(equation(*sides), Prose("{}, with {} put in", stage.reason, unknown))


def _at(value: Node, point: Point) -> Node | None:
    """The value at a solution, or None if it is not defined there."""
    there = substitute(value, point)
    if there is value:
        return value
    try:
        there = simplify(there) if there.free else worked(there)
    except DataError:
        return None
    return shortest(there, simplify(expand(there)))


def _by_roots(stages: Sequence[Stage], unknowns: Sequence[Name]) -> Solved | None:
    """Small polynomial systems, whose roots SymPy finds in full."""
    if len(stages) == 1 and unknowns[0] in stages[0].start.free:
        stages = [rearranged(stages[0], unknowns[0], unknowns)]
    scalars = Scalars(unknowns)
    with suppress(Unsupported, NotImplementedError, sympy.PolynomialError):
        symbols = [scalars.out(name) for name in unknowns]
        sides = [scalars.out(minus(*stage.end.args)) for stage in stages]
        roots = _real_roots([side for side in sides if side != 0], symbols)
        if roots is not None:
            points = [dict(zip(unknowns, map(scalars.back, root), strict=True)) for root in roots]
            return Solved(list(stages), points)
    return None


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
    return [root for root in real if _is_allowed(root, symbols, sides)]


def _without_positive_factors(top: sympy.Expr) -> sympy.Expr:
    factors = sympy.Mul.make_args(sympy.factor(top))
    return sympy.Mul(*(factor for factor in factors if not factor.is_positive))


def _is_complex(value: sympy.Expr) -> bool:
    return bool(abs(sympy.im(value.evalf(40))) > 1e-30) if value.is_number else False


def _is_allowed(root: tuple, symbols: list[sympy.Symbol], sides: list[sympy.Expr]) -> bool:
    point = dict(zip(symbols, root, strict=True))
    if any(symbol.is_positive and value.is_nonpositive for symbol, value in point.items()):
        return False
    return not any(side.xreplace(point).has(sympy.zoo, sympy.nan) for side in sides)
