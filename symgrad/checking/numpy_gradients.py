"""Checking a hand-written NumPy gradient, and naming its slip."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from symgrad.checking.answers import gradients, with_verdict
from symgrad.checking.findings import Finding, Proofreading
from symgrad.checking.slips import right_answer, slipped_forms
from symgrad.errors import Option, Remedy, SymgradError, VerificationError
from symgrad.expr import Given, Name, Node, Prose, Relation, Trait, names_in, substitute
from symgrad.expr.sympy_bridge import literal
from symgrad.headroom import headroom
from symgrad.notation import name_text
from symgrad.oracle import Point, float_points, floats_agree

MAX_GUESSES = 600
Run = Callable[[dict[str, Any]], Any]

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
            f"The gradient depends on {', '.join(missing)}, which the function does not take.",
            Remedy(
                "Add them as parameters, or give the values that it uses with {}.", Option("at")
            ),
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


class Raised(Exception):
    """The function under test failed."""


def check_function(
    given: Given, function: Callable[..., Any], values: Mapping[Any, Any] | None = None
) -> Proofreading:
    """Compare a function with the gradient at random points, with vectors as 1-D arrays.

    Its parameters are named as in the problem. `values` are data that it uses but does not take.
    """
    truths, fixed = gradients(given), _fixed(given, values or {})
    answers = [right_answer(truth, given.facts) for truth in truths]
    used = names_in(*(answer or truth for answer, truth in zip(answers, truths, strict=True)))
    call = caller(function, given, [name for name in used if name not in dict(fixed)])
    source = getattr(function, "__name__", "the function")
    findings = []
    for number, (truth, answer) in enumerate(zip(truths, answers, strict=True)):

        def run(inputs: dict[str, Any], number: int = number) -> np.ndarray:
            try:
                with np.errstate(all="ignore"), headroom.given_back():
                    return np.asarray(call(inputs)[number], float)
            except Exception as error:  # anything at all can go wrong in a person's code
                raise Raised(f"{type(error).__name__}: {error}".partition("\n")[0]) from None

        finding = _Comparer(given, fixed, run).finding(truth, answer)
        corrected = Relation(truth, "=", answer) if finding.kind and answer is not None else None
        findings.append(replace(finding, source=source, corrected=corrected))
    return with_verdict(findings)


def _fixed(given: Given, values: Mapping[Any, Any]) -> list[tuple[Name, Node]]:
    names = {name.text: name for name in given.names}
    chosen = [(names.get(name_text(str(key))), key, value) for key, value in values.items()]
    for name, key, _ in chosen:
        if name is None:
            raise SymgradError(f"{key} is no name of the problem. Choose from {', '.join(names)}.")
    return [(name, literal(value)) for name, _, value in chosen if name is not None]


class _Comparer:
    def __init__(self, given: Given, fixed: list[tuple[Name, Node]], run: Run) -> None:
        self.names, self.facts, self.fixed, self.run = given.names, given.facts, fixed, run

    def points(self, formula: Node, guesses: Sequence[Node] = ()) -> list[Point]:
        return list(float_points([formula], self.facts, self.fixed, [*guesses, *self.names]))

    def finding(self, truth: Node, answer: Node | None) -> Finding:
        try:
            return self._by_values(truth, answer)
        except Raised as error:
            return self._by_equal_sizes(truth, answer, str(error))
        except VerificationError as error:
            return Finding("not checked", 0, "", message=Prose("{}", str(error)))

    def _by_values(self, truth: Node, answer: Node | None) -> Finding:
        for inputs, (expected, *_) in self.points(truth):
            found = self.run(inputs)
            if not floats_agree(found, expected):
                kind, message = self._slip(answer, found, expected)
                example = _example(inputs, self.names, found, expected)
                return Finding("wrong", 0, "", kind=kind, message=message, counterexample=example)
        return Finding("holds", 0, "")

    def _by_equal_sizes(self, truth: Node, answer: Node | None, error: str) -> Finding:
        """A misplaced transpose raises an error, unless every matrix is square."""
        unchecked = Finding("not checked", 0, "", message=Prose("the function raised {}", error))
        sizes = [name for name in names_in(truth, *self.names) if name.assumed(Trait.SIZE)]
        if len(sizes) < 2 or self.fixed or answer is None:
            return unchecked
        same: dict[Name, Node] = dict.fromkeys(sizes, sizes[0])
        self.names = tuple(substitute(name, same) for name in self.names)
        self.facts = tuple(substitute(fact, same) for fact in self.facts)
        try:
            found = self._by_values(*[substitute(answer, same)] * 2)
        except (Raised, VerificationError):
            return unchecked
        raises = Prose("it raises an error unless all sizes are equal ({})", error)
        if found.kind in (None, "other"):
            return replace(found, status="wrong", kind="shape", message=raises)
        return replace(found, message=Prose("{}, and {}", found.message, raises))

    def _slip(self, answer: Node | None, found: np.ndarray, expected: Any) -> tuple[str, Prose]:
        if np.squeeze(found).shape != np.squeeze(expected).shape:
            shapes = f"{found.shape} in place of {expected.shape}"
            return "shape", Prose("the result has shape {}", shapes)
        guesses = [] if answer is None else list(islice(slipped_forms(answer), MAX_GUESSES))
        if answer is not None:
            points = self.points(answer, [guess.formula for guess in guesses])
            results = [self.run(point.inputs) for point in points]
            for number, guess in enumerate(guesses, 1):
                pairs = zip(results, points, strict=True)
                if all(floats_agree(result, point.values[number]) for result, point in pairs):
                    return guess.kind, Prose("the function computes {}", guess.formula)
        return "other", Prose("its values are not those of the gradient")


def _example(inputs: dict[str, Any], names: Sequence[Name], found: Any, expected: Any) -> Prose:
    point = ", ".join(f"{name.text} = {_brief(inputs[name.text])}" for name in names)
    return Prose("at {}, it gives {} in place of {}", point, _brief(found), _brief(expected))


def _brief(value: Any) -> str:
    style: Any = {"float_kind": "{:.4g}".format}
    text = np.array2string(
        np.asarray(value, float), 10**6, separator=", ", formatter=style, threshold=24
    )
    return " ".join(text.split())
