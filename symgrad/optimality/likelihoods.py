"""Costs that are meant to be maximised though nobody said so, and the log of a product."""

from collections.abc import Iterator
from dataclasses import replace

from symgrad import expr as ex
from symgrad.algebra import exponent_of, factorise, is_negative, operands, terms_of
from symgrad.analysis import is_positive, truth
from symgrad.calculus import Script, logarithm
from symgrad.expr import Node
from symgrad.optimality.curvature import write_second_derivative, write_sign
from symgrad.optimality.restated_cost import Restatement


def take_logs(form: Restatement) -> None:
    """A positive product of many factors, or of powers in letters, peaks where its log does."""
    term = factorise(form.body)
    bases = [base for base, _ in term.factors if form.varies(base)]
    powers = [
        b for b in bases if isinstance(b, ex.Power) and b.exponent.free and b.base is not ex.E
    ]
    long = any(isinstance(base, ex.Product) for base in bases)
    positive = term.number > 0 and all(
        isinstance(base, ex.Product) or _is_positive_power(base, form.script)
        for base, _ in term.factors
    )
    if not (positive and (long or (powers and len(bases) > 1))):
        return
    script, old = form.script, form.cost
    if long and not is_positive(form.body):
        script.require([ex.Prose("each factor of the product is positive")])
    form.rename(["l", "g", "h"], ex.Apply("log", old), logarithm(form.body), "take the log")
    script.then(form.body, "the log of a product is the sum of the logs")
    peaks = "The log is increasing, so {} has its maxima and minima where {} has."
    script.remarks.append(ex.Prose(peaks, old.definition.label, form.cost.definition.label))


def _is_positive_power(node: Node, script: Script) -> bool:
    base = node.base if isinstance(node, ex.Power) else node
    return exponent_of(node) is not None or bool(
        truth(ex.Relation(base, ">", ex.ZERO), script.facts)
    )


def climbing(form: Restatement, any_concave: bool = True) -> None:
    """Let the updates go uphill if the cost is a likelihood, and say so.

    Without `any_concave`, a concave cost counts as one only if it holds data.
    """
    script = form.script
    if script.given.maximised:
        return
    has_data = not form.body.free <= set(form.variables)
    if _is_likelihood(form.body):
        why = "is a likelihood"
    elif (any_concave or has_data) and _is_concave(form):
        why = "is concave"
    else:
        return
    script.given = replace(script.given, maximised=True)
    words = f"{why}, so the update climbs towards a maximum."
    script.remarks.append(ex.Prose("{} {}", form.cost.definition.label, words))


def _is_concave(form: Restatement) -> bool:
    aside = Script(form.given)
    return write_sign(aside, form.given, write_second_derivative(aside, form.given))[0] == "concave"


def _is_likelihood(body: Node) -> bool:
    """A product of powers or decays over the samples, or a sum of logs of probabilities."""
    term = factorise(body)
    for base, exponent in term.factors:
        if isinstance(base, ex.Product):
            return term.number * exponent > 0 and any(map(_is_density_like, ex.walk(base)))
    return set(_signs_of_logs(body, 1)) == {1}


def _is_density_like(node: Node) -> bool:
    in_letters = isinstance(node, ex.Power) and bool(node.exponent.free)
    exponent = exponent_of(node)
    if exponent is not None:
        return any(map(is_negative, terms_of(exponent)))
    return in_letters or _is_probability(node)


def _is_probability(node: Node) -> bool:
    squashes = isinstance(node, ex.Apply) and ex.FUNCTIONS[node.function].values == "probability"
    return squashes or isinstance(node, ex.Softmax)


def _signs_of_logs(node: Node, sign: int) -> Iterator[int]:
    """The sign in front of each log of a probability, of a density, or of a mixture of them."""
    match node:
        case ex.Apply("log", (inside,)):
            mixed = all(any(map(_is_bell, ex.walk(part))) for part in terms_of(inside))
            if mixed or any(
                isinstance(n, ex.Product) or _is_probability(n) for n in ex.walk(inside)
            ):
                yield sign
        case ex.Plus() | ex.Sum() | ex.Total() | ex.Transpose() | ex.Inner():
            for arg in operands(node):
                yield from _signs_of_logs(arg, sign)
        case ex.Times() | ex.Hadamard() | ex.Quotient():
            own = -sign if is_negative(node) else sign
            for arg in node.args[:1] if isinstance(node, ex.Quotient) else node.args:
                yield from _signs_of_logs(arg, own)


def _is_bell(node: Node) -> bool:
    exponent = exponent_of(node)
    return (
        exponent is not None
        and is_negative(exponent)
        and any(
            isinstance(part, ex.Power) and part.exponent is ex.TWO for part in ex.walk(exponent)
        )
    )
