"""The stationary points that were found: which of them count, and what each one is."""

from collections.abc import Iterator, Sequence

from symgrad import expr as ex
from symgrad import oracle
from symgrad.algebra import negated
from symgrad.analysis import is_nonnegative, is_positive, is_positive_definite
from symgrad.exact import column_of, numbers_in, unmet_trait
from symgrad.expr import Node
from symgrad.expr.sympy_bridge import to_sympy
from symgrad.optimality.affine import is_affine
from symgrad.optimality.classification import Classifier, is_open_root, write_global_verdict
from symgrad.optimality.elimination import Point, Stage, value_at
from symgrad.optimality.equation_moves import if_nonzero
from symgrad.optimality.restated_cost import Restatement


def admissible(form: Restatement, point: Point, stages: Sequence[Stage]) -> bool:
    """Clearing fractions and squaring can bring in numbers that solve nothing."""
    grids = {name: numbers_in(value) for name, value in point.items()}
    if any(grid and unmet_trait(name, grid) for name, grid in grids.items()):
        return False
    if not all(grids.values()):
        positives = [value for name, value in point.items() if name.assumed(ex.Trait.POSITIVE)]
        return not any(is_nonnegative(negated(value)) for value in positives)
    gaps = [value_at(ex.minus(*stage.start.args), point) for stage in stages]
    return value_at(form.body, point) is not None and all(
        gap is not None and not oracle.compare(gap, ex.zeros(gap.shape)).different for gap in gaps
    )


def _requirements(name: ex.Name, value: Node) -> Iterator[ex.Prose]:
    """What a formula for a stationary point needs, to make sense and to lie in the domain."""
    for node in ex.walk(value):
        match node:
            case ex.Apply(function, (inside,)) if inside.free and not is_nonnegative(inside):
                if ex.FUNCTIONS[function].domain in ("positive", "nonnegative"):
                    yield ex.Prose("{}", ex.Relation(inside, ">", ex.ZERO))
            case ex.Quotient(_, bottom) if bottom.free:
                yield from if_nonzero(bottom)
    if not value.free or value is name or is_open_root(value):
        return
    if name.assumed(ex.Trait.PROBABILITY):
        yield ex.Prose("{} lies strictly between 0 and 1", value)
    elif name.assumed(ex.Trait.POSITIVE) and not is_positive(value):
        yield ex.Prose("{} comes out positive", name)
    elif name.assumed(ex.Trait.POSITIVE_DEFINITE) and not is_positive_definite(value):
        yield ex.Prose("{} comes out positive definite", name)


def write_solutions(
    form: Restatement,
    points: list[Point],
    problem: ex.Given,
    multipliers: list[ex.Name],
    premises: tuple[ex.Relation, ...],
    plain: bool,
) -> list[ex.Relation]:
    """One equation for each variable, or for each of several points, with the minima first.

    `problem` is the one whose gradient is 0: under constraints, the Lagrangian.
    Unless every equation was solved `plain`, with nothing put in, the solution is checked whole.
    """
    script = form.script
    for point in points:
        script.require(c for name in form.variables for c in _requirements(name, point[name]))
    if len(points) > 1:
        return _write_several(form, points, problem, multipliers, premises)
    (point,), unknowns = points, [*form.variables, *multipliers]
    lines = [ex.equation(name, point[name]) for name in unknowns if point[name] is not name]
    if (
        not lines
        or not plain
        or any(line not in [s.formula for s in script.steps] for line in lines)
    ):
        lines = lines or [ex.equation(name, name) for name in unknowns]
        script.steps += [
            ex.Step(line, ex.Prose("the solution"), ex.Link.SOLVES, premises=premises)
            for line in lines
        ]
    if free := [name for name in form.variables if point[name] is name]:
        script.remarks.append(
            ex.Prose("The solution is not unique: any {} will do.", ex.Prose.listing(free))
        )
    if not script.given.constraints:
        if not write_global_verdict(script, form.given):
            Classifier(script, problem).write(point)
    elif not (_is_flat(form) and write_global_verdict(script, form.given, " under the constraint")):
        _write_cost(form, point)
        if not Classifier(script, problem).write_constrained(point, form.constraints):
            script.remarks.append(ex.Prose("Whether this is a minimum or a maximum is not shown."))
    return [line for line in lines if line.left in form.variables]


def _is_flat(form: Restatement) -> bool:
    """Whether the constraints are linear, so that what they allow is a convex set."""
    gaps = [ex.minus(*constraint.args) for constraint in form.constraints]
    return all(is_affine(gap, form.variables) for gap in gaps)


def _write_cost(form: Restatement, point: Point) -> Node:
    own = {name: point[name] for name in form.variables}
    form.script.start(
        ex.substitute(form.cost, own), value_at(form.body, own) or form.body, "the cost there"
    )
    return form.script.last


def _write_several(
    form: Restatement,
    points: list[Point],
    problem: ex.Given,
    multipliers: list[ex.Name],
    premises: tuple[ex.Relation, ...],
) -> list[ex.Relation]:
    script, places = form.script, []
    for point in points:
        places.append(
            ex.equation(column_of(form.variables), column_of(point[x] for x in form.variables))
        )
        script.add(ex.Step(places[-1], ex.Prose("a solution"), ex.Link.SOLVES, premises=premises))
        script.steps += [
            ex.Step(
                ex.equation(name, point[name]),
                ex.Prose("its multiplier"),
                ex.Link.SOLVES,
                premises=premises,
            )
            for name in multipliers
        ]
    classifier = Classifier(script, problem)
    if not script.given.constraints:
        ranks: list[float] = [classifier.write(point) != "local minimum" for point in points]
    else:
        costs = [_write_cost(form, point) for point in points]
        ranks = [0 if any(c.free for c in costs) else float(to_sympy(cost)) for cost in costs]
        for point in points:
            classifier.write_constrained(point, form.constraints)
    ranked = dict(zip(places, ranks, strict=True))
    if script.given.constraints and len(set(ranks)) > 1:
        least, greatest = (
            ex.Prose.listing([place for place in places if ranked[place] == end], ", ")
            for end in (min(ranks), max(ranks))
        )
        ends = "Of these points, the cost is least at {} and greatest at {}."
        script.remarks.append(ex.Prose(ends, least, greatest))
    return sorted(places, key=ranked.__getitem__)
