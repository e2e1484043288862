"""The layout of vectors and matrices, their parts, and what runs over an index."""

from symgrad.expr import (
    MINUS_ONE,
    ONE,
    TWO,
    Blocks,
    Column,
    Derivative,
    Determinant,
    Diagonal,
    Entry,
    Identity,
    Index,
    Inner,
    LogSumExp,
    MatrixPower,
    Name,
    Node,
    Norm,
    Number,
    Ones,
    Part,
    Product,
    Row,
    Series,
    Softmax,
    Space,
    Sum,
    Table,
    Total,
    Trace,
    Transpose,
    Use,
    WeightedNorm,
    Zeros,
)
from symgrad.notation.printing.arithmetic import dimensions, exponent_text, raised
from symgrad.notation.printing.layout import Layout, Level, Printed, prints
from symgrad.notation.printing.spelling import GREEK, Spelling, spell

_RUN_TOGETHER = frozenset("ijklmnpqrst0123456789")  # other pairs, as in x_ab, look like a label
_CALLED = {
    Trace: "tr",
    Determinant: "det",
    Diagonal: "diag",
    Total: "sum",
    Softmax: "softmax",
    LogSumExp: "logsumexp",
}


@prints(*_CALLED)
def _called(layout: Layout, node: Node) -> Printed:
    head = layout.marks.function(_CALLED[type(node)])
    body = node.args[0]
    if isinstance(body, Ones) or (isinstance(body, Identity) and not layout.is_taken("I")):
        return Printed(f"{head}({_sized(layout, body).text})")  # nothing else shows the size
    return layout.call(head, *node.args)


def _sized(layout: Layout, node: Node) -> Printed:
    square = isinstance(node, Identity)
    letter = layout.marks.name(Spelling("I"), True) if square else layout.marks.sign("𝟏")
    sizes = node.shape[:1] if square or node.is_column else node.shape
    return Printed(layout.marks.scripted(letter, dimensions(layout, *sizes)), Level.INDEXED)


@prints(Identity)
def _identity(layout: Layout, node: Identity) -> Printed:
    if layout.is_taken("I"):
        return layout.show(Diagonal(Ones(node.shape[0], ONE)))
    return layout.spelt(Spelling("I"), True)


@prints(Ones)
def _ones(layout: Layout, node: Ones) -> Printed:
    if node.is_row:
        return layout.show(Transpose(Ones(node.shape[1], ONE)))
    return _sized(layout, node) if node.is_matrix else Printed(layout.marks.sign("𝟏"))


@prints(Zeros)
def _zeros(layout: Layout, node: Zeros) -> Printed:
    return Printed(layout.marks.sign("𝟎" if layout.marks.style.bold else "0"))


@prints(Transpose)
def _transpose(layout: Layout, node: Transpose) -> Printed:
    marks, body = layout.marks, node.body
    if isinstance(body, MatrixPower) and body.exponent is MINUS_ONE:
        return raised(layout, body.base, marks.sign("−") + marks.transpose)
    if isinstance(body, Row) and not _letter(layout, body):
        return _slice(layout, body)
    if isinstance(body, Derivative) and layout.show(body).level is Level.POWER:  # ∇f(x)ᵀ
        return Printed(marks.scripted(layout.text(body), above=marks.transpose), Level.POWER)
    if not marks.stacks and isinstance(body, Row) and _name_of(body.base).look.raised:
        return Printed(layout.text(body) + marks.transpose, Level.POWER)
    return raised(layout, body, marks.transpose)


@prints(MatrixPower)
def _matrix_power(layout: Layout, node: MatrixPower) -> Printed:
    return raised(layout, node.base, exponent_text(layout, node.exponent))


@prints(Norm, WeightedNorm)
def _norm(layout: Layout, node: Norm | WeightedNorm) -> Printed:
    body, kind = node.args
    text = layout.marks.fenced("‖", layout.inner.text(body), "‖")
    if kind is TWO and body.is_matrix:
        return Printed(layout.marks.labelled(text, "F"), Level.INDEXED)
    if kind is TWO and not node.marked:
        return Printed(text)
    return Printed(layout.marks.labelled(text, layout.small.text(kind)), Level.INDEXED)


@prints(Inner)
def _inner(layout: Layout, node: Inner) -> Printed:
    return Printed(layout.marks.fenced("⟨", layout.listed(node.args), "⟩"))


@prints(Blocks)
def _blocks(layout: Layout, node: Blocks) -> Printed:
    marks = layout.marks
    rows = [[_cell(layout, cell) for cell in row] for row in node.rows]
    if layout.stacked and (whole := marks.matrix(rows)):
        return Printed(whole)
    if layout.stacked and len(rows) > 1:  # too wide: as a row of columns, it can be broken
        columns = [marks.matrix([[cell] for cell in column]) for column in zip(*rows, strict=True)]
        if None not in columns:
            return Printed(marks.fenced("[", ", ".join(filter(None, columns)), "]"))
    return Printed(marks.fenced("[", "; ".join(map(", ".join, rows)), "]"))


def _cell(layout: Layout, cell: Node) -> str:
    """Fractions of numbers get a slash, because with bars the rows would touch."""
    return (layout.small if isinstance(cell, Number) else layout.inner).held(cell, Level.SUM)


@prints(Space)
def _space(layout: Layout, node: Space) -> Printed:
    if node.kind == "perp":
        return raised(layout, node.args[0], layout.marks.sign("⊥"))
    if node.kind == "span" and all(isinstance(vector, Zeros) for vector in node.args):
        return Printed(layout.marks.fenced("{", "0", "}"))
    return layout.call(layout.marks.function(node.kind), *node.args)


def _name_of(node: Node) -> Name:
    """The name that a node is printed as, or else a name with no text."""
    if isinstance(node, Use) and not node.arguments:
        return node.definition.label
    return node if isinstance(node, Name) else Name("")


def subscripts(layout: Layout, *indices: Node) -> str:
    """ij, or i,j + 1."""
    texts = [layout.small.text(index) for index in indices]
    return ("" if _RUN_TOGETHER.issuperset(texts) else ",").join(texts)


def _letter(layout: Layout, part: Part) -> Spelling | None:
    """The letter that this part of a matrix goes by, if it has one of its own."""
    if isinstance(part.base, Identity) and not isinstance(part, Entry):
        return None if layout.is_taken("e") else Spelling("e")
    name = _name_of(part.base)
    look = name.look
    if chosen := {Entry: look.entry, Row: look.row, Column: look.column}[type(part)]:
        return spell(chosen)
    spelling = spell(name.text)
    small = spelling.stem.lower()
    if (
        not isinstance(part, Row)
        or spelling != Spelling(spelling.stem, spelling.accent)
        or spelling.is_word
    ):
        return None
    free = look.raised or small == look.entry or not layout.is_taken(small)
    exists = small != spelling.stem and small != "e" and (len(small) == 1 or small in GREEK)
    return Spelling(small, spelling.accent) if free and exists else None


def _indexed(layout: Layout, base: Printed, below: str, sample: str = "") -> Printed:
    """With indices below, and the number of a sample above, as in x⁽ⁱ⁾."""
    needed = Level.ATOM if below else Level.INDEXED
    text = layout.marks.scripted(layout.hold(base, needed), below, sample and f"({sample})")
    return Printed(text, Level.POWER if sample else Level.INDEXED)


def _base(layout: Layout, part: Part) -> Printed:
    return layout.inner.show(part.base)._replace(closed=None)


def _slice(layout: Layout, part: Part) -> Printed:
    index = subscripts(layout, *part.indices)
    return _indexed(
        layout, _base(layout, part), f"{index},:" if isinstance(part, Row) else f":,{index}"
    )


@prints(Row, Column)
def _row_or_column(layout: Layout, part: Row | Column) -> Printed:
    if letter := _letter(layout, part):
        base, index = layout.spelt(letter, True), subscripts(layout, *part.indices)
        if _name_of(part.base).look.raised:
            return _indexed(layout, base, "", index)
        return _indexed(layout, base, index)
    text = _slice(layout, part)
    if isinstance(part, Column):
        return text
    return Printed(layout.marks.scripted(text.text, above=layout.marks.transpose), Level.POWER)


@prints(Entry)
def _entry(layout: Layout, entry: Entry) -> Printed:
    base, indices = entry.base, entry.indices
    if isinstance(base, Row) and _name_of(base.base).look.raised:
        base, indices = base.base, (*base.indices, *indices)
    name = _name_of(base)
    texts = [subscripts(layout, index) for index in indices]
    if name.look.raised and base.is_matrix and (row := _letter(layout, Row(base, indices[0]))):
        return _indexed(layout, layout.spelt(row), texts[1], texts[0])
    if name.text:
        own = spell(name.look.entry) if name.look.entry else spell(name.text, name.look.latex)
        letter = layout.spelt(own)
        if name.look.raised and not base.is_matrix:
            return _indexed(layout, letter, "", texts[0])
        return _indexed(layout, letter, subscripts(layout, *indices))
    return _indexed(layout, _base(layout, entry), subscripts(layout, *indices))


def _ranges(layout: Layout, head: str, indices: list[Index]) -> str:
    small = layout.small
    below = ",".join(f"{small.text(index)}={small.text(index.first)}" for index in indices)
    return layout.marks.scripted(head, below, ",".join(small.text(i.last) for i in indices))


@prints(Sum, Product)
def _series(layout: Layout, node: Series) -> Printed:
    inside, body, indices = layout.binding(node.body, node.index)
    head = _ranges(layout, layout.marks.sign("∑" if isinstance(node, Sum) else "∏"), indices)
    return Printed(f"{head} {inside.held(body, Level.ENTRYWISE)}", Level.OPEN)


@prints(Table)
def _table(layout: Layout, node: Table) -> Printed:
    """[aᵢ] with the range of i: its entries, or its rows, stand one below the other."""
    inside, body, indices = layout.binding(node.body, *node.bound)
    text = inside.inner.text(body if body.is_scalar else Transpose(body))
    return Printed(_ranges(layout, layout.marks.fenced("[", text, "]"), indices), Level.POWER)
