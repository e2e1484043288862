"""Formulas as fast functions of their variables, with the data fixed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from symgrad.codegen.functions import lambdify
from symgrad.expr import Name, Node


def bind(
    nodes: Sequence[Node],
    variables: Sequence[Name],
    given: Mapping[Any, Any],
    known: Sequence[Name] = (),
) -> Callable[..., tuple[Any, ...]]:
    function = lambdify(list(nodes), [*variables, *known])
    texts = [variable.text for variable in variables]
    return lambda *values: function({**given, **dict(zip(texts, values, strict=True))})
