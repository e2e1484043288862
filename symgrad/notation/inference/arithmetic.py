"""Rules for numbers, sums, products, fractions, powers and comparisons."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import log10

from symgrad.errors import LimitError
from symgrad.expr import (
    INFINITY,
    MINUS_ONE,
    ONE,
    Apply,
    Cases,
    E,
    Hadamard,
    Indicator,
    Inner,
    MatrixPower,
    Node,
    Number,
    Ones,
    Plus,
    Power,
    Quotient,
    Relation,
    Times,
    Transpose,
    transpose,
)
from symgrad.notation.inference.axes import Axes, merge, unit
from symgrad.notation.inference.kinds import (
    ANY,
    COLUMN,
    ENTRYWISE,
    KINDS,
    MATRIX,
    ROW,
    SAME,
    SCALAR,
    VECTOR,
    Rank,
    Table,
    table,
)
from symgrad.notation.inference.sketch import Draft, Sketch, rule
from symgrad.notation.syntax import Syntax

MAX_MAGNITUDE = 10**6  # of an exponent that is a plain number

_BIASED = ENTRYWISE | table((MATRIX, VECTOR, MATRIX))
_BIAS = SAME | table((VECTOR, MATRIX))


@rule("number")
def _number(sketch: Sketch, syntax: Syntax) -> Draft:
    number = Number(Fraction(syntax.text), decimal=not syntax.text.isdigit())
    return sketch.new(SCALAR, lambda: number)


@rule("infinity")
def _infinity(sketch: Sketch, syntax: Syntax) -> Draft:
    return sketch.fixed(INFINITY)


@rule("group")
def _group(sketch: Sketch, syntax: Syntax) -> Draft:
    return sketch.draft(syntax.args[0])


@rule("negative")
def _negative(sketch: Sketch, syntax: Syntax) -> Draft:
    body = sketch.draft(syntax.args[0])

    def build() -> Node:
        flat = isinstance(body.node, Times) and syntax.args[0].op != "group"
        first, *rest = body.node.args if flat else (body.node,)
        negatable = isinstance(first, Number) and first.value > 0 and (rest or not flat)
        factors = [Number(-first.value, first.decimal)] if negatable else [MINUS_ONE, first]
        return Times(*factors, *rest) if factors[1:] or rest else factors[0]

    return sketch.like(body, build)


def entrywise(
    sketch: Sketch,
    parts: Sequence[Draft],
    build: Callable[[], Node],
    tables: Sequence[Table] = (),
) -> Draft:
    """An operation whose operands have one shape, or are scalars."""
    slot = parts[0].slot
    for number, part in enumerate(parts[1:], 1):
        if sketch.possible[part.slot] != SCALAR:
            before, slot = slot, sketch.slot()
            sketch.require(tables[number] if tables else ENTRYWISE, before, part, slot)

    def measure() -> Axes | None:
        alike = [part.axes for part in parts if part.kind == result.kind]
        for axes in alike[1:]:
            merge(alike[0], axes)
        return alike[0] if alike else None

    result = Draft(sketch, slot, build, measure)
    return result


def wish_alike(
    sketch: Sketch, whole: Draft, parts: Sequence[Draft], written: Sequence[Syntax]
) -> None:
    for part, syntax in zip(parts, written, strict=True):
        syntax = _unsigned(syntax)
        constant = not syntax.letters and not syntax.has("ones", "zeros", "list", "matrix")
        if not constant and not sketch.scope.is_scalar(syntax.spelling):
            sketch.wish(Rank.MATCHED, SAME, part, whole)


def _unsigned(syntax: Syntax) -> Syntax:
    return syntax.args[0] if syntax.op == "negative" else syntax


@rule("plus")
def _plus(sketch: Sketch, syntax: Syntax) -> Draft:
    terms = [sketch.draft(term) for term in syntax.args]
    batch = syntax.args[0]
    biases = [n for n, term in enumerate(syntax.args) if n and _is_bias(sketch, batch, term)]

    def side(bias: Draft) -> int:
        """0 if the bias is added to each column, as in WX + b; 1 if to each row."""
        sizes = [axis.root.size for axis in result.axes]
        length = bias.axes[0].root.size
        if bias.kind == COLUMN and length and sizes.count(length) == 1:
            return sizes.index(length)
        return int(bias.kind == ROW or batch.args[0].stem.text not in ("W", "Theta"))

    def spread() -> dict[int, int]:
        return {
            n: side(terms[n]) for n in biases if terms[n].kind & VECTOR and result.kind == MATRIX
        }

    def measure_biases() -> None:
        for n, axis in spread().items():
            result.axes[axis].merge(terms[n].axes[terms[n].kind == ROW])

    def build() -> Node:
        nodes = [term.node for term in terms]
        for n, axis in spread().items():
            ones = Ones(nodes[0].shape[1 - axis], ONE)
            row = nodes[n] if nodes[n].is_row else transpose(nodes[n])
            if nodes[n].shape[nodes[n].is_row] is nodes[0].shape[axis]:
                nodes[n] = Times(ones, row) if axis else Times(nodes[n], Transpose(ones))
        return Plus(*nodes)

    tables = [_BIASED if n in biases else ENTRYWISE for n in range(len(terms))]
    result = entrywise(sketch, terms, build, tables)
    plain = [n for n in range(len(terms)) if n not in biases]
    wish_alike(sketch, result, [terms[n] for n in plain], [syntax.args[n] for n in plain])
    for n in biases:
        sketch.wish(Rank.MATCHED, _BIAS, terms[n], result)
        sketch.new(SCALAR, lambda: ONE, measure_biases)
    return result


def _is_bias(sketch: Sketch, batch: Syntax, term: Syntax) -> bool:
    """Whether the term is like the b of XW + b."""
    name = (term.args[0] if term.op == "transpose" else term).stem.text
    is_product = batch.op == "times" and len(batch.args) == 2
    return is_product and name in ("b", "c", "bias") and not sketch.scope.is_scalar(term.spelling)


@rule("hadamard")
def _hadamard(sketch: Sketch, syntax: Syntax) -> Draft:
    factors = [sketch.draft(factor) for factor in syntax.args]
    result = entrywise(sketch, factors, lambda: Hadamard(*(factor.node for factor in factors)))
    _wish_arrays_alike(sketch, result, factors, syntax)
    sketch.wish(Rank.LIKELY, ANY & ~SCALAR, result)
    return result


def _wish_arrays_alike(sketch: Sketch, whole: Draft, parts: list[Draft], syntax: Syntax) -> None:
    """An entry of a declared vector stays one, whatever it is multiplied with."""
    for part, written in zip(parts, syntax.args, strict=True):
        if not (written.scripts and written.stem.text in sketch.scope):
            wish_alike(sketch, whole, [part], [written])


@rule("over")
def _over(sketch: Sketch, syntax: Syntax) -> Draft:
    top, bottom = (sketch.draft(part) for part in syntax.args)

    def build() -> Node:
        a, b = top.node, bottom.node
        if all(part.bare.op == "number" and part.bare.text.isdigit() for part in syntax.args):
            value = Fraction(a.value, b.value or 1)
            if b.value > 1 and value.denominator == b.value:
                return Number(value)
        return Quotient(a, b)

    result = entrywise(sketch, [top, bottom], build)
    if syntax.text == "⊘":
        _wish_arrays_alike(sketch, result, [top, bottom], syntax)
    sketch.wish(Rank.COEFFICIENT, SCALAR, bottom)
    return result


# In Axᵀy the row opens a scalar of its own. Until it closes, the product so far is "waiting".
_WAITING = {ROW: 16, MATRIX: 32}
_PRODUCT = (
    table(*((SCALAR, k, k) for k in KINDS), *((k, SCALAR, k) for k in KINDS))
    | table((ROW, COLUMN, SCALAR), (ROW, MATRIX, ROW), (COLUMN, ROW, MATRIX))
    | table((MATRIX, COLUMN, COLUMN), (MATRIX, MATRIX, MATRIX))
    | {
        step
        for kind, waiting in _WAITING.items()
        for step in (
            (kind, ROW, waiting),
            (waiting, SCALAR, waiting),
            (waiting, MATRIX, waiting),
            (waiting, COLUMN, kind),
        )
    }
)
_APPLIED = table((MATRIX, COLUMN | MATRIX))


@rule("times")
def _times(sketch: Sketch, syntax: Syntax) -> Draft:
    _refuse_unknown_functions(sketch, syntax)
    allowed = _PRODUCT | {(COLUMN, COLUMN, COLUMN)} if sketch.entrywise else _PRODUCT
    factors = [sketch.draft(factor) for factor in syntax.args]
    slot = factors[0].slot
    for factor in factors[1:]:
        if sketch.possible[slot] == SCALAR:
            slot = factor.slot
        elif sketch.possible[factor.slot] != SCALAR:
            before, slot = slot, sketch.slot(ANY | sum(_WAITING.values()))
            sketch.require(allowed, before, factor, slot)
    sketch.possible[slot] &= ANY

    def build(items: Sequence[Draft | list]) -> Node:
        nodes = [item.node if isinstance(item, Draft) else build(item) for item in items]
        return Times(*_paired(nodes) if sketch.entrywise else nodes)

    def measure(items: Sequence[Draft | list]) -> Axes:
        for item in items:
            if isinstance(item, list):
                measure(item)
        chain = [item.axes for item in items if isinstance(item, Draft) and item.kind != SCALAR]
        for left, right in zip(chain, chain[1:], strict=False):
            columns = sketch.entrywise and left[1].size is right[1].size is ONE
            left[not columns].merge(right[0])
        return (chain[0][0], chain[-1][1]) if chain else (unit(), unit())

    result = Draft(
        sketch, slot, lambda: build(_grouped(factors)), lambda: measure(_grouped(factors))
    )
    _wish_by_convention(sketch, result, factors, syntax.args)
    return result


def _paired(factors: list[Node]) -> list[Node]:
    """Neighbours of one shape that have no matrix product multiply entry by entry."""
    paired = factors[:1]
    for factor in factors[1:]:
        if factor.shape == paired[-1].shape and factor.shape[0] is not factor.shape[1]:
            paired[-1] = Hadamard(paired[-1], factor)
        else:
            paired.append(factor)
    return paired


def _grouped(factors: list[Draft]) -> list[Draft | list]:
    """The factors, with each run from a row to a column in a list, if the chain needs that."""
    items: list[Draft | list] = []
    opened: list[int] = []
    last = SCALAR
    for factor in factors:
        if factor.kind == ROW and last != COLUMN:
            opened.append(len(items))
        items.append(factor)
        last = last if factor.kind == SCALAR else factor.kind
        if factor.kind == COLUMN and opened:
            start = opened.pop()
            items[start:] = [items[start:]]
            arrays = [i.kind for i in items if isinstance(i, Draft) and i.kind != SCALAR]
            last = arrays[-1] if arrays else SCALAR
    runs = [item for item in items if isinstance(item, list)]
    alone = all(isinstance(item, list) or item.kind == SCALAR for item in items)
    if len(runs) == 1 and alone and not any(isinstance(item, list) for item in runs[0]):
        return list(factors)
    return items


def _wish_by_convention(
    sketch: Sketch, result: Draft, factors: list[Draft], written: Sequence[Syntax]
) -> None:
    if any(factor.op in ("transpose", "prime") for factor in written[:-1]):
        sketch.wish(Rank.CLOSED, ANY & ~ROW, result)
    matrix, vector = (factor.stem.text if factor.spelling else "" for factor in written[-2:])
    if matrix[:1].isupper() and matrix not in ("N", "T") and vector.islower() and vector != "t":
        sketch.wish(Rank.APPLIED, _APPLIED, *factors[-2:])
    for factor, syntax in zip(factors[:-1], written, strict=False):
        if syntax.spelling[:1].islower():
            sketch.wish(Rank.COEFFICIENT, SCALAR, factor)


_FUNCTION_LETTERS = ("f", "g", "h", "phi", "psi", "ell", "F", "G", "J", "L")


def _refuse_unknown_functions(sketch: Sketch, product: Syntax) -> None:
    """λ(1 − uᵀu) is a product, but g(x) is not plainly one."""
    for head, bracket in zip(product.args, product.args[1:], strict=False):
        while bracket.op in ("power", "transpose", "sub", "apply") and bracket.at >= head.at:
            if bracket.op == "apply" and bracket.text != "factorial":
                break
            bracket = bracket.args[0]
        while head.op == "prime":
            head = head.args[0]
        if not head.spelling or bracket.op not in ("group", "list", "indicator", "matrix"):
            continue
        if _looks_applied(sketch, head, bracket):
            text = head.spelling
            cause = (
                f"I do not know the function {text}. Define it first, as in {text}(t) = …, "
                f"or write {text} * (…) for a product."
            )
            raise head.refusal(cause)


def _looks_applied(sketch: Sketch, head: Syntax, bracket: Syntax) -> bool:
    between = bracket.source[head.at : bracket.at].rstrip()
    if bracket.text[:1] != "(" or between.endswith(("*", "@", "×", "times", "\\,")):
        return False
    text, inside = head.spelling, bracket.args[0]
    stated = text in sketch.locals or text in sketch.scope or text in sketch.survey.sizes
    if bracket.op != "group":
        return not stated or any(item.letters for item in bracket.args) and bracket.op == "list"
    touching = bracket.source[bracket.at - 1] != " " or "\\" in between
    if inside.spelling and touching:
        return True
    if stated or sketch.survey.counts[text] > sketch.survey.before_bracket[text]:
        return False
    if head.scripts and any(script.letters & sketch.locals.keys() for script in head.scripts):
        return head.stem.text in _FUNCTION_LETTERS
    is_word = len(head.stem.text) > 2 and not sketch.scope.is_greek(head.stem.text)
    if head.stem.text in _FUNCTION_LETTERS or head.font.startswith("\\") or is_word:
        return touching or head.stem.text in ("f", "g", "phi") or bool(inside.spelling)
    return bool(inside.spelling) or (touching and inside.op == "number")


@rule("dot")
def _dot(sketch: Sketch, syntax: Syntax) -> Draft:
    """a · b is a product, but of two columns it is their inner product."""
    left, right = (sketch.draft(side) for side in syntax.args)

    def is_inner() -> bool:
        return left.kind == right.kind == COLUMN

    def measure() -> Axes | None:
        if is_inner():
            merge(left.axes, right.axes)
            return None
        if SCALAR in (left.kind, right.kind):
            return right.axes if left.kind == SCALAR else left.axes
        left.axes[1].merge(right.axes[0])
        return left.axes[0], right.axes[1]

    def build() -> Node:
        return (Inner if is_inner() else Times)(left.node, right.node)

    result = sketch.new(ANY, build, measure)
    sketch.require(_PRODUCT | {(COLUMN, COLUMN, SCALAR)}, left, right, result)
    if syntax.args[0].spelling in ("w", "theta", "beta") and syntax.args[1].spelling:
        sketch.wish(Rank.LIKELY, table((COLUMN, COLUMN)), left, right)
    elif syntax.args[0].op == "transpose":
        sketch.wish(Rank.CLOSED, ANY & ~ROW, result)
    sketch.wish(Rank.COEFFICIENT, SCALAR, left)
    return result


@rule("power")
def _power(sketch: Sketch, syntax: Syntax) -> Draft:
    written, above = syntax.args
    base, exponent = sketch.draft(written), sketch.draft(above)
    inverts = above.op == "negative" or above.bare.op == "over"

    is_algebra = written.spelling or (sketch.scope.is_document and not written.has("times"))

    def is_matrix_power() -> bool:
        return base.kind == MATRIX and exponent.kind == SCALAR and syntax.text != "⊙"

    def measure_square() -> None:
        if is_matrix_power() and (inverts or (is_algebra and not sketch.survey.has_totals)):
            base.axes[0].merge(base.axes[1])

    def build() -> Node:
        _check_magnitude(exponent.node)
        if is_matrix_power() and (inverts or base.shape[0] is base.shape[1]):
            return MatrixPower(base.node, exponent.node)
        return Power(base.node, exponent.node)

    sketch.new(SCALAR, lambda: ONE, measure_square)
    if written.spelling != "e":
        sketch.wish(Rank.LIKELY, SCALAR, exponent)
    if written.spelling[:1].isupper() and above.op == "negative":
        sketch.wish(Rank.LIKELY, MATRIX, base)
    elif written.spelling and not sketch.survey.has_arrays:
        sketch.wish(Rank.POWERED, SCALAR, base)
    return entrywise(sketch, [base, exponent], build)


def _check_magnitude(exponent: Node) -> None:
    if not exponent.free and _digits(exponent) > log10(MAX_MAGNITUDE):
        raise LimitError(f"An exponent is over {MAX_MAGNITUDE:,}. Keep it as a letter.")


def _digits(node: Node) -> float:
    """Roughly the logarithm of a constant's size."""
    match node:
        case Number(value):
            return log10(abs(value.numerator) or 1) - log10(value.denominator)
        case Power(base, exponent):
            return _digits(base) * 10 ** min(_digits(exponent), 100)
        case Apply("exp" | "factorial" | "sinh" | "cosh", (argument,)):
            return 0.4 * 10 ** min(_digits(argument), 100)
        case Times():
            return sum(map(_digits, node.args))
        case Quotient(top, bottom):
            return _digits(top) - _digits(bottom)
    return 0.4 if node is E else max(map(_digits, node.args), default=0)


def compared(sketch: Sketch, syntax: Syntax) -> list[Draft]:
    """One relation for each sign of a chain."""
    sides = [sketch.draft(side) for side in syntax.args]
    return [
        _relation(sketch, syntax, sign, sides[n : n + 2], syntax.args[n : n + 2])
        for n, sign in enumerate(syntax.text.split())
    ]


def _relation(
    sketch: Sketch, place: Syntax, sign: str, sides: list[Draft], written: Sequence[Syntax]
) -> Draft:
    sign = ":=" if sign == "←" else sign
    if sign not in (*Relation.ENTRYWISE, *Relation.OTHER):
        raise place.refusal(f"The sign {sign} makes no exact claim.")
    left, right = sides
    result = entrywise(sketch, sides, lambda: Relation(left.node, sign, right.node))
    wish_alike(sketch, result, sides, written)
    return result


def wish_comparable(sketch: Sketch, sides: Sequence[Draft], written: Sequence[Syntax]) -> None:
    """Two sides have one shape if they can."""
    wish_alike(sketch, entrywise(sketch, sides, lambda: ONE), sides, written)
    if not any(side.is_number("0") for side in written):
        sketch.wish(Rank.LIKELY, SAME, *sides)


@rule("relation")
def _single_relation(sketch: Sketch, syntax: Syntax) -> Draft:
    first, *rest = compared(sketch, syntax)
    if rest:
        raise syntax.args[2].error("Give one relation at a time.")
    return first


@rule("indicator")
def _indicator(sketch: Sketch, syntax: Syntax) -> Draft:
    tests = [test for relation in syntax.args for test in compared(sketch, relation)]
    return entrywise(sketch, tests, lambda: Indicator(*(test.node for test in tests)))


@rule("cases")
def _cases(sketch: Sketch, syntax: Syntax) -> Draft:
    """Cases are taken to cover everything, so a last condition stands for "otherwise"."""
    *cases, last = syntax.args
    if not all(case.op == "case" and case.args[1:] for case in cases) or last.op != "case":
        raise syntax.error("Each case needs a condition, and only the last may be 'otherwise'.")
    if not cases:
        raise syntax.error("Say what the value is otherwise.")
    parts = [sketch.draft(part) for case in cases for part in case.args]
    parts.append(sketch.draft(last.args[0]))
    return entrywise(sketch, parts, lambda: Cases(*(part.node for part in parts)))
