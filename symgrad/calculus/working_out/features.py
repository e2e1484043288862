"""A model that is linear in its parameters is φ(x)ᵀθ, however it depends on x."""

from collections.abc import Sequence

from symgrad.algebra import expand, simplify
from symgrad.calculus.conditions import conditions
from symgrad.calculus.derivatives import derivative
from symgrad.calculus.motion import Motion
from symgrad.calculus.naming import shown
from symgrad.calculus.script import Script
from symgrad.calculus.working_out.explicit import column_of
from symgrad.expr import (
    ONE,
    Definition,
    Index,
    Name,
    Node,
    Prose,
    Relation,
    Times,
    Trait,
    Transpose,
    Use,
    equation,
    expand_definitions,
    fresh_text,
    is_zero,
    letters_in,
    names_in,
    substitute,
    zeros,
)


def write_features(script: Script, model: Relation) -> Relation:
    """Read off φ, if the model is linear in the problem's variables, or else in the other names."""
    body = expand_definitions(model.right)
    names = [n for n in names_in(body) if not n.assumed(Trait.SIZE) and not isinstance(n, Index)]
    varied = [name for name in script.given.variables if name in names]
    others = [name for name in names if name not in varied]
    for parameters, inputs in ((varied, others), (others, varied)):
        features = _features(body, parameters) if parameters and inputs else None
        if features is not None and features.is_column and not isinstance(features, Name):
            return _write(script, model.left, features, parameters, inputs)
    return model


def _features(body: Node, parameters: Sequence[Name]) -> Node | None:
    if not body.is_scalar or any(name.shape[1] is not ONE for name in parameters):
        return None
    features = column_of(derivative(body, name) for name in parameters)
    jumps = any(conditions(body, Motion(dict.fromkeys(parameters, body))))
    if jumps or not features.free.isdisjoint(parameters):
        return None
    rest = substitute(body, {name: zeros(name.shape) for name in parameters})
    return features if is_zero(simplify(expand(rest))) else None


def _write(
    script: Script, left: Node, features: Node, parameters: Sequence[Name], inputs: Sequence[Name]
) -> Relation:
    taken = letters_in(left, *script.given.names, *script.given.definitions)
    weights = column_of(parameters)
    if len(parameters) > 1:
        weights = Use(Definition(Name(fresh_text(["theta", "w"], taken), weights.shape), weights))
        script.define(*shown(weights.definition), "the parameters")
    label = Name(fresh_text(["phi", "psi"], taken), features.shape)
    mapped = Use(Definition(label, features, *inputs), *inputs)
    script.define(mapped, features, "what multiplies each parameter")
    script.start(left, Times(Transpose(mapped), weights), Prose("linear in {}", weights))
    script.remarks.append(
        Prose("So fitting this model is linear regression, with the features {}.", mapped)
    )
    return equation(left, script.last)
