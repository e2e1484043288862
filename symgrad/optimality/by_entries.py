"""A cost that is written in entries, such as Σₖ mₖ log μₖ, is solved in entries."""

from dataclasses import replace

from symgrad import expr as ex
from symgrad.algebra import entry, factorise, simplifications, tidy
from symgrad.analysis import is_positive
from symgrad.calculus import Tacit
from symgrad.expr import Node
from symgrad.optimality.restated_cost import Restatement


def name_weights(form: Restatement) -> None:
    """In Σₙ Σₖ γₙₖ log πₖ only the weights hold n, so that sum is done first."""
    match form.body:
        case ex.Sum(ex.Sum(body, inner), outer) if body.is_scalar and form.constraints:
            weight, rest = factorise(body).partition(lambda base: outer in base.free)
        case _:
            return
    if (
        form.varies(weight.node)
        or inner not in weight.node.free
        or inner.first is not ex.ONE
        or outer in inner.free
    ):
        return
    totals = ex.Table(ex.Sum(weight.node, outer), inner)
    traits = [ex.Trait.POSITIVE] * is_positive(weight.node)
    name = form.name(["n", "c", "s"], totals, "the total weight of each term", *traits)
    form.restate(tidy(ex.Sum(ex.times(entry(name, inner), rest.node), inner)), "swap the sums")
    form.script.hush()


def with_total_weight(form: Restatement, results: list[ex.Relation]) -> list[ex.Relation]:
    """Named weights may sum to something known, as responsibilities sum to N."""
    steps = form.script.steps
    for total in ex.walk(*results):
        match isinstance(total, ex.Sum) and tidy(ex.expand_definitions(form.spelt(total))):
            case ex.Sum(ex.Sum(body, inner), outer) if len(results) == 1:
                found = [*simplifications(ex.Sum(ex.Sum(body, outer), inner))]
                if found and not ex.holds_sum(found[-1][0]):
                    (result,), (known, why) = results, found[-1]
                    line = ex.equation(result.right, tidy(ex.replace(result.right, {total: known})))
                    reason = ex.Prose("{}, as {}", ex.equation(total, known), why)
                    at = [step.formula for step in steps].index(result)
                    steps.insert(at + 1, ex.Step(line, reason, ex.Link.CONTINUES))
                    return [ex.equation(result.left, line.right)]
    return results


def in_entries(form: Restatement) -> None:
    """Rewrite the equations between vectors as their k-th entries, if all of them allow it."""
    steps = form.script.steps
    partials = [s.formula.left for s in steps if isinstance(s.formula.left, ex.Derivative)]
    places = [p.variable for p in partials if isinstance(p.variable, ex.Entry)]
    if (
        len(form.variables) > 1
        or len(places) != 1
        or not isinstance(places[0].indices[0], ex.Index)
    ):
        return
    (vector,), (place,) = form.variables, places
    if not vector.is_column or any(
        map(ex.is_matrix_product, ex.walk(form.body, *form.constraints))
    ):
        return
    rewritten = [
        _of_entry(step, place) if step.formula.shape == vector.shape else step for step in steps
    ]
    if all(rewritten):
        steps[:] = filter(None, rewritten)


def _of_entry(step: ex.Step, place: ex.Entry) -> ex.Step | None:
    whole = ex.residual_name(step.formula)

    def taken(node: Node) -> Node:
        if isinstance(node, ex.Derivative):
            return ex.Derivative(node.body, place)
        node = ex.spread(node, whole.shape)
        part = tidy(entry(node, *place.indices, *place.origins))
        return ex.replace(
            part, {tidy(entry(whole, *place.indices, *place.origins)): ex.Name(ex.RESIDUAL)}
        )

    if step.link is ex.Link.STARTS and isinstance(step.formula.left, ex.Derivative):
        return Tacit.of(step)  # the stack of the partials
    if step.link not in (ex.Link.POSES, ex.Link.IMPLIES):
        return step if step.link is not ex.Link.CONTINUES else Tacit.of(step)
    formula = step.formula.with_args(map(taken, step.formula.args))
    witness = step.witness and taken(step.witness)
    if witness and whole in witness.free:
        return None
    parts = [
        part.with_args(map(taken, part.args))
        if isinstance(part, ex.Relation)
        else taken(part)
        if isinstance(part, Node) and part.shape == whole.shape
        else part
        for part in step.reason.parts
    ]
    return replace(step, formula=formula, witness=witness, reason=ex.Prose.listing(parts, ""))
