"""dy/dx along a curve that an equation in x and y describes."""

from symgrad import expr as ex
from symgrad import oracle
from symgrad.algebra import common_factor, factorise, negated, simplify, terms_of, tidy
from symgrad.calculus import Motion, Script, change, conditions
from symgrad.errors import Unsupported
from symgrad.expr import Node


def curve_for(given: ex.Given, formula: Node) -> ex.Relation | None:
    """The equation that makes y depend on x, if the formula is dy/dx.

    Any other derivative across such an equation is refused: it would hold y fixed, unasked.
    """
    equations = [each for each in (*given.facts, *given.constraints) if each.sign == "="]
    for node in ex.walk(formula):
        if not (isinstance(node, ex.Derivative) and isinstance(node.variable, ex.Name)):
            continue
        x, others = node.variable, node.body.free - {node.variable}
        ties = [each for each in equations if x in each.free and each.free & others]
        bare = isinstance(node.body, ex.Name) and node.body is not x
        if bare and node is formula and len(ties) == 1 and ties[0].is_scalar and node.is_scalar:
            return ties[0]
        if bare or (ties and node.sign == "d" and not isinstance(node.body, ex.Use)):
            raise Unsupported(
                f"symgrad cannot find {formula}. It needs a definition of what is differentiated, "
                "or else just dy/dx and one equation in x and y, such as x^2 + y^2 = 25."
            )
    return None


def write_implicit_slope(script: Script, slope: ex.Derivative, curve: ex.Relation) -> ex.Relation:
    y, x = slope.args
    rate = ex.Name("slope of the curve")
    motion = Motion({x: ex.ONE, y: rate})
    sides = [tidy(ex.expand_definitions(side)) for side in curve.args]
    moved = ex.equation(*(simplify(change(side, motion)) for side in sides))
    gap = tidy(ex.minus(*sides))
    by_x, by_y = (simplify(change(gap, Motion({name: ex.ONE}))) for name in (x, y))
    if ex.is_zero(by_y):
        raise Unsupported(f"{curve} does not settle {y}, so it gives no {slope}.")
    shared = ex.Number(common_factor([*map(factorise, (*terms_of(by_x), *terms_of(by_y)))]).number)
    by_x, by_y = (tidy(ex.plus(*(ex.over(t, shared) for t in terms_of(p)))) for p in (by_x, by_y))
    collected = ex.equation(ex.times(by_y, rate), simplify(negated(by_x)))
    solved = ex.equation(rate, simplify(ex.over(collected.right, by_y)))

    # The oracle holds y fixed in dy/dx, so the lines are checked while the slope is a letter.
    along = [ex.Directional(side, x, ex.ONE, y, rate) for side in sides]
    aside = Script(ex.Given(script.given.names))
    for left, right in zip(along, moved.args, strict=True):
        aside.start(left, right, "")
    both = ex.Prose("differentiate both sides, with {} a function of {}", y, x)
    residual = ex.residual_name(moved)
    gather = ex.Prose("collect the terms in {}", slope)
    gather = gather if shared is ex.ONE else ex.Prose("{}, divide by {}", gather, shared)
    steps = [
        ex.Step(moved, both, ex.Link.POSES),
        ex.Step(collected, gather, ex.Link.IMPLIES, ex.over(residual, shared)),
        ex.Step(solved, ex.Prose("divide by {}", by_y), ex.Link.IMPLIES, ex.over(residual, by_y)),
    ]
    aside.steps += steps
    oracle.verify(aside.finish(""))

    lines = {ex.replace(step.formula, {rate: slope}): step.reason for step in steps}
    script.steps += [ex.Step(line, reason, ex.Link.POSES) for line, reason in lines.items()]
    script.require(conditions(gap, motion))
    if by_y.free:
        script.require([ex.Prose("{}", ex.Relation(by_y, "!=", ex.ZERO))])
    return script.steps[-1].formula
