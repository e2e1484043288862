"""The stationary points that were found: what each one is."""

from symgrad import expr as ex
from symgrad.analysis import truth
from symgrad.exact import column_of
from symgrad.expr import Node
from symgrad.expr.sympy_bridge import to_sympy
from symgrad.optimality.admission import bounds_of, requirements
from symgrad.optimality.affine import is_affine
from symgrad.optimality.classification import Classifier, write_global_verdict
from symgrad.optimality.elimination import Point, value_at
from symgrad.optimality.restated_cost import Restatement
from symgrad.optimality.second_opinion import Candidate


def _candidate(form: Restatement, point: Point) -> Candidate:
    """The point, whose conditions are written down."""
    needs = requirements(form, point)
    form.script.require(words for words, _ in needs)
    own = {name: point[name] for name in form.variables}
    facts = [*form.script.facts, *(relation for _, relations in needs for relation in relations)]
    # That the point meets these is a condition too, which `within_constraints` states.
    declared = [*ex.Goal(form.given).declared_constraints, *bounds_of(form.variables)]
    there = (ex.substitute(each, own) for each in declared)
    facts += [each for each in there if each.free and not truth(each, facts)]
    return Candidate(form.body, own, facts, form.constraints)


def write_solutions(
    form: Restatement,
    points: list[Point],
    problem: ex.Given,
    multipliers: list[ex.Name],
    premises: tuple[ex.Relation, ...],
    plain: bool,
) -> list[ex.Relation]:
    """One equation for each variable, or for each of several points, with the best first.

    `problem` is the one whose gradient is 0: under constraints, the Lagrangian.
    Unless every equation was solved `plain`, with nothing put in, the solution is checked whole.
    """
    script = form.script
    if len(points) > 1:
        return _write_several(form, points, problem, multipliers, premises)
    (point,), unknowns = points, [*form.variables, *multipliers]
    candidate = _candidate(form, point)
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
        if not write_global_verdict(script, form.given, candidate):
            Classifier(script, problem).write(point, candidate)
    elif not (_is_flat(form) and write_global_verdict(script, form.given, candidate)):
        _write_cost(form, point)
        if not Classifier(script, problem).write_constrained(point, candidate):
            script.remarks.append(
                ex.Prose("Whether this is a minimum or a maximum or neither is not shown.")
            )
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
        wanted = "local maximum" if script.given.maximised else "local minimum"
        ranks: list[float] = [classifier.write(p, _candidate(form, p)) != wanted for p in points]
    else:
        costs = [_write_cost(form, point) for point in points]
        ranks = [0 if any(c.free for c in costs) else float(to_sympy(cost)) for cost in costs]
        for point in points:
            classifier.write_constrained(point, _candidate(form, point))
    ranked = dict(zip(places, ranks, strict=True))
    if script.given.constraints and len(set(ranks)) > 1:
        least, greatest = (
            ex.Prose.listing([place for place in places if ranked[place] == end], ", ")
            for end in (min(ranks), max(ranks))
        )
        ends = "Of these points, the cost is least at {} and greatest at {}."
        script.remarks.append(ex.Prose(ends, least, greatest))
    downward = bool(script.given.constraints) and script.given.maximised
    return sorted(places, key=ranked.__getitem__, reverse=downward)
