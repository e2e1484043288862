"""The gradient as the opening of a longer argument."""

from symgrad.calculus.methods import write_gradient
from symgrad.calculus.script import Script
from symgrad.expr import Given, Relation, equation, expand_definitions


def gradients_of(script: Script, given: Given) -> list[Relation]:
    """One line for each variable, in the form in which `gradient` ends."""
    own = Script(given, "brief")
    found = [equation(g.left, expand_definitions(g.right)) for g in write_gradient(own)]
    script.require(own.conditions)
    for gradient in found:
        script.start(
            gradient.left, gradient.right, "differentiate" if gradient.is_scalar else "the gradient"
        )
    return found
