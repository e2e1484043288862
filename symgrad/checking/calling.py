"""Calling a person's own NumPy function with a problem's values."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from symgrad.errors import SymgradError
from symgrad.expr import Given, Name, Trait
from symgrad.notation import name_text

Caller = Callable[[dict[str, Any]], list[Any]]


def caller(function: Callable[..., Any], given: Given, needed: list[Name]) -> Caller:
    """Takes values by name and gives one result for each variable. `needed` must all be passed."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        raise SymgradError("The function has no signature. Wrap it in a def or a lambda.") from None
    texts = _matched(parameters, given)
    takes_mapping = not texts and len(parameters) >= 1 and len(given.names) > 1
    if not takes_mapping:
        _require_all(parameters, texts, given, needed)

    def call(inputs: dict[str, Any]) -> list[Any]:
        values = {text: np.copy(v) if np.ndim(v) else v for text, v in inputs.items()}
        if takes_mapping:
            spread = parameters[0].kind is inspect.Parameter.VAR_KEYWORD
            return _split(function(**values) if spread else function(values), given)
        passed = [(p, values[texts[p.name]]) for p in parameters if p.name in texts]
        by_position = [value for p, value in passed if p.kind is p.POSITIONAL_ONLY]
        by_name = {p.name: value for p, value in passed if p.kind is not p.POSITIONAL_ONLY}
        return _split(function(*by_position, **by_name), given)

    return call


def _matched(parameters: list[inspect.Parameter], given: Given) -> dict[str, str]:
    """The name that each parameter stands for: its own, or else one that it abbreviates."""
    known = {name.text for name in given.names} | {n.text for x in given.names for n in x.free}
    plain = [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    texts = {}
    for parameter in plain:
        with suppress(SymgradError):
            text = parameter if parameter in known else name_text(parameter)
            texts.update({parameter: text} if text in known else {})
    for parameter in (p for p in plain if p not in texts):
        spare = sorted(known.difference(texts.values()))
        alike = [t for t in spare if t.replace("_", "") == parameter or _starts(t, parameter)]
        if len(alike) == 1 or len(plain) == len(given.names) == 1:
            texts[parameter] = alike[0] if alike else given.names[0].text
    return texts


def _starts(text: str, parameter: str) -> bool:
    return len(parameter) > 2 and text.startswith(parameter[:3])


def _require_all(
    parameters: list[inspect.Parameter], texts: dict[str, str], given: Given, needed: list[Name]
) -> None:
    names = ", ".join(name.text for name in given.names)
    for p in parameters:
        optional = p.default is not p.empty or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        if p.name not in texts and not optional:
            raise SymgradError(
                f"The function's parameter {p.name} is no name of the problem. Use {names}."
            )
    missing = [
        n.text for n in needed if n.text not in texts.values() and Trait.SIZE not in n.traits
    ]
    if missing:
        raise SymgradError(
            f"The gradient depends on {', '.join(missing)}, which the function does not take. Add "
            "them as parameters, or give the values that it uses with at=."
        )


def _split(result: Any, given: Given) -> list[Any]:
    variables = given.variables
    if isinstance(result, Mapping):
        return [result[variable.text] for variable in variables]
    if len(variables) > 1:
        return list(result)
    pair = isinstance(result, tuple) and len(result) == 2 and np.ndim(result[0]) == 0
    # (cost, gradient), as scipy.optimize takes it, unless the two are a gradient's entries
    return [result[1] if pair and (np.ndim(result[1]) or variables[0].is_scalar) else result]
