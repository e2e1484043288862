"""From matrices to indices: entries, rows and columns of whole formulas."""

from symgrad.algebra.terms import factorise, is_ones, terms_of
from symgrad.expr import (
    INDEX_LETTERS,
    ONE,
    ZERO,
    Apply,
    Binder,
    Blocks,
    Cases,
    Column,
    Diagonal,
    Entry,
    Hadamard,
    Identity,
    Index,
    Indicator,
    Name,
    Node,
    Number,
    Part,
    Plus,
    Power,
    Quotient,
    Relation,
    Row,
    Softmax,
    Sum,
    Table,
    Times,
    Trait,
    Transpose,
    Zeros,
    fresh_text,
    letters_in,
    linear_form,
    offset,
    ones,
    rebuild,
    substitute,
    times,
    transpose,
    walk,
    zeros,
)

ENTRYWISE = (Plus, Hadamard, Quotient, Power, Apply, Indicator, Relation, Cases)


def unit(count: Node, index: Node, origin: int = 1) -> Node:
    """The unit vector eᵢ."""
    return ONE if count is ONE else Column(Identity(count), index, origins=(origin,))


def is_unit(node: Node) -> bool:
    return isinstance(node, Column) and isinstance(node.base, Identity)


def delta(left: Node, right: Node) -> Node:
    gap = offset(left, less=[right])
    if isinstance(gap, Number):
        return ONE if gap is ZERO else ZERO
    return Indicator(Relation(left, "=", right))


def entry(vector: Node, index: Node, origin: int = 1) -> Node:
    """Entry `index` of a column or row, with the index moved as far in as it goes."""
    if vector.is_scalar:
        return vector
    if is_ones(vector):
        return ONE
    match vector:
        case Zeros():
            return ZERO
        case Transpose(body):
            return entry(body, index, origin)
        case Column(Identity(), (own,)) | Row(Identity(), (own,)):
            return delta(own, _moved(index, origin, vector.origins[0]))
        case Row(base, (i,)):
            return Entry(base, i, index, origins=(*vector.origins, origin))
        case Column(base, (j,)):
            return Entry(base, index, j, origins=(origin, *vector.origins))
        case Diagonal(body):
            return entry(row(body, index, origin), index, origin)
        case Table():
            return _table_part(vector, index, origin)
        case Blocks() if isinstance(index, Number) and all(c.is_scalar for c in vector.args):
            if 0 <= index.value - origin < len(vector.args):
                return vector.args[int(index.value) - origin]
        case Sum():
            vector = apart_from(vector, index)
            return Sum(entry(vector.body, index, origin), vector.index)
        case Times() if vector.is_row:
            flipped = [transpose(factor) for factor in reversed(vector.args)]
            return entry(Times(*flipped), index, origin)
        case Times():
            term = factorise(vector)
            first, *rest = term.chain
            picked = transpose(row(first, index, origin)) if rest else entry(first, index, origin)
            return times(term.scalar.node, times(picked, *rest))
    if isinstance(vector, ENTRYWISE):
        return rebuild(vector, [entry(arg, index, origin) for arg in vector.args])
    return Entry(vector, index, origins=(origin,))


def row(matrix: Node, index: Node, origin: int = 1) -> Node:
    """Row `index` of a matrix, as a column."""
    if matrix.is_scalar:
        return matrix
    if matrix.is_column:
        return entry(matrix, index, origin)
    shape = (matrix.shape[1], ONE)
    if is_ones(matrix):
        return ones(shape)
    match matrix:
        case Zeros():
            return zeros(shape)
        case Identity():
            return unit(shape[0], index, origin)
        case Transpose(body):
            return column(body, index, origin)
        case Diagonal(body):
            return times(entry(body, index, origin), unit(shape[0], index, origin))
        case Table():
            return _table_part(matrix, index, origin)
        case Softmax(body):
            return Softmax(row(body, index, origin))
        case Sum():
            matrix = apart_from(matrix, index)
            return Sum(row(matrix.body, index, origin), matrix.index)
        case Times():
            term = factorise(matrix)
            first, *rest = term.chain
            flipped = [transpose(factor) for factor in reversed(rest)]
            return times(term.scalar.node, *flipped, row(first, index, origin))
    if isinstance(matrix, ENTRYWISE):
        return rebuild(matrix, [row(arg, index, origin) for arg in matrix.args])
    return Row(matrix, index, origins=(origin,))


def column(matrix: Node, index: Node, origin: int = 1) -> Node:
    """Column `index` of a matrix."""
    if matrix.is_scalar:
        return matrix
    match matrix:
        case _ if matrix.is_row:
            return entry(matrix, index, origin)
        case Transpose(body):
            return row(body, index, origin)
        case Identity() | Diagonal():
            return row(matrix, index, origin)
        case Table() if len(matrix.bound) == 2:
            return row(Table(matrix.body, *reversed(matrix.bound)), index, origin)
        case Sum():
            matrix = apart_from(matrix, index)
            return Sum(column(matrix.body, index, origin), matrix.index)
        case Times():
            term = factorise(matrix)
            *rest, last = term.chain
            return times(term.scalar.node, *rest, column(last, index, origin))
    if isinstance(matrix, ENTRYWISE):
        return rebuild(matrix, [column(arg, index, origin) for arg in matrix.args])
    if is_ones(matrix) or isinstance(matrix, Zeros):
        return row(transpose(matrix), index, origin)
    return Column(matrix, index, origins=(origin,))


def take(part: Part, base: Node) -> Node:
    """The same part of another formula."""
    places = list(zip(part.indices, part.origins, strict=True))
    if isinstance(part, Entry):
        return entry(row(base, *places[0]) if len(places) == 2 else base, *places[-1])
    return (row if isinstance(part, Row) else column)(base, *places[0])


def _moved(index: Node, origin: int, new_origin: Node | int) -> Node:
    new_origin = Number(new_origin) if isinstance(new_origin, int) else new_origin
    return offset(index, new_origin, less=[Number(origin)])


def _table_part(table: Table, index: Node, origin: int) -> Node:
    first, *others = table.bound
    rest = Table(table.body, *others) if others else table.body
    return substitute(rest, {first: _moved(index, origin, first.first)})


def apart_from(series: Sum, *others: Node) -> Sum:
    """The same sum, with an index that the other formulas do not use."""
    index = series.index
    if all(name.text != index.text for other in others for name in other.free):
        return series
    text = fresh_text(INDEX_LETTERS, letters_in(series, *others))
    renamed = Index(text, index.first, index.last)
    return series.with_args([substitute(series.body, {index: renamed}), renamed])


def at_least_zero(amount: Node) -> bool:
    """Whether a whole-number formula is never negative, given the ranges of indices and sizes."""
    form = linear_form(amount)
    # An index whose bounds mention another index has to go first.
    for part in sorted(form, key=lambda part: -len(part.free)):
        if isinstance(part, Index):
            worst = part.first if form[part] > 0 else part.last
            return at_least_zero(offset(substitute(amount, {part: worst})))
    sizes = [part for part in form if part is not ONE]
    known = all(isinstance(s, Name) and s.assumed(Trait.SIZE) and form[s] > 0 for s in sizes)
    return known and sum(form.values()) >= 0


def sift(body: Node, index: Index) -> Node | None:
    """Σᵢ δᵢₖ cᵢ = cₖ, guarded where k can fall outside the range of i."""
    term = factorise(body)
    for base, exponent in term.factors:
        match base:
            case Indicator(args=(Relation(left, "=", right),)) if exponent > 0 and base.is_scalar:
                gap = offset(left, less=[right])
                slope = linear_form(gap).get(index, 0)
                if abs(slope) != 1 or not all(map(_is_whole, terms_of(gap))):
                    continue
                value = offset(index, less=[gap]) if slope == 1 else offset(index, gap)
                kept = substitute(term.without(base).node, {index: value})
                return _guarded(kept, value, index)
    return None


def _is_whole(term: Node) -> bool:
    return all(
        number.denominator == 1
        and (part is ONE or (isinstance(part, Name) and part.assumed(Trait.WHOLE)))
        for part, number in linear_form(term).items()
    )


def _guarded(kept: Node, value: Node, index: Index) -> Node:
    shift = Number(linear_form(value).get(ONE, 0))
    bare = offset(value, less=[shift])
    tests = [
        Relation(bare, sign, offset(bound, less=[shift]))
        for sign, bound, room in (
            (">=", index.first, offset(value, less=[index.first])),
            ("<=", index.last, offset(index.last, less=[value])),
        )
        if not at_least_zero(room)
    ]
    if isinstance(value, Number) and isinstance(index.last, Name):
        tests = [test for test in tests if test.sign == ">="]  # whoever names x₂ has that many
    return Cases(kept, Indicator(*tests), zeros(kept.shape)) if tests else kept


def counts_with(node: Node, index: Index) -> bool:
    """Whether the index is used as a number, and not only to pick parts."""
    if node is index:
        return True
    if index not in node.free or isinstance(node, Name):
        return False
    inside = node.args[:1] if isinstance(node, Part | Binder) else node.args
    return any(counts_with(arg, index) for arg in inside)


def is_guard(node: Node) -> bool:
    """Whether these are cases on an index, which may shield an entry that does not exist."""
    conditions = [condition for _, condition in node.branches] if isinstance(node, Cases) else []
    return any(counts_with(c, i) for c in conditions for i in c.free if isinstance(i, Index))


def origin_of(count: Node, *formulas: Node) -> int:
    """Where the user starts to count along an axis of this length."""
    parts = (node for node in walk(*formulas) if isinstance(node, Part))
    places = (place for part in parts for place in zip(part.counts, part.origins, strict=True))
    return next((origin for own, origin in places if own is count), 1)
