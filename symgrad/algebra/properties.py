"""What the form of a formula and the user's assumptions show: sign, symmetry, definiteness."""

from symgrad.algebra.keys import same
from symgrad.algebra.measure import memoised
from symgrad.algebra.terms import factorise, is_ones, terms_of
from symgrad.algebra.tidying import negated, tidy, transposed
from symgrad.expr import (
    FUNCTIONS,
    ONE,
    Apply,
    Constant,
    Determinant,
    Diagonal,
    E,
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
    Series,
    Softmax,
    Sum,
    Table,
    Times,
    Total,
    Trait,
    Transpose,
    Use,
    replace,
    times,
    transpose,
    unfold,
)


def is_assumed(node: Node, trait: Trait) -> bool:
    return isinstance(node, Name) and node.assumed(trait)


def entries_are(node: Node, trait: Trait) -> bool:
    while isinstance(node, Part | Transpose):
        node = node.args[0]
    return is_assumed(node, trait)


@memoised
def is_symmetric(node: Node) -> bool:
    if node.shape[0] is not node.shape[1]:
        return False
    if isinstance(node, Use):
        return node.definition.label.assumed(Trait.SYMMETRIC) or is_symmetric(unfold(node))
    flips = {Transpose(name): name for name in node.free if name.assumed(Trait.SYMMETRIC)}
    if not flips:
        return same(Transpose(node), node)
    # Each symmetric name is written as S + Sᵀ, which is plainly its own transpose.
    plain = replace(node, {name: Plus(name, flip) for flip, name in flips.items()})
    return same(Transpose(plain), plain)


def _signed(node: Node, strictly: bool) -> bool:
    """Whether every entry is positive, or at least not negative."""
    if entries_are(node, Trait.POSITIVE if strictly else Trait.NONNEGATIVE) or is_ones(node):
        return True
    match node:
        case Number(value):
            return value > 0 or (value == 0 and not strictly)
        case Constant() | Softmax():
            return True
        case Norm() | Indicator():
            return not strictly
        case Times(args=(Transpose(left), right)) if left is right and node.is_scalar:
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
            if even and (not strictly or entries_are(base, Trait.NONZERO)):
                return True
            return base is E or _signed(base, strictly)
        case Plus():
            if _is_complement_of_probability(node):
                return True
            if (
                not strictly
                and node.args[0] is ONE
                and len(node.args) == 2
                and entries_are(negated(node.args[1]), Trait.BINARY)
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
    return is_assumed(p, Trait.PROBABILITY) or (isinstance(p, Apply) and p.function == "sigmoid")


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
        return is_assumed(node.body, Trait.FULL_ROW_RANK)
    square = node.shape[0] is node.shape[1]
    return is_assumed(node, Trait.FULL_COLUMN_RANK) or (square and _definite(node, strictly=True))


def is_invertible(node: Node) -> bool:
    inverted = isinstance(node, MatrixPower) and is_invertible(node.base)
    return inverted or has_full_column_rank(node) or has_full_column_rank(transpose(node))
