"""Housekeeping that needs no assumption: merge equal factors and like terms, keeping order."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

from symgrad.algebra.keys import Key, key, ratio, same
from symgrad.algebra.measure import ink, is_negative, memoised
from symgrad.algebra.parts import ENTRYWISE, column, entry, is_unit, row, take
from symgrad.algebra.terms import Factor, Term, factorise, from_chain, is_ones, product, terms_of
from symgrad.expr import (
    ONE,
    ZERO,
    Apply,
    Blocks,
    Cases,
    Column,
    Definition,
    Derivative,
    Determinant,
    Diagonal,
    Directional,
    E,
    Entry,
    Filled,
    Hadamard,
    Identity,
    Inner,
    MatrixPower,
    Name,
    Node,
    Number,
    Part,
    Plus,
    Power,
    Quotient,
    Row,
    Sum,
    Table,
    Times,
    Total,
    Trace,
    Transpose,
    hadamard,
    is_zero,
    length,
    matrix_power,
    ones,
    plus,
    power,
    spread,
    times,
    transpose,
    zeros,
)

# Rewriting never enters these: a name must keep its meaning, and a derivative its variable.
SEALED = (Name, Definition, Derivative, Directional, Filled, Identity)


def operands(node: Node) -> tuple[Node, ...]:
    """The operands that algebra may rewrite. They come first among the node's args."""
    if isinstance(node, SEALED):
        return ()
    return node.args[:1] if isinstance(node, Part) else node.args


def with_operands(node: Node, new: Sequence[Node]) -> Node:
    return node.with_args([*new, *node.args[len(new) :]])


@memoised
def tidy(node: Node) -> Node:
    inner = operands(node)
    if not inner:
        return node
    node = with_operands(node, [tidy(operand) for operand in inner])
    tidier = _TIDIERS.get(type(node))
    return tidier(node) if tidier else node


def total(node: Node) -> Node:
    """The sum of all entries, as 1ᵀv for a vector."""
    if node.is_matrix:
        return Total(node)
    return inner(ones(node.shape), node)


def inner(left: Node, right: Node) -> Node:
    """⟨left, right⟩, as a product where both are vectors."""
    if left.is_matrix:
        return Inner(left, right)
    return times(left, transpose(right)) if left.is_row else times(transpose(left), right)


def negated(node: Node) -> Node:
    """−node, term by term."""
    return spread(plus(*(factorise(t).scaled(-1).node for t in terms_of(node))), node.shape)


# Sums


def _collect(node: Node) -> Node:
    like: dict[Key, list[Node]] = {}
    for part in _flattened(node):
        if not is_zero(part):
            like.setdefault(key(part)[1], []).append(part)
    kept = [merged for group in like.values() if not is_zero(merged := _added(group))]
    if len(kept) == 2 and ink(kept[0]) <= 5:
        kept = _positive_first(kept)
    if not kept:
        return zeros(node.shape)
    result = Plus(*kept) if len(kept) > 1 else kept[0]
    return result if result.shape == node.shape else tidy(spread(result, node.shape))


def _flattened(node: Node) -> Iterable[Node]:
    for part in node.args:
        term = factorise(part)
        match term:
            case Term(1 | -1 as sign, ((Plus() as bracket, 1),)):
                yield from terms_of(bracket if sign == 1 else negated(bracket))
            case Term(1 | -1 as sign, ((Transpose(Plus() as bracket), 1),)):
                flipped = Plus(*map(transposed, bracket.args))
                yield from terms_of(flipped if sign == 1 else negated(flipped))
            case _:
                yield part


def _added(group: list[Node]) -> Node:
    """Like terms as one, in the spelling of the first of the shortest."""
    if len(group) == 1:
        return group[0]
    terms = [factorise(part) for part in group]
    model = min(terms, key=lambda term: ink(term._replace(number=1).node))._replace(number=1)
    scale = key(model.node)[0]
    number = Fraction(sum(key(part)[0] for part in group)) / scale if scale else 0
    return model._replace(number=number, decimal=any(term.decimal for term in terms)).node


def _positive_first(terms: Sequence[Node]) -> list[Node]:
    first = next((n for n, term in enumerate(terms) if not is_negative(term)), 0)
    return [terms[first], *terms[:first], *terms[first + 1 :]]


# Products


def _multiply(node: Node) -> Node:
    if isinstance(node, Times) and any(map(is_zero, node.args)):
        return zeros(node.shape)
    if isinstance(node, Hadamard | Quotient) and is_zero(node.args[0]):
        return zeros(node.shape)
    term = factorise(node)
    result = Term(term.number, (), node.shape, term.decimal)
    for base, exponent in term.factors:
        if is_zero(base) and exponent > 0:
            return zeros(node.shape)
        own = _linked(base.args) if isinstance(base, Times) else Term(1, ((base, 1),), base.shape)
        whole = exponent.denominator == 1 and own.number
        result *= own ** int(exponent) if whole else product([(base, exponent)])
    return merged(result).node


def merged(term: Term) -> Term:
    """Equal bases as one power, and each bracket opening with a plus."""
    number = term.number
    factors: list[Factor] = []
    places: dict[Key, int] = {}
    for base, exponent in _with_unit_vectors_picked(term.factors):
        if isinstance(base, Plus) and exponent.denominator == 1:
            sign, base = _upright(base)
            number *= sign ** (int(exponent) % 2)
        at = places.setdefault(key(base)[1], len(factors))
        scale = ratio(base, factors[at][0]) if at < len(factors) else None
        if scale == 1 or (scale and exponent.denominator == 1):
            number *= Fraction(scale) ** int(exponent) if scale != 1 else 1
            factors[at] = (factors[at][0], factors[at][1] + exponent)
        else:
            factors.append((base, exponent))
    term = Term(number, tuple(f for f in factors if f[1]), term.shape, term.decimal)
    for base, exponent in term.factors:
        if isinstance(base, Apply) and base.function == "sqrt" and exponent % 2 == 0:
            return merged(term.without(base) * factorise(base.args[0]) ** int(exponent // 2))
    return term


def _upright(bracket: Plus) -> tuple[int, Node]:
    if all(map(is_negative, bracket.args)):
        return -1, negated(bracket)
    return 1, Plus(*_positive_first(bracket.args))


def _with_unit_vectors_picked(factors: Sequence[Factor]) -> Sequence[Factor]:
    """v ⊙ eₖ = vₖeₖ."""
    picker = next((base for base, exponent in factors if exponent == 1 and is_unit(base)), None)
    if picker is None:
        return factors
    place = picker.indices[0], picker.origins[0]
    return [(b if b is picker else tidy(entry(b, *place)), e) for b, e in factors]


def _linked(chain: Sequence[Node]) -> Term:
    """A matrix product in which neighbours that combine have done so."""
    if all(map(is_ones, chain)) and len(chain) == 2 and chain[0].is_column:
        return Term(1, (), (chain[0].shape[0], chain[1].shape[1]))
    if chain[0].is_row and chain[-1].is_column and is_ones(chain[-1]) and not is_ones(chain[0]):
        chain = [transposed(link) for link in reversed(chain)]  # a total reads best as 𝟏ᵀv
    sign = 1
    links: list[Node] = []
    for link in chain:
        if isinstance(link, Plus):
            own_sign, link = _upright(link)
            sign *= own_sign
        links.append(link)
    for at in range(len(links) - 1):
        combined = _neighbours(links[at], links[at + 1])
        if combined is not None:
            return factorise(tidy(Times(*links[:at], combined, *links[at + 2 :]))).scaled(sign)
    return from_chain(links).scaled(sign)


def _as_power(link: Node) -> tuple[Node, Node]:
    if isinstance(link, Transpose) and isinstance(link.body, MatrixPower):
        return Transpose(link.body.base), link.body.exponent
    return (link.base, link.exponent) if isinstance(link, MatrixPower) else (link, ONE)


def _neighbours(left: Node, right: Node) -> Node | None:
    if left.shape[1] is ONE:
        return None
    if isinstance(left, Identity) or isinstance(right, Identity):
        return right if isinstance(left, Identity) else left
    if is_unit(right):
        return column(left, right.indices[0], right.origins[0])
    if isinstance(left, Transpose) and is_unit(left.body):
        return transpose(row(right, left.body.indices[0], left.body.origins[0]))
    if is_ones(left) and is_ones(right):
        return times(left.shape[1], ones((left.shape[0], right.shape[1])))
    left_diagonal, right_diagonal = (isinstance(m, Diagonal) and m.is_matrix for m in (left, right))
    if left_diagonal and right_diagonal:
        return Diagonal(hadamard(_as_column(left.body), _as_column(right.body)))
    if left_diagonal and right.is_column:
        return hadamard(_as_column(left.body), right)
    if right_diagonal and left.is_row:
        return Transpose(hadamard(transpose(left), _as_column(right.body)))
    (base, first), (other, second) = _as_power(left), _as_power(right)
    if left.is_matrix and same(base, other):
        return matrix_power(base, tidy(plus(first, second)))
    return None


def _as_column(vector: Node) -> Node:
    return transpose(vector) if vector.is_row else vector


def _power(node: Power) -> Node:
    if isinstance(node.exponent, Number) and node.base is not E:
        simple = power(node.base, node.exponent)
        return _multiply(simple) if isinstance(simple, Power) else simple
    return power(node.base, node.exponent)


# Transposes and other linear maps


@memoised
def transposed(node: Node) -> Node:
    """The transpose of a tidy formula, moved inside wherever that is no longer."""
    if node.is_scalar:
        return node
    match node:
        case Times() | Quotient() if (term := factorise(node)).chain != (node,):
            flipped = [transposed(link) for link in reversed(term.chain)]
            return (term.scalar * factorise(times(*flipped))).node
        case MatrixPower(base, exponent) if ink(transposed(base)) <= ink(base):
            return MatrixPower(base if same(transposed(base), base) else transposed(base), exponent)
        case Sum(body, index):
            return Sum(transposed(body), index)
        case Table() if len(node.bound) == 2:
            return Transpose(node)
    if isinstance(node, ENTRYWISE) and not node.is_column:
        if node.is_matrix and same(Transpose(node), node):
            return node
        inside = node.with_args(map(transposed, node.args))
        brackets = 2 * isinstance(node, Plus | Hadamard)
        return inside if ink(inside) + brackets < ink(Transpose(node)) else Transpose(node)
    return transpose(node)


def _linear(rest: Callable[[Node], Node]) -> Callable[[Any], Node]:
    """A tidier for a linear map: scalars move out, and `rest` maps what is left."""

    def tidier(node: Any) -> Node:
        if is_zero(node.body):
            return zeros(node.shape)
        term = factorise(node.body)
        core = times(*term.chain)
        if core is node.body:
            return rest(core)
        return merged(term.scalar * factorise(rest(core) if term.chain else ONE)).node

    return tidier


def _trace(body: Node) -> Node:
    if isinstance(body, Identity):
        return body.shape[0]
    if isinstance(body, Times):
        for at in range(1, len(body.args)):
            turned = Times(*body.args[at:], *body.args[:at])
            if turned.is_scalar or ink(tidy(turned)) < ink(body):
                return tidy(turned if turned.is_scalar else Trace(turned))
    return body if body.is_scalar else Trace(body)


def _total(body: Node) -> Node:
    if is_ones(body):
        return times(*body.shape)
    if isinstance(body, Hadamard) and len(body.args) == 2 and body.is_column:
        return tidy(inner(*body.args))
    return body if body.is_scalar else Total(body)


def _diagonal(body: Node) -> Node:
    if isinstance(body, Diagonal) and body.is_matrix:
        return _as_column(body.body)
    if is_unit(body):
        return Times(body, Transpose(body))
    if isinstance(body, Identity):
        return ones((body.shape[0], ONE))
    if is_ones(body) and not body.is_matrix:
        return Identity(_as_column(body).shape[0])
    if isinstance(body, Times) and body.is_matrix:
        for at in range(1, len(body.args)):
            if body.args[at].is_row:
                left, right = times(*body.args[:at]), times(*body.args[at:])
                return tidy(hadamard(left, transposed(right)))
    return body if body.is_scalar else Diagonal(body)


def _inner(node: Inner) -> Node:
    left, right = factorise(node.left), factorise(node.right)
    if not left.number or not right.number or any(map(is_zero, node.args)):
        return ZERO
    for one, other in ((left, node.right), (right, node.left)):
        for at, link in enumerate(one.chain):
            if at and link.is_row and any(map(is_unit, one.chain)):
                sides = [transposed(times(*part)) for part in (one.chain[:at], one.chain[at:])]
                return tidy(times(one.scalar.node, times(sides[0], other, sides[1])))
    core = Inner(times(*left.chain), times(*right.chain)) if left.chain else ONE
    return merged(left.scalar * right.scalar * factorise(core)).node


def _sum(node: Sum) -> Node:
    """Whatever does not depend on the index moves out."""
    body, index = node.args
    if index not in body.free:
        return tidy(times(length(index), body))
    inside, outside = factorise(body).partition(lambda base: index in base.free)
    chain = inside.chain
    running = [at for at, link in enumerate(chain) if index in link.free]
    start, stop = (running[0], running[-1] + 1) if running else (0, 0)
    if start == 0 and stop == len(chain):
        kept = Sum(inside.node, index)
        return node if kept is node else merged(outside * factorise(kept)).node
    kept = Sum((inside.scalar * from_chain(chain[start:stop])).node, index)
    return merged(outside * factorise(Times(*chain[:start], kept, *chain[stop:]))).node


def _part(node: Part) -> Node:
    """A part of a product is kept as typed, (WH)ᵢⱼ; simpler bases are looked into."""
    plain = (Transpose, Row, Column, Identity, Table, Blocks, Filled, Diagonal)
    if isinstance(node.base, plain) or isinstance(node, Entry) and node.base.is_scalar:
        taken = take(node, node.base)
        return node if taken is node else tidy(taken)
    return node


def _cases(node: Cases) -> Node:
    if all(same(value, node.otherwise) for value, _ in node.branches):
        return spread(node.otherwise, node.shape)
    return node


def _apply(node: Apply) -> Node:
    argument = node.args[0]
    if node.function == "log" and argument in (ONE, E):
        return ZERO if argument is ONE else ONE
    return ONE if node.function == "exp" and argument is ZERO else node


def _matrix_power(node: MatrixPower) -> Node:
    base, exponent = node.args
    whole = isinstance(exponent, Number) and exponent.value.denominator == 1
    if whole and isinstance(base, MatrixPower):
        return matrix_power(base.base, tidy(times(base.exponent, exponent)))
    if whole and isinstance(base, Transpose):
        return transposed(MatrixPower(base.body, exponent))
    return matrix_power(base, exponent)


_TIDIERS: dict[type, Callable[[Any], Node]] = {
    Plus: _collect,
    Times: _multiply,
    Hadamard: _multiply,
    Quotient: _multiply,
    Power: _power,
    MatrixPower: _matrix_power,
    Transpose: lambda node: transposed(node.body),
    Trace: _linear(_trace),
    Total: _linear(_total),
    Diagonal: _linear(_diagonal),
    Determinant: lambda node: node.body if node.body.is_scalar else node,
    Inner: _inner,
    Sum: _sum,
    Entry: _part,
    Row: _part,
    Column: _part,
    Cases: _cases,
    Apply: _apply,
}
