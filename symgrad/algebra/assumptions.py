"""What follows from the user's assumptions, and the rules that use them and say so."""

from collections.abc import Callable

from symgrad.algebra.factoring import PRODUCTS
from symgrad.algebra.identities import summed
from symgrad.algebra.keys import same
from symgrad.algebra.measure import memoised
from symgrad.algebra.rules import ALWAYS, rule
from symgrad.algebra.terms import factorise, is_ones, terms_of
from symgrad.algebra.tidy import negated, tidy, transposed
from symgrad.expr import (
    FUNCTIONS,
    ONE,
    TWO,
    Apply,
    Column,
    Constant,
    Determinant,
    Diagonal,
    E,
    Entry,
    Identity,
    Indicator,
    MatrixPower,
    Name,
    Node,
    Norm,
    Number,
    Part,
    Plus,
    Power,
    Prose,
    Row,
    Series,
    Softmax,
    Sum,
    Table,
    Times,
    Total,
    Trait,
    Transpose,
    Use,
    identity,
    length,
    names_in,
    ones,
    replace,
    times,
    transpose,
    unfold,
)


def _has(node: Node, trait: Trait) -> bool:
    return isinstance(node, Name) and node.assumed(trait)


def _entries_are(node: Node, trait: Trait) -> bool:
    while isinstance(node, Part | Transpose):
        node = node.args[0]
    return _has(node, trait)


def because(trait: Trait, *wordings: str) -> Callable[[Node], Prose]:
    """A caption that names whichever names in a node have the trait."""

    def caption(node: Node) -> Prose:
        names = [name for name in names_in(node) if name.assumed(trait)]
        wording = wordings[0] if wordings else "{} " + trait.value
        return Prose.listing([Prose(wording, name) for name in names])

    return caption


@memoised
def is_symmetric(node: Node) -> bool:
    if node.shape[0] is not node.shape[1]:
        return False
    if isinstance(node, Use):
        return is_symmetric(unfold(node))
    flips = {Transpose(name): name for name in node.free if name.assumed(Trait.SYMMETRIC)}
    if not flips:
        return same(Transpose(node), node)
    # Each symmetric name is written as S + Sᵀ, which is plainly its own transpose.
    plain = replace(node, {name: Plus(name, flip) for flip, name in flips.items()})
    return same(Transpose(plain), plain)


def _signed(node: Node, strictly: bool) -> bool:
    """Whether every entry is positive, or at least not negative."""
    if _entries_are(node, Trait.POSITIVE if strictly else Trait.NONNEGATIVE) or is_ones(node):
        return True
    match node:
        case Number(value):
            return value > 0 or (value == 0 and not strictly)
        case Constant() | Softmax():
            return True
        case Norm() | Indicator():
            return not strictly
        case Use():
            return _signed(unfold(node), strictly)
        case Determinant(body):
            return is_positive_definite(body)
        case Apply("sqrt", (argument,)) if strictly:
            return is_positive(argument)
        case Apply("max", arguments):
            return any(_signed(argument, strictly) for argument in arguments)
        case Apply(function):
            values = FUNCTIONS[function].values
            return values == "positive" or (values == "nonnegative" and not strictly)
        case Power(base, exponent):
            even = isinstance(exponent, Number) and exponent.value % 2 == 0
            if even and (not strictly or _entries_are(base, Trait.NONZERO)):
                return True
            return base is E or _signed(base, strictly)
        case Plus():
            if _is_complement_of_probability(node):
                return True
            if (
                not strictly
                and node.args[0] is ONE
                and len(node.args) == 2
                and _entries_are(negated(node.args[1]), Trait.BINARY)
            ):
                return True
            some = not strictly or any(map(is_positive, node.args))
            return some and all(map(is_nonnegative, node.args))
        case Series() | Total() | Transpose() | Part() | Table():
            return _signed(node.args[0], strictly)
    term = factorise(node)
    if term.factors == ((node, 1),):
        return isinstance(node, Times) and all(_signed(link, strictly) for link in node.args)
    powers = (base if e == 1 else Power(base, Number(e)) for base, e in term.factors)
    return term.number > 0 and all(_signed(power, strictly) for power in powers)


def _is_complement_of_probability(node: Plus) -> bool:
    if len(node.args) != 2 or not (node.args[0] is ONE or is_ones(node.args[0])):
        return False
    p = negated(node.args[1])
    while isinstance(p, Use | Part):
        p = unfold(p) if isinstance(p, Use) else p.base
        p = p.body if isinstance(p, Table) else p
    return _has(p, Trait.PROBABILITY) or (isinstance(p, Apply) and p.function == "sigmoid")


def is_positive(node: Node) -> bool:
    """Whether every entry is known to be above zero."""
    return _signed(node, strictly=True)


def is_nonnegative(node: Node) -> bool:
    return _signed(node, strictly=False)


def is_positive_semidefinite(node: Node) -> bool:
    """Whether the form of a square formula shows it: sums of BᵀDB with D ⪰ 0."""
    return _definite(tidy(node), strictly=False)


def is_positive_definite(node: Node) -> bool:
    return _definite(tidy(node), strictly=True)


def _definite(node: Node, strictly: bool) -> bool:
    if node.is_scalar:
        return _signed(node, strictly)
    match node:
        case Name():
            return node.assumed(
                Trait.POSITIVE_DEFINITE if strictly else Trait.POSITIVE_SEMIDEFINITE
            )
        case Identity():
            return True
        case Use():
            return _definite(tidy(unfold(node)), strictly)
        case Diagonal(body):
            return _signed(body, strictly)
        case MatrixPower(base):
            return _definite(base, strictly)
        case Sum(body) | Transpose(body):
            return _definite(body, strictly)
        case Plus(args=(Diagonal(Softmax() as p), rest)) if p.is_column and same(
            negated(rest), times(p, transpose(p))
        ):
            return not strictly  # a covariance matrix
        case Plus():
            parts = terms_of(node)
            some = not strictly or any(_definite(part, True) for part in parts)
            return some and all(p.shape == node.shape and _definite(p, False) for p in parts)
    term = factorise(node)
    chain = term.chain
    if chain == (node,) or not _signed(term.scalar.node, strictly):
        return False
    if len(chain) == 1:
        return _definite(chain[0], strictly)
    first, *middle, last = chain
    mirrored = same(transposed(first), last) or (same(first, last) and is_symmetric(first))
    if not mirrored or (strictly and not has_full_column_rank(last)):
        return False
    return not middle or _definite(times(*middle), strictly)


def has_full_column_rank(node: Node) -> bool:
    if isinstance(node, Transpose):
        return _has(node.body, Trait.FULL_ROW_RANK)
    square = node.shape[0] is node.shape[1]
    return _has(node, Trait.FULL_COLUMN_RANK) or (square and _definite(node, strictly=True))


def is_invertible(node: Node) -> bool:
    inverted = isinstance(node, MatrixPower) and is_invertible(node.base)
    return inverted or has_full_column_rank(node) or has_full_column_rank(transpose(node))


def _symmetry(node: Node) -> Prose:
    return because(Trait.SYMMETRIC)(node) or Prose("{} is symmetric", node.args[0])


@rule((Transpose, Entry, Column), _symmetry, "S = S^T; S^T x", saving=ALWAYS)
def use_symmetry(node: Node) -> Node | None:
    if not node.args[0].is_matrix or isinstance(node.args[0], Identity):
        return None
    match node:
        case Transpose(body) if is_symmetric(body):
            return body
        case Column(base, (index,)) if is_symmetric(base):
            return Row(base, index, origins=node.origins)
        case Entry(base, (i, j)) if repr(i) > repr(j) and is_symmetric(base):
            return Entry(base, j, i, origins=node.origins[::-1])
    return None


@rule(Transpose, because(Trait.SKEW), "K = -K^T; K^T x", saving=ALWAYS)
def use_skew_symmetry(node: Transpose) -> Node | None:
    return negated(node.body) if _has(node.body, Trait.SKEW) else None


@rule((Times, Norm, MatrixPower), because(Trait.ORTHONORMAL), "U^T U = I; U^T U x")
def use_orthonormality(node: Node) -> Node | None:
    if not any(name.assumed(Trait.ORTHONORMAL) for name in node.free):
        return None
    match node:
        case Norm(body, order) if order is TWO and body.is_column and _has(body, Trait.ORTHONORMAL):
            return ONE
        case MatrixPower(base, Number(-1)) if _has(base, Trait.ORTHONORMAL):
            return Transpose(base)
    for at, pair in enumerate(zip(node.args, node.args[1:], strict=False)):
        left, right = pair
        square = left.shape[0] is left.shape[1]
        plain = right if not square or isinstance(right, Name) else left
        if isinstance(node, Times) and _has(plain, Trait.ORTHONORMAL) and transpose(left) is right:
            return Times(*node.args[:at], identity(left.shape[0]), *node.args[at + 2 :])
    return None


@rule(
    PRODUCTS,
    because(Trait.BINARY, "{} is 0 or 1, so it is its own square"),
    "y in {0, 1}^n; y .* y",
)
def use_binary(node: Node) -> Node | None:
    term = factorise(node)
    factors = [(b, 1 if e > 1 and _entries_are(b, Trait.BINARY) else e) for b, e in term.factors]
    return term.having(factors).node if tuple(factors) != term.factors else None


@rule(PRODUCTS, because(Trait.SIGN, "{} is ±1, so its square is 1"), "y in {-1, 1}^n; y .* y")
def use_signs(node: Node) -> Node | None:
    term = factorise(node)
    factors = [
        (b, e % 2 if e.denominator == 1 and _entries_are(b, Trait.SIGN) else e)
        for b, e in term.factors
    ]
    return term.having(f for f in factors if f[1]).node if tuple(factors) != term.factors else None


def _sums_to_one(node: Node) -> bool:
    """Of a vector, or of each row of a matrix."""
    if isinstance(node, Use):
        return _sums_to_one(unfold(node))
    if isinstance(node, Row) or (isinstance(node, Table) and node.body.is_column):
        return _sums_to_one(node.args[0])
    return isinstance(node, Softmax) or _has(node, Trait.SUMS_TO_ONE)


def _summing(node: Node) -> Prose:
    names = [name for name in names_in(node) if name.assumed(Trait.SUMS_TO_ONE)]
    wording = {True: "each row of {} sums to one", False: "{} sums to one"}
    reasons = [Prose(wording[name.is_matrix], name) for name in names]
    return Prose.listing(reasons) or Prose("a softmax sums to one")


@rule((Times, Total, Sum), _summing, "y in R^n; sum(y) = 1; z in R^n; sum(y) z")
def use_unit_sum(node: Node) -> Node | None:
    vector = summed(node)
    if vector is not None and _sums_to_one(vector):
        return ONE
    match node:
        case Sum(Entry(base, (*outer, last)) as part, index) if last is index and _sums_to_one(
            base
        ):
            count = base.shape[0] if base.is_column else base.shape[1]
            whole = length(index) is count and index.first is Number(part.origins[-1])
            return ONE if whole and all(index not in n.free for n in (base, *outer)) else None
        case Times():
            for at, (left, right) in enumerate(zip(node.args, node.args[1:], strict=False)):
                rows = left if is_ones(right) else transpose(right) if is_ones(left) else None
                if rows is not None and rows.is_matrix and _sums_to_one(rows):
                    filled = ones((left.shape[0], right.shape[1]))
                    if left.shape[1] is right.shape[0] is rows.shape[1]:
                        return Times(*node.args[:at], filled, *node.args[at + 2 :])
    return None


def _positivity(node: Apply) -> Prose:
    inner = node.args[0].base if node.function == "sqrt" else node.args[0]
    return Prose("{} is positive", inner)


@rule(Apply, _positivity, "s > 0; abs(s)")
def use_positivity(node: Apply) -> Node | None:
    match node:
        case Apply("abs", (argument,)) if is_positive(argument):
            return argument
        case Apply("sign", (argument,)) if is_positive(argument):
            return ones(node.shape)
        case Apply("sqrt", (Power(base, Number(2)),)) if is_positive(base):
            return base
    return None
