"""What a lecturer does to a cost before differentiating it."""

from collections.abc import Iterator

from symgrad.algebra import factorise, tidy, vectorise
from symgrad.algebra.identities import exponent_of
from symgrad.algebra.rules import ALWAYS, rewrites, rewritten, rule
from symgrad.algebra.simplification import RECOGNITION
from symgrad.expr import (
    HALF,
    Apply,
    LogSumExp,
    Node,
    Number,
    Power,
    Product,
    Prose,
    Softmax,
    Sum,
    plus,
    times,
    walk,
)


def _logarithm(node: Node) -> Node:
    """log(node), taken factor by factor."""
    match node:
        case _ if (exponent := exponent_of(node)) is not None:
            return exponent
        case Product(body, index):
            return Sum(_logarithm(body), index)
        case Apply("sqrt", (argument,)):
            return times(HALF, Apply("log", argument))
        case Power(base, exponent) if not isinstance(exponent, Number):
            return times(exponent, _logarithm(base))
    term = factorise(node)
    if term.number <= 0 or not term.factors or term.factors == ((node, 1),):
        return Apply("log", node)
    # An even power is positive whatever its base, so it stays whole.
    parts = [
        times(Number(e), _logarithm(base))
        if e % 2
        else times(Number(1 if e > 0 else -1), Apply("log", Power(base, Number(abs(e)))))
        for base, e in term.factors
    ]
    return plus(Apply("log", Number(term.number)), *parts)


def logs_a_product(node: Node) -> bool:
    return (
        isinstance(node, Apply)
        and node.function == "log"
        and any(isinstance(base, Product) for base, _ in factorise(node.args[0]).factors)
    )


@rule(
    Apply,
    "the log of a product is the sum of the logs",
    "x in R^n; x > 0; log(prod_{i=1}^n x_i)",
    saving=ALWAYS,
)
def split_logarithm(node: Apply) -> Node | None:
    return _logarithm(node.args[0]) if logs_a_product(node) else None


@rule(Apply, "log(c exp(z)) = log c + z", "x in R; s > 0; log(exp(-x^2)/s)", saving=ALWAYS)
def free_exponent(node: Apply) -> Node | None:
    if node.function != "log":
        return None
    powers, rest = factorise(node.args[0]).partition(lambda base: exponent_of(base) is not None)
    exponents = [times(Number(e), base.args[-1]) for base, e in powers.factors]
    return plus(Apply("log", rest.node), *exponents) if exponents else None


RULES = (split_logarithm, *RECOGNITION, free_exponent)


def preparations(cost: Node) -> Iterator[tuple[Node, Prose]]:
    """Equal forms of the cost that are easier to differentiate, each with its reason."""
    nodes = list(walk(cost))
    sigmoids = sum(isinstance(node, Apply) and node.function == "sigmoid" for node in nodes)
    if sigmoids < 2 and not any(
        isinstance(n, Product) or exponent_of(n) is not None for n in nodes
    ):
        return
    # In plain calculus, 1/(1 + exp(−x)) is an exercise, and calling it σ would give it away.
    if all(
        node.is_scalar and not (isinstance(node, Apply) and node.function == "log")
        for node in nodes
    ):
        return
    cost = tidy(cost)
    if any(isinstance(node, Sum) and exponent_of(node.body) is not None for node in nodes):
        named = rewritten(vectorise(cost, lambda s: exponent_of(s.body) is None), RECOGNITION)
        kinds = {type(node) for node in walk(named)} - {type(node) for node in nodes}
        if kinds & {Softmax, LogSumExp}:
            cost = named
            yield (
                cost,
                Prose("definition of softmax" if Softmax in kinds else "definition of log-sum-exp"),
            )
    yield from rewrites(cost, RULES)


def prepared(cost: Node) -> Node:
    for form, _ in preparations(cost):
        cost = form
    return cost
