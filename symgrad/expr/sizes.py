"""Arithmetic on dimensions and indices, in one spelling so that equal sizes are one node."""

from collections.abc import Iterable
from fractions import Fraction

from symgrad.expr.arithmetic import Plus, Times
from symgrad.expr.node import ONE, ZERO, Index, Name, Node, Number


def linear_form(node: Node) -> dict[Node, Fraction]:
    """The non-zero coefficient of each part: 2n − 1 gives {n: 2, ONE: −1}."""
    match node:
        case Number(value):
            return {ONE: value} if value else {}
        case Plus():
            return _combine((1, term) for term in node.args)
        case Times(args=(Number(value), rest)):
            return _combine([(value, rest)])
    return {node: Fraction(1)}


def _combine(terms: Iterable[tuple[Fraction | int, Node]]) -> dict[Node, Fraction]:
    total: dict[Node, Fraction] = {}
    for weight, term in terms:
        for part, coefficient in linear_form(term).items():
            total[part] = total.get(part, 0) + weight * coefficient
    return {part: coefficient for part, coefficient in total.items() if coefficient}


def offset(*added: Node, less: Iterable[Node] = ()) -> Node:
    """The sum of `added` minus the sum of `less`, in its one spelling."""
    if len(added) == 1 and not less and isinstance(added[0], Name | Number):
        return added[0]
    form = _combine([*((1, term) for term in added), *((-1, term) for term in less)])
    terms = [
        Number(c) if part is ONE else part if c == 1 else Times(Number(c), part)
        for part, c in sorted(form.items(), key=lambda t: (t[0] is ONE, t[1] < 0, repr(t[0])))
    ]
    return Plus(*terms) if len(terms) > 1 else terms[0] if terms else ZERO


def length(index: Index) -> Node:
    """How many values an index takes."""
    return offset(index.last) if index.first is ONE else offset(index.last, ONE, less=[index.first])


def index_over(text: str, count: Node, origin: int = 1) -> Index:
    """An index that takes `count` values, starting at `origin`."""
    return Index(text, Number(origin), count if origin == 1 else offset(count, Number(origin - 1)))
