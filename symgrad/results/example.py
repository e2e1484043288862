"""Code that tries out a derivation's NumPy module, on values that meet its assumptions."""

import numpy as np

from symgrad import codegen, oracle
from symgrad.expr import Space, Total, Working, plus


def example_source(working: Working) -> str:
    """Small values, and a call of each function of the module."""
    given = working.given
    functions = codegen.module_calls(working)
    names = dict(pair for parameters in functions.values() for pair in parameters)
    calls = {
        name: f'print("{name}:", {name}({", ".join(text for text, _ in parameters)}))'
        for name, parameters in functions.items()
    }
    if oracle.generalised([*names.values()]):  # its fixed sizes are too large to write out
        return "\n".join(["# Put your own values here.", *(f"# {c}" for c in calls.values())])
    if "solve" in calls and not any(
        r.sign == "=" and r.left in given.variables for r in working.results
    ):
        calls["solve"] = f"# {calls['solve']}  # by descent, if the cost has a minimum"
    formulas = [result.right for result in working.results] + ([given.cost] if given.cost else [])
    # One formula that has a value only where all of them do.
    together = plus(*(Total(formula) for formula in formulas if not isinstance(formula, Space)))
    inputs = next(oracle.float_points([together], given.facts, others=[*names.values()])).inputs
    values = [f"{text} = {_literal(inputs[name.text], len(text))}" for text, name in names.items()]
    return "\n".join(["# Made-up values. Put your own here.", *values, "", *calls.values()])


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
