"""From indices back to matrices: Σᵢ cᵢxᵢ becomes Xᵀc."""

from collections.abc import Callable
from itertools import pairwise

from symgrad.algebra.expansion import expand, multiplied_out
from symgrad.algebra.identities import summed
from symgrad.algebra.measure import ink, memoised
from symgrad.algebra.parts import ENTRYWISE, apart_from, at_least_zero, counts_with, is_guard, unit
from symgrad.algebra.simplification import shorten
from symgrad.algebra.terms import Term, factorise, from_chain, is_ones, product, terms_of
from symgrad.algebra.tidying import inner, operands, tidy, total, transposed, with_operands
from symgrad.errors import LimitError
from symgrad.expr import (
    ONE,
    TWO,
    Apply,
    Binder,
    Cases,
    Column,
    Diagonal,
    Entry,
    Hadamard,
    Index,
    Indicator,
    Inner,
    LogSumExp,
    Node,
    Norm,
    Number,
    Part,
    Power,
    Quotient,
    Relation,
    Row,
    Softmax,
    Sum,
    Table,
    Times,
    Total,
    Transpose,
    Use,
    hadamard,
    is_zero,
    length,
    offset,
    ones,
    plus,
    power,
    spread,
    times,
    transpose,
    unfold,
    walk,
    zeros,
)


class _Stuck(Exception):
    """No matrix operation says the same, as with a shifted index."""


def stack(node: Node, index: Index) -> Node:
    """The column of a scalar's values over the index, or the matrix with a column's as rows."""
    try:
        direct = tidy(_stacked(node, index))
        if not _repeats(direct):
            return direct
        opened = expand(node, lambda part: index in part.free)
        return min(direct, shorten(_stacked(opened, index)), key=effort)
    except (_Stuck, LimitError):
        return Table(node, index)


def _repeats(node: Node) -> int:
    """How many products like v𝟏ᵀ, which only repeat a vector, the formula holds."""
    return sum(
        isinstance(inner, Times)
        and not inner.is_scalar
        and any(
            a.is_column and b.is_row and (is_ones(a) or is_ones(b)) for a, b in pairwise(inner.args)
        )
        for inner in walk(node)
    )


def effort(node: Node) -> int:
    """How hard a form is to read: repeated vectors and entrywise cases are short, but slow."""
    cases = sum(isinstance(inner, Cases) and not inner.is_scalar for inner in walk(node))
    return ink(node) + 8 * _repeats(node) + 20 * cases


def _stacked(node: Node, index: Index) -> Node:
    return spread(_loose(node, index), (length(index), node.shape[0]))


@memoised
def _loose(node: Node, index: Index) -> Node:
    """As `_stacked`, but a scalar that is the same in every entry may stay a scalar."""
    count = length(index)
    if node.shape[1] is not ONE:
        raise _Stuck
    if index not in node.free:
        if node.is_scalar or is_ones(node) or is_zero(node):
            return node if node.is_scalar else ONE if is_ones(node) else zeros((ONE, ONE))
        return times(ones((count, ONE)), transposed(node))
    if node is index or (isinstance(node, Power | Apply) and _is_feature(node, index)):
        return Table(node, index)
    match node:
        case Part():
            return _stacked_part(node, index)
        case Transpose(body) if isinstance(body, ENTRYWISE):
            return _loose(tidy(body.with_args(map(transposed, body.args))), index)
        case Use():
            return _loose(vectorise(unfold(node)), index)
        case Indicator(args=(Relation(left, "=", right),)) if index in (left, right):
            other = right if left is index else left
            room = offset(other, less=[index.first]), offset(index.last, less=[other])
            if not (isinstance(index.first, Number) and all(map(at_least_zero, room))):
                raise _Stuck
            return unit(count, other, int(index.first.value))
        case Times() | Hadamard() | Quotient():
            return _stacked_product(node, index)
        case Power(Norm(body, order), exponent) if order is TWO and exponent is TWO:
            return _row_sums(power(_stacked(body, index), TWO))
        case Norm(body, order) if order is TWO:
            return Apply("sqrt", _row_sums(power(_stacked(body, index), TWO)))
        case Norm(body, order) if order is ONE:
            return _row_sums(Apply("abs", _stacked(body, index)))
        case Total(body):
            return _row_sums(_stacked(body, index))
        case Inner(left, right) if left.is_column:
            return _loose(inner(left, right), index)
        case Softmax(body) | LogSumExp(body) if body.is_column:
            return node.with_args([_stacked(body, index)])
        case Table() if len(node.bound) == 1 and index not in node.bound[0].free:
            return Table(node.body, index, *node.bound)
        case Sum() if index not in node.index.free:
            node = apart_from(node, index)
            return Sum(_stacked(node.body, index), node.index)
    if isinstance(node, ENTRYWISE) and not is_guard(node):
        return node.with_args(_widened(arg, node, index) for arg in node.args)
    raise _Stuck


def _widened(arg: Node, whole: Node, index: Index) -> Node:
    stacked = _loose(arg, index)
    if stacked.is_scalar or arg.shape == whole.shape:
        return stacked
    if isinstance(arg, Indicator):
        return arg.with_args(
            r.with_args(_widened(s, whole, index) for s in r.args) for r in arg.args
        )
    return times(stacked, ones((ONE, whole.shape[0])))


def _is_feature(node: Node, index: Index) -> bool:
    """A function of the index itself, such as xᵏ, which is best tabulated whole."""
    picks = any(isinstance(p, Part) and index in p.free for p in walk(node))
    return node.is_scalar and not picks and counts_with(node, index)


def _row_sums(matrix: Node) -> Node:
    return times(matrix, ones((matrix.shape[1], ONE)))


def _stacked_part(part: Part, index: Index) -> Node:
    base = part.base
    if index in base.free:
        if isinstance(part, Entry) and base.is_column and index not in part.indices[0].free:
            return Column(_stacked(base, index), *part.indices, origins=part.origins)
        raise _Stuck
    running = []
    for own, origin, count in zip(part.indices, part.origins, part.counts, strict=True):
        running.append(index in own.free)
        starts_right = offset(own, index.first, less=[index]) is Number(origin)
        if running[-1] and not (starts_right and length(index) is count):
            raise _Stuck
    if running == [True]:
        return transposed(base) if part.axes == (1,) else base
    if all(running):
        return Diagonal(base)
    kept = running.index(False)
    return (Column if kept else Row)(base, part.indices[kept], origins=(part.origins[kept],))


def _stacked_product(node: Node, index: Index) -> Node:
    term = factorise(node)
    if term.factors == ((node, 1),):
        return _stacked_chain(node, index)
    running, fixed = term.partition(lambda base: index in base.free)
    weights = _stacked_powers(running.scalar, index)
    if node.is_scalar:
        return times(fixed.node, weights)
    arrays = product(f for f in running.factors if not f[0].is_scalar)
    scale = times(*fixed.chain)
    if not arrays.factors:
        return times(fixed.scalar.node, spread(weights, (length(index), ONE)), transposed(scale))
    left = weights if weights.is_scalar else Diagonal(weights)
    right = ONE if is_ones(scale) else Diagonal(scale)
    return times(fixed.scalar.node, left, _stacked_powers(arrays, index), right)


def _stacked_powers(term: Term, index: Index) -> Node:
    return product((_stacked(base, index), e) for base, e in term.factors).node


def _stacked_chain(chain: Node, index: Index) -> Node:
    first, *middle, last = chain.args
    if any(index in link.free for link in (middle if chain.is_scalar else [first, *middle])):
        raise _Stuck
    if index not in first.free:
        return times(_stacked(last, index), transposed(times(first, *middle)))
    rows = _stacked(transposed(first), index)
    if index not in last.free:
        return times(rows, *middle, last)
    others = _stacked(last, index)
    if middle:
        return Diagonal(times(rows, *middle, transposed(others)))
    return _row_sums(hadamard(rows, others))


def _summed(body: Node, index: Index) -> Node:
    """Σ body as a matrix product."""
    if index not in body.free:
        return times(length(index), body)
    if body.is_row:
        return transposed(tidy(_summed(transposed(body), index)))
    running, fixed = factorise(body).partition(lambda base: index in base.free)
    if not running.chain:
        return (fixed * factorise(_summed_scalars(running, index))).node
    weights = spread(_stacked_powers(running.scalar, index), (length(index), ONE))
    chain = running.chain
    if body.is_column:
        result = times(transposed(tidy(_stacked(times(*chain), index))), weights)
        return (fixed * factorise(result)).node
    if index not in chain[-1].free:
        inside = (running.scalar * from_chain(chain[:-1])).node
        return (fixed * factorise(times(_summed(inside, index), chain[-1]))).node
    if index not in chain[0].free:
        inside = (running.scalar * from_chain(chain[1:])).node
        return (fixed * factorise(times(chain[0], _summed(inside, index)))).node
    if isinstance(chain[0], Diagonal) and len(chain) == 1:
        inside = _summed(tidy(times(running.scalar.node, chain[0].body)), index)
        return (fixed * factorise(Diagonal(inside))).node
    for at, link in enumerate(chain):
        if link.is_row:
            left = _stacked(times(*chain[:at]), index)
            right = _stacked(transposed(times(*chain[at:])), index)
            return (fixed * factorise(times(transpose(left), Diagonal(weights), right))).node
    raise _Stuck


def _summed_scalars(term: Term, index: Index) -> Node:
    match term.factors:
        case ((Norm(body, order), 2),) if order is TWO and body.is_column:
            return Power(Norm(_stacked(body, index), TWO), TWO)
        case ((base, 1),) if (vector := summed(base)) is not None and vector.is_column:
            return Total(_stacked(vector, index))
        case ((base, 2),):
            return Power(Norm(_stacked(base, index), TWO), TWO)
        case ((Times(args=(first, *rest)), 1),) if index in first.free and index in rest[-1].free:
            sides = (transposed(first), times(*rest))
            return Inner(*(_stacked(side, index) for side in sides))
        case (_,):
            return total(_stacked(term.node, index))
    # Factors with the same other indices go on one side, so that those can be stacked in turn.
    others = {b: {n for n in b.free if isinstance(n, Index)} for b, _ in term.factors}
    lead = max(others, key=lambda base: (len(others[base]), isinstance(base, Part)))
    alike = len({frozenset(indices) for indices in others.values()}) == 1
    left, right = term.partition(lambda b: b is lead if alike else others[b] == others[lead])
    return inner(_stacked(left.node, index), _stacked(right.node, index))


def _without_sum(series: Sum) -> Node:
    """The matrix form of a sum whose body has none left, with brackets opened if that helps."""
    body, index = series.args

    def attempt(part: Node) -> Node:
        part = tidy(spread(part, body.shape))
        try:
            return _summed(part, index)
        except _Stuck:
            return Sum(part, index)

    def clumsy(form: Node) -> bool:
        return any(is_ones(n) or (isinstance(n, Sum) and n.index is index) for n in walk(form))

    direct = tidy(attempt(body))
    if not clumsy(direct):
        return direct
    termwise = plus(*map(attempt, terms_of(body)))
    parts = [
        p for t in terms_of(body) for p in multiplied_out(t, lambda b: index in b.free, 8) or [t]
    ]
    forms = [shorten(form) for form in (direct, termwise, plus(*map(attempt, parts)))]
    free = [f for f in forms if not any(isinstance(n, Sum) and n.index is index for n in walk(f))]
    return min(free, key=effort, default=series)


def vectorise(node: Node, keep: Callable[[Sum], bool] = lambda _: False) -> Node:
    """Matrix form as far as it goes, but for the sums to `keep`."""
    done: dict[Node, Node] = {}

    def visit(node: Node) -> Node:
        if node not in done:
            kept = isinstance(node, Sum) and keep(node)
            new = with_operands(node, [visit(operand) for operand in operands(node)])
            if isinstance(new, Binder) and new is not node:
                new = new.with_args([shorten(new.body), *new.args[1:]])
            if isinstance(new, Sum) and not kept:
                new = _without_sum(new)
            elif isinstance(new, Table):
                new = _without_table(new)
            done[node] = new
        return done[node]

    return tidy(visit(tidy(node)))


def _without_table(table: Table) -> Node:
    result = table.body
    try:
        for index in reversed(table.bound):
            result = tidy(_stacked(result, index))
    except _Stuck:
        return table
    return result
