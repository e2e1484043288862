"""Code that tries out a derivation's NumPy module, on values that meet its assumptions."""

import ast

import numpy as np

from symgrad import oracle
from symgrad.codegen.identifiers import Identifiers
from symgrad.expr import Working, names_in


def example_source(working: Working, module: str) -> str:
    """Small values, and a call of each function of the module that needs nothing else."""
    given = working.given
    formulas = [result.right for result in working.results]
    formulas += [given.cost] if given.cost else []
    point = next(oracle.float_points(formulas, given.facts, given.names))
    identifiers = Identifiers()
    values = {
        identifiers(name, name.text): point.inputs[name.text]
        for name in names_in(*formulas, *given.names)
    }
    calls = {
        function.name: parameters
        for function in ast.parse(module).body
        if isinstance(function, ast.FunctionDef) and function.returns is None  # not a helper
        if values.keys() >= set(parameters := [argument.arg for argument in function.args.args])
    }
    needed = dict.fromkeys(text for parameters in calls.values() for text in parameters)
    return "\n".join(
        [
            "# Made-up values. Put your own here.",
            *(f"{text} = {_literal(values[text], len(text))}" for text in needed),
            "",
            *(f'print("{name}:", {name}({", ".join(texts)}))' for name, texts in calls.items()),
        ]
    )


def _literal(value: float | np.ndarray, indent: int) -> str:
    if not isinstance(value, np.ndarray):
        return f"{value:.3g}"
    digits = np.array2string(
        value,
        separator=", ",
        prefix=" " * (indent + len(" = np.array(")),
        formatter={"all": "{:.3g}".format},
    )
    return f"np.array({digits})"
