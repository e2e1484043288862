"""New variables for the arguments of norms, so that the Lagrangian falls into simple parts."""

from dataclasses import replace

from symgrad import expr as ex
from symgrad.algebra import tidy
from symgrad.analysis import degree, kinks
from symgrad.expr import Node
from symgrad.optimality import cost_of


def lifted(given: ex.Given) -> tuple[ex.Given, list[ex.Relation]]:
    """‖Ax − b‖ becomes ‖z‖ subject to Ax − b = z, if the problem has a kink or no constraint."""
    cost, variables = cost_of(given), given.variables
    body = tidy(ex.expand_definitions(cost))
    constraints = [ex.expand_definitions(each) for each in given.constraints]
    if constraints and not any(
        kinks(part, variables) for part in [body, *(s for c in constraints for s in c.args)]
    ):
        return given, []
    taken = ex.letters_in(cost, *given.names, *constraints)
    new: dict[Node, ex.Name] = {}
    norms: dict[Node, Node] = {}
    for node in ex.walk(body, *constraints):
        if isinstance(node, ex.Norm) and _is_compound(node.body, variables):
            if node.body not in new:
                taken.add(text := ex.fresh_text("zuvr", taken))
                new[node.body] = ex.Name(text, node.body.shape)
            norms[node] = node.with_args([new[node.body], node.order])
    if not new:
        return given, []
    variables = (*variables, *new.values())
    links = [ex.equation(inside, name) for inside, name in new.items()]
    definition = ex.Definition(cost.definition.label, ex.replace(body, norms), *variables)
    restated = replace(
        given,
        names=(*given.names, *new.values()),
        cost=ex.Use(definition, *variables),
        variables=variables,
        constraints=(*(ex.replace(each, norms) for each in constraints), *links),
    )
    return restated, links


def _is_compound(inside: Node, variables: tuple[ex.Name, ...]) -> bool:
    indexed = any(isinstance(name, ex.Index) for name in inside.free)
    return inside not in variables and degree(inside, variables) == 1 and not indexed
