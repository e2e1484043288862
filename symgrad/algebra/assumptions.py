"""The rules that use an assumption, and say so."""

from collections.abc import Callable

from symgrad import expr as ex
from symgrad.algebra.factoring import PRODUCTS
from symgrad.algebra.identities import summed
from symgrad.algebra.rules import ALWAYS, rule
from symgrad.analysis import entries_are, is_assumed, is_positive, is_symmetric
from symgrad.expr import Node
from symgrad.tidying import factorise, is_ones, negated


def because(trait: ex.Trait, *wordings: str) -> Callable[[Node], ex.Prose]:
    """A caption that names whichever names in a node have the trait."""

    def caption(node: Node) -> ex.Prose:
        names = [name for name in ex.names_in(node) if name.assumed(trait)]
        wording = wordings[0] if wordings else "{} " + trait.value
        return ex.Prose.listing([ex.Prose(wording, name) for name in names])

    return caption


def _symmetry(node: Node) -> ex.Prose:
    return because(ex.Trait.SYMMETRIC)(node) or ex.Prose("{} is symmetric", node.args[0])


@rule((ex.Transpose, ex.Entry, ex.Column), _symmetry, "S = S^T; S^T x", saving=ALWAYS)
def use_symmetry(node: Node) -> Node | None:
    if not node.args[0].is_matrix or isinstance(node.args[0], ex.Identity):
        return None
    match node:
        case ex.Transpose(body) if is_symmetric(body):
            return body
        case ex.Column(base, (index,)) if is_symmetric(base):
            return ex.Row(base, index, origins=node.origins)
        case ex.Entry(base, (i, j)) if repr(i) > repr(j) and is_symmetric(base):
            return ex.Entry(base, j, i, origins=node.origins[::-1])
    return None


@rule(ex.Transpose, because(ex.Trait.SKEW), "K = -K^T; K^T x", saving=ALWAYS)
def use_skew_symmetry(node: ex.Transpose) -> Node | None:
    return negated(node.body) if is_assumed(node.body, ex.Trait.SKEW) else None


@rule((ex.Times, ex.Norm, ex.MatrixPower), because(ex.Trait.ORTHONORMAL), "U^T U = I; U^T U x")
def use_orthonormality(node: Node) -> Node | None:
    if not any(name.assumed(ex.Trait.ORTHONORMAL) for name in node.free):
        return None
    match node:
        case ex.Norm(body, order) if (
            order is ex.TWO and body.is_column and is_assumed(body, ex.Trait.ORTHONORMAL)
        ):
            return ex.ONE
        case ex.MatrixPower(base, ex.Number(-1)) if is_assumed(base, ex.Trait.ORTHONORMAL):
            return ex.Transpose(base)
    for at, pair in enumerate(zip(node.args, node.args[1:], strict=False)):
        left, right = pair
        square = left.shape[0] is left.shape[1]
        plain = right if not square or isinstance(right, ex.Name) else left
        if (
            isinstance(node, ex.Times)
            and is_assumed(plain, ex.Trait.ORTHONORMAL)
            and ex.transpose(left) is right
        ):
            return ex.Times(*node.args[:at], ex.identity(left.shape[0]), *node.args[at + 2 :])
    return None


@rule(
    PRODUCTS,
    because(ex.Trait.BINARY, "{} is 0 or 1, so it is its own square"),
    "y in {0, 1}^n; y .* y",
)
def use_binary(node: Node) -> Node | None:
    term = factorise(node)
    factors = [(b, 1 if e > 1 and entries_are(b, ex.Trait.BINARY) else e) for b, e in term.factors]
    return term.having(factors).node if tuple(factors) != term.factors else None


@rule(PRODUCTS, because(ex.Trait.SIGN, "{} is $±1$, so its square is 1"), "y in {-1, 1}^n; y .* y")
def use_signs(node: Node) -> Node | None:
    term = factorise(node)
    factors = [
        (b, e % 2 if e.denominator == 1 and entries_are(b, ex.Trait.SIGN) else e)
        for b, e in term.factors
    ]
    return term.having(f for f in factors if f[1]).node if tuple(factors) != term.factors else None


def _sums_to_one(node: Node) -> bool:
    """Of a vector, or of each row of a matrix."""
    if isinstance(node, ex.Use):
        return _sums_to_one(ex.unfold(node))
    if isinstance(node, ex.Row) or (isinstance(node, ex.Table) and node.body.is_column):
        return _sums_to_one(node.args[0])
    return isinstance(node, ex.Softmax) or is_assumed(node, ex.Trait.SUMS_TO_ONE)


def _summing(node: Node) -> ex.Prose:
    names = [name for name in ex.names_in(node) if name.assumed(ex.Trait.SUMS_TO_ONE)]
    wording = {True: "each row of {} sums to one", False: "{} sums to one"}
    reasons = [ex.Prose(wording[name.is_matrix], name) for name in names]
    return ex.Prose.listing(reasons) or ex.Prose("a softmax sums to one")


@rule((ex.Times, ex.Total, ex.Sum), _summing, "y in R^n; sum(y) = 1; z in R^n; sum(y) z")
def use_unit_sum(node: Node) -> Node | None:
    vector = summed(node)
    if vector is not None and _sums_to_one(vector):
        return ex.ONE
    match node:
        case ex.Sum(ex.Entry(base, (*outer, last)) as part, index) if (
            last is index and _sums_to_one(base)
        ):
            count = base.shape[0] if base.is_column else base.shape[1]
            whole = ex.length(index) is count and index.first is ex.Number(part.origins[-1])
            return ex.ONE if whole and all(index not in n.free for n in (base, *outer)) else None
        case ex.Times():
            for at, (left, right) in enumerate(zip(node.args, node.args[1:], strict=False)):
                rows = left if is_ones(right) else ex.transpose(right) if is_ones(left) else None
                if rows is not None and rows.is_matrix and _sums_to_one(rows):
                    filled = ex.ones((left.shape[0], right.shape[1]))
                    if left.shape[1] is right.shape[0] is rows.shape[1]:
                        return ex.Times(*node.args[:at], filled, *node.args[at + 2 :])
    return None


def _positivity(node: ex.Apply) -> ex.Prose:
    return ex.Prose("{} is positive", node.args[0])


@rule(ex.Apply, _positivity, "s > 0; abs(s)")
def use_positivity(node: ex.Apply) -> Node | None:
    match node:
        case ex.Apply("abs", (argument,)) if is_positive(argument):
            return argument
        case ex.Apply("sign", (argument,)) if is_positive(argument):
            return ex.ones(node.shape)
    return None
