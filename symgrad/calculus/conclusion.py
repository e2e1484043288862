"""The close of a derivation: names are written out, and matrices come in where they read better."""

from symgrad.algebra import (
    effort,
    is_negative,
    negated,
    simplify,
    terms_of,
    vectorise,
)
from symgrad.algebra.terms import is_ones
from symgrad.calculus.conditions import invertibility
from symgrad.calculus.script import Frame
from symgrad.calculus.setting import Setting
from symgrad.expr import (
    FUNCTIONS,
    Apply,
    Hadamard,
    Name,
    Node,
    Plus,
    Prose,
    Quotient,
    Row,
    Sum,
    Table,
    Times,
    Transpose,
    definitions_in,
    plus,
    transpose,
    walk,
)


def conclude(
    setting: Setting, node: Node, frame: Frame = lambda node: node, to_matrices: bool = True
) -> Node:
    """The last lines for `node`, which stands in its line as `frame(node)`. Gives the result."""
    script = setting.script
    plain = setting.written_out(node)
    if to_matrices and any(isinstance(n, Sum | Table) for n in walk(plain)):
        matrix_form = vectorise(plain)
        if _reads_better(matrix_form, plain):
            script.then(frame(matrix_form), _stacking_reason(plain))
            plain = node = matrix_form
    if plain is not node:
        kept = [d.label for d in definitions_in(plain)]
        used = [d.label for d in definitions_in(node) if d.label not in kept]
        script.then(frame(plain), Prose("write out {}", Prose.listing(used)))
    result = _without_leading_minus(script.simplify(plain, frame))
    script.amend(frame(result))
    script.require(invertibility(result))
    return result


def _reads_better(matrix_form: Node, indexed: Node) -> bool:
    """Matrix form wins a tie, unless it only spells Σᵢ xᵢ as Xᵀ𝟏."""
    matrix_form, indexed = simplify(matrix_form), simplify(indexed)
    totals = not indexed.is_scalar and any(is_ones(n) and n.is_column for n in walk(matrix_form))
    return effort(matrix_form) + 6 * totals <= effort(indexed) + 2


def _stacking_reason(indexed: Node) -> Prose:
    """Why a sum over an index is a matrix product."""
    for node in walk(indexed):
        if isinstance(node, Row) and isinstance(node.base, Name) and not node.free <= indexed.free:
            return Prose("the {} are the rows of {}", transpose(node), node.base)
    return Prose("in matrix form")


def _without_leading_minus(node: Node) -> Node:
    """−Xᵀ(y − Xw) as Xᵀ(Xw − y)."""
    first, *others = terms_of(node)
    turned = _turned(negated(first)) if is_negative(first) else None
    return node if turned is None else plus(turned, *others)


def _turned(node: Node) -> Node | None:
    """−node, by turning round a difference that is a factor of it."""
    match node:
        case Plus(args=(plain, taken)) if is_negative(taken) and not is_ones(plain) and plain.free:
            return Plus(negated(taken), negated(plain))
        case Apply(function, (argument,)) if FUNCTIONS[function].parity == "odd":
            turned = _turned(argument)
            return None if turned is None else Apply(function, turned)
        case Times() | Hadamard() | Quotient() | Sum() | Transpose():
            for at, arg in enumerate(
                node.args if isinstance(node, Times | Hadamard) else node.args[:1]
            ):
                if (turned := _turned(arg)) is not None:
                    return node.with_args([*node.args[:at], turned, *node.args[at + 1 :]])
    return None
