"""Names and their scripts. xᵢ may be an entry of x, a row of X, or a name of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from symgrad.errors import ShapeError
from symgrad.expr import (
    INDEX_LETTERS,
    ONE,
    Column,
    Entry,
    Identity,
    Indicator,
    Node,
    Relation,
    Row,
    Transpose,
    describe,
    linear_form,
)
from symgrad.notation.declarations import capital
from symgrad.notation.inference.axes import Axes, Axis, constant, unit
from symgrad.notation.inference.indices import Count, IndexDraft, never
from symgrad.notation.inference.kinds import (
    ANY,
    COLUMN,
    MATRIX,
    ROW,
    SAME,
    SCALAR,
    VECTOR,
    Rank,
    table,
)
from symgrad.notation.inference.matrices import filled
from symgrad.notation.inference.sketch import Draft, Sketch, rule
from symgrad.notation.inference.symbols import Symbol, is_present, named, symbol
from symgrad.notation.syntax import Syntax

_PICKED = table((SCALAR, VECTOR), (VECTOR, MATRIX))
_PICKED_OR_CAPITAL = table((SCALAR, VECTOR), (COLUMN, ANY))
_FROM_CAPITAL = table((SCALAR, ANY), (COLUMN, MATRIX))


@rule("name")
def _name(sketch: Sketch, syntax: Syntax) -> Draft:
    if syntax.text == "I" and not _is_taken(sketch, "I"):
        return filled(sketch, "identity")
    if syntax.font == "\\mathbb" or syntax.text.lower() in ("const", "constant"):
        raise syntax.refusal("I cannot give this a value.")
    return named(sketch, syntax.text, syntax)


def _is_taken(sketch: Sketch, text: str) -> bool:
    return text in sketch.locals or text in sketch.scope or text in sketch.survey.sizes


@rule("sub", "raised")
def _scripted(sketch: Sketch, syntax: Syntax) -> Draft:
    base, *scripts = syntax.args
    if not syntax.spelling:
        if base.op in ("ones", "zeros"):
            return filled(sketch, base.op, scripts)
        return picked(sketch, sketch.draft(base), _digits(scripts), lambda _: True)
    text = sketch.scope.alias(syntax.spelling)
    bound = any(_is_bound(sketch, n) for script in syntax.scripts for n in script.letters)
    if not bound and (text in sketch.locals or text in sketch.scope or sketch.scope.words):
        return named(sketch, text, syntax)
    if text in sketch.survey.sizes or text in sketch.scope.sizes:
        return named(sketch, text, syntax)
    return _built_in(sketch, syntax) or _part_of_name(sketch, syntax) or named(sketch, text, syntax)


def _is_bound(sketch: Sketch, letter: str) -> bool:
    return isinstance(sketch.locals.get(letter), IndexDraft)


def _is_free(sketch: Sketch) -> Callable[[str], bool]:
    return lambda letter: letter not in sketch.survey.sizes and letter not in sketch.scope.sizes


def _digits(scripts: Sequence[Syntax]) -> list[Syntax]:
    """The 12 of A₁₂ is two indices."""
    if len(scripts) == 1 and scripts[0].op == "number" and len(scripts[0].text) == 2:
        return [scripts[0].over("number", text=digit) for digit in scripts[0].text]
    return list(scripts)


def _built_in(sketch: Sketch, syntax: Syntax) -> Draft | None:
    """Iₙ, the unit vector eₖ, and Kronecker's δᵢⱼ."""
    base, *scripts = syntax.args
    if syntax.op != "sub" or base.op != "name":
        return None
    if base.text == "I" and not _is_taken(sketch, "I"):
        return filled(sketch, "identity", scripts)
    indices = all(_could_index(sketch, script, known=True) for script in scripts)
    if base.text == "delta" and len(scripts) == 2 and indices:
        if sketch.scope.declaration("Delta").kinds == MATRIX or "Delta" in sketch.scope.defined:
            return None
        i, j = (Count(sketch, script, _is_free(sketch)) for script in scripts)

        def measure() -> None:
            if (
                (mine := i.shifted)
                and (theirs := j.shifted)
                and not (mine[0].last and theirs[0].last)
            ):
                sketch.afterwards.append(lambda: _align(mine[0], theirs[0]))

        return sketch.new(SCALAR, lambda: Indicator(Relation(i.node, "=", j.node)), measure)
    if base.text == "e" and len(scripts) == 1 and indices and not _is_taken(sketch, "e"):
        return _unit_vector(sketch, syntax)
    return None


def _align(*indices: IndexDraft) -> None:
    """An index that picks from nothing runs like the one that it is compared with."""
    for index, other in (indices, indices[::-1]):
        if not (index.last or index.shifts):
            index.runs_along(other.along, 0)


def _unit_vector(sketch: Sketch, syntax: Syntax) -> Draft:
    """Where only a scalar fits, eᵢ is an entry of a vector e after all."""
    count = Count(sketch, syntax.args[1], _is_free(sketch))
    errors = symbol(sketch, "e")

    def measure() -> Axes:
        axis = errors.axes[0] if result.kind == SCALAR else sketch.axis()
        count.runs_along(axis)
        axes[:] = [axis]
        return (axis, unit()) if result.kind == COLUMN else (unit(), unit())

    def build() -> Node:
        if result.kind == SCALAR:
            return _part(Entry, errors.node, [count], axes)
        return _part(Column, Identity(result.shape[0]), [count], axes)

    axes: list[Axis] = []
    result = sketch.new(SCALAR | COLUMN, build, measure)
    sketch.require(table((SCALAR, COLUMN), (COLUMN, ANY)), result, errors)
    sketch.wish(Rank.COEFFICIENT, COLUMN, result)
    return result


def _could_index(sketch: Sketch, script: Syntax, known: bool, is_pair: bool = False) -> bool:
    """Whether a script is made of indices. Free ones count only if the name's base is `known`."""
    scope, survey = sketch.scope, sketch.survey

    def is_index(letter: str) -> bool:
        if _is_bound(sketch, letter):
            return True
        if letter in survey.sizes or letter in scope.sizes:
            return known or any(_is_bound(sketch, other) for other in script.letters)
        if letter in scope.ranges or (scope.is_document and letter in "ijk"):
            return True
        usual = letter in survey.indices or letter in ("i", "j", "k", "l", "m", "n", "ell")
        usual |= scope.is_document and (letter in INDEX_LETTERS or is_pair)
        return known and usual and letter not in scope

    return all(map(is_index, script.letters))


def _part_of_name(sketch: Sketch, syntax: Syntax) -> Draft | None:
    """Split the scripts into a label and indices, as in W⁽¹⁾ᵢⱼ."""
    text, indices, raised = syntax.stem.text, [], False
    layers = [part for part in syntax.walk() if part.op in ("sub", "raised")]
    layers = [part for part in layers if part.stem is syntax.stem][::-1]
    for layer in layers:
        known = _is_known(sketch, text)
        scripts = list(layer.args[1:])
        if len(scripts) == 3 or (scripts[1:] and f"{text}_{scripts[0].text}" in sketch.scope):
            text, known = f"{text}_{scripts.pop(0).text}", True
        is_pair = text[0].isupper() and len({s.text for s in scripts} - sketch.survey.whole) == 2
        is_pair &= all(s.text.islower() or s.op == "all" for s in scripts) and len(scripts) == 2
        numeric = not any(script.letters or script.op == "all" for script in scripts)
        if numeric and layer is layers[-1] and not indices:
            return _numbered(sketch, syntax, text) if known else None
        if numeric and (not indices or f"{text}{layer.text}" in sketch.scope or not known):
            text += layer.text
        elif all(_could_index(sketch, s, known or bool(indices), is_pair) for s in scripts):
            indices, raised = [*indices, *scripts], raised or layer.op == "raised"
        else:
            text += layer.text
    if not indices:
        return None
    if len(indices) > 2:
        raise syntax.refusal("An array with three indices is out of my reach.")
    if len(indices) == 2:
        return _of_matrix(sketch, syntax, text, indices, raised)
    member = Member(sketch, syntax, text, indices[0], raised)
    if text in sketch.scope.defined and sketch.scope.is_indexed(text):
        return member
    if any(_is_bound(sketch, n) for n in indices[0].letters) or not is_present(sketch, text):
        return member
    return _member_or_name(sketch, syntax, member)


def _is_known(sketch: Sketch, text: str) -> bool:
    """Whether there is a vector or matrix that the name with an index could be part of."""
    if text in sketch.survey.indexed or text in sketch.scope.aliases_of_parts:
        return True
    return any(
        is_present(sketch, name) and not sketch.scope.is_scalar(name)
        for name in {text, capital(text)} - sketch.survey.sizes - {sketch.scope.cost}
    )


def _matrix(sketch: Sketch, text: str, place: Syntax) -> Draft:
    text = sketch.scope.aliases_of_parts.get(text, capital(text))
    defined = sketch.scope.defined.get(text)
    unrelated = defined and (defined.parameters or sketch.memory.get(("meaning", text), 1) is None)
    if unrelated or text in sketch.survey.sizes or text == "I":
        return sketch.fixed(ONE)
    return named(sketch, text, place.over("name"))


def _of_matrix(
    sketch: Sketch, syntax: Syntax, text: str, indices: list[Syntax], raised: bool
) -> Draft:
    scope = sketch.scope
    own = text[0].isupper() or scope.declaration(text).kinds == MATRIX
    own = own or text in sketch.survey.directions
    own = own or (text in scope.defined and capital(text) not in scope)
    base = named(sketch, text, syntax) if own else _matrix(sketch, text, syntax)

    def set_look() -> None:
        if isinstance(base, Symbol) and not own:
            letter = {"column" if indices[0].op == "all" else "entry": text}
            base.look = base.look._replace(raised=raised or base.look.raised, **letter)

    sketch.new(SCALAR, lambda: ONE, set_look)
    return picked(sketch, base, indices, _is_free(sketch))


def picked(
    sketch: Sketch, base: Draft, scripts: Sequence[Syntax], is_free: Callable[[str], bool]
) -> Draft:
    """vᵢ, Aᵢⱼ, Aᵢ, A_{i,:} or A_{:,j} of any formula."""
    wanted = [axis for axis, script in enumerate(scripts) if script.op != "all"]
    if len(scripts) > 2 or not wanted:
        raise scripts[0].error("A vector takes one index, and a matrix one or two.")
    free = _is_free(sketch)
    counts = [Count(sketch, scripts[axis], lambda n: is_free(n) and free(n)) for axis in wanted]

    def along() -> list[Axis]:
        return [base.axes[1]] if base.kind == ROW else [base.axes[axis] for axis in wanted]

    def measure() -> Axes | None:
        for count, axis in zip(counts, along(), strict=False):
            count.runs_along(axis)
        rest = base.axes[1 - wanted[0]]
        return {COLUMN: (rest, unit()), ROW: (unit(), rest)}.get(result.kind)

    def build() -> Node:
        if len(scripts) == 2 and not base.node.is_matrix:
            raise ShapeError(f"{describe(base.node)} does not take two indices.")
        if result.kind == SCALAR:
            return _part(Entry, base.node, counts, along())
        part = _part(Column if wanted[0] else Row, base.node, counts, along())
        return Transpose(part) if result.kind == ROW else part

    kinds = {(0, 1): SCALAR, (0,): ROW, (1,): COLUMN}[tuple(wanted)] if scripts[1:] else ANY
    result = sketch.new(kinds, build, measure)
    if scripts[1:]:
        sketch.require(MATRIX, base)
    else:
        sketch.require(_PICKED, result, base)
        sketch.wish(Rank.LAST, SCALAR | COLUMN, result)
    return result


def _part(kind: type, base: Node, counts: Sequence[Count], axes: Sequence[Axis]) -> Node:
    if base.is_scalar:
        raise ShapeError(f"{describe(base)} has no entry {counts[0].node}.")
    across = kind is Column or base.is_row
    for count, axis, length in zip(counts, axes, base.shape[across:], strict=False):
        count.check_within(base, length, axis.root.origin)
    origins = tuple(axis.root.origin for axis in axes)
    return kind(base, *(count.node for count in counts), origins=origins)


def _whole(sketch: Sketch, text: str, place: Syntax) -> Draft:
    """Notes say y ∈ ℝ of one target, and then write yᵢ for the many."""
    if not (sketch.scope.is_document and sketch.scope.is_scalar(text)):
        return named(sketch, text, place.over("name"))
    if ("many", text) not in sketch.memory:
        said = replace(sketch.scope.declaration(text), kinds=ANY, sizes=None, bounded=False)
        sketch.memory["many", text] = Symbol(sketch, text, declared=said)
    return sketch.memory["many", text]


class Member(Draft):
    """xᵢ: an entry of x, or else a row or column of X. It is the same kind wherever it stands."""

    def __init__(self, sketch: Sketch, place: Syntax, text: str, index: Syntax, raised: bool):
        self.text, self.raised = text, raised
        self.count = Count(sketch, index, _is_free(sketch))
        self.is_wanted: Callable[[], bool] = lambda: True
        scope = sketch.scope
        alone = text[0].isupper() or text in scope.defined or text in scope.known_definitions
        self.matrix = None if alone else _matrix(sketch, text, place)
        stated = scope.declaration(capital(text)).kinds == COLUMN and not is_present(sketch, text)
        self.own = self.matrix if stated and self.matrix else _whole(sketch, text, place)
        key = ("member", self.own)
        is_new = key not in sketch.memory
        slot = sketch.memory.setdefault(key, sketch.slot(SCALAR | VECTOR))
        super().__init__(sketch, slot, self._pick, self._measure_axes)
        if is_new:
            self._wish(is_present(sketch, text))
        if place.stem.font == "bold":
            sketch.wish(Rank.APPLIED if is_present(sketch, text) else Rank.FIRM, COLUMN, self)

    def _wish(self, present: bool) -> None:
        sketch, scope = self.sketch, self.sketch.scope
        if self.matrix is None or self.own is self.matrix:
            sketch.require(_PICKED, self, self.own)
            sketch.wish(Rank.LAST, SCALAR | COLUMN, self)
            return
        if present:
            sketch.require(_PICKED_OR_CAPITAL, self, self.own)
        else:
            sketch.require(table((SCALAR, COLUMN), (COLUMN, SCALAR | COLUMN)), self, self.own)
        sketch.require(_FROM_CAPITAL, self, self.matrix)
        has_matrix = self.text in scope.aliases_of_parts or is_present(sketch, capital(self.text))
        if self.text in scope.aliases_of_parts and not present:
            sketch.wish(Rank.STATED, COLUMN, self)
        elif scope.declaration(self.text).index:
            sketch.wish(Rank.STATED, SCALAR, self)
        elif has_matrix or scope.is_document or scope.declaration(self.text).kinds != COLUMN:
            sketch.open.append(self)
        sketch.wish(Rank.COEFFICIENT, COLUMN if has_matrix and not present else SCALAR, self)

    @property
    def holder(self) -> Draft:
        mine = self.kind == SCALAR or self.own.kind == MATRIX
        return self.own if mine or self.matrix is None else self.matrix

    def _is_column(self) -> bool:
        """aⱼ is a column of A if the user says so, or if j can only run along the columns."""
        holder = self.holder
        if holder.kind != MATRIX:
            return holder.kind == ROW
        look = holder.look if isinstance(holder, Symbol) else self.sketch.scope.look(self.text)
        if self.text in (look.row, look.column):
            return look.row != self.text
        index = (self.count.shifted or [None])[0]
        rows, columns = (axis.root.size for axis in holder.axes)
        if not (index and index.last and rows and columns):
            return False
        letters = linear_form(index.last.outline).keys() - {ONE}
        return not letters <= rows.free and letters <= columns.free

    def _measure_axes(self) -> Axes | None:
        if not self.is_wanted():
            return None
        holder = self.holder
        self.across = self._is_column()
        self.count.runs_along(holder.axes[self.across])
        if isinstance(holder, Symbol):
            letter = (
                {"column" if self.across else "row": self.text} if holder is not self.own else {}
            )
            if letter.get("row") and capital(self.text) == holder.text and self.text[1:] == "":
                letter = {}
            holder.look = holder.look._replace(raised=holder.look.raised or self.raised, **letter)
        rest = holder.axes[not self.across]
        return {COLUMN: (rest, unit()), ROW: (unit(), rest)}.get(self.kind)

    def _pick(self) -> Node:
        holder = self.holder
        kind = Entry if not holder.node.is_matrix else Column if self.across else Row
        part = _part(kind, holder.node, [self.count], [holder.axes[self.across]])
        return Transpose(part) if self.kind == ROW else part


def _member_or_name(sketch: Sketch, syntax: Syntax, member: Member) -> Draft:
    """x₁ is an entry of x where a scalar stands, but in ‖x − x₁‖ it is a vector of its own."""
    own, text = symbol(sketch, sketch.scope.alias(syntax.spelling)), member.text
    has_rows = text in sketch.survey.indexed or text in sketch.scope.aliases_of_parts
    has_rows |= bool(member.count.indices) and is_present(sketch, capital(text))
    if text[0].isupper():
        has_rows = bool(member.count.indices)
    from_zero = constant(member.count.outline) == 0 and not sketch.scope.starts_at_zero(text)

    def is_member() -> bool:
        if own.kind != member.kind or not (member.kind == SCALAR or has_rows):
            return False
        if member.holder.kind == SCALAR:
            return False
        return not from_zero or member.holder.axes[0].root.origin == 0

    def measure() -> Axes:
        axes = member.axes if not from_zero and is_member() else own.axes
        return axes if result.kind != SCALAR else (unit(), unit())

    def build() -> Node:
        if from_zero and is_member():
            member.across = member.holder.kind == ROW
        return member.node if is_member() else own.node

    member.is_wanted = lambda: not from_zero and is_member()
    result = Draft(sketch, own.slot, build, measure)
    numbered = text not in sketch.scope.computed and sketch.scope.is_variable(text)
    if numbered and not has_rows:
        sketch.wish(Rank.LIKELY, SCALAR, own)
        sketch.wish(Rank.FIRM, SCALAR, member)
    sketch.wish(Rank.COST, SAME, own, member)
    return result


def _numbered(sketch: Sketch, syntax: Syntax, text: str) -> Draft | None:
    scripts, scope = _digits(syntax.args[1:]), sketch.scope
    is_matrix = scope.declaration(capital(text)).kinds == MATRIX or capital(text) in scope.defined
    if len(scripts) == 2 and (
        syntax.args[2:] or is_matrix and not is_present(sketch, text.lower())
    ):
        return _of_matrix(sketch, syntax, text, scripts, raised=False)
    indexed = text in sketch.survey.indexed or text in scope.aliases_of_parts
    if syntax.op == "raised" and not (indexed and (scope.is_document or scope.known_names)):
        return None
    if not (indexed or is_present(sketch, text)) or (text[0].isupper() and is_matrix):
        return None
    if text[0].isupper() and not indexed and scope.declaration(text).kinds != COLUMN:
        return None
    return _member_or_name(
        sketch, syntax, Member(sketch, syntax, text, syntax.args[1], syntax.op == "raised")
    )


@rule("intercept")
def _intercept(sketch: Sketch, syntax: Syntax) -> Draft:
    """x₀ = 1, said of every sample."""
    entry, value = syntax.args
    text, number = entry.stem.text, sketch.draft(value)
    samples, single = _matrix(sketch, text, entry), named(sketch, text, entry.stem)
    zero = Count(sketch, entry.args[1], never)

    def build() -> Node:
        if samples.kind == MATRIX and capital(text) in sketch.built:
            return Relation(_part(Column, samples.node, [zero], samples.axes[1:]), "=", number.node)
        return Relation(_part(Entry, single.node, [zero], single.axes), "=", number.node)

    return sketch.new(SCALAR, build)
