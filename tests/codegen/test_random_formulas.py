"""Random formulas of every kind of node, compiled in each way and judged by the oracle."""

import random

import numpy as np
import pytest

from symgrad import expr as e
from symgrad.codegen import bind, lambdify
from symgrad.codegen.fast import blocks, compression
from symgrad.errors import VerificationError
from symgrad.expr import ONE, SCALAR, Number
from symgrad.oracle.compiled import float_points

m, n = e.size("m"), e.size("n")
LENGTHS = (ONE, m, n)
SIGNS = ("=", "!=", "<", "<=", ">", ">=")


class Formulas:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.indices = []

    def pick(self, *options):
        return self.random.choice(options)

    def formula(self, shape, depth):
        if depth == 0:
            return self.leaf(shape)
        makers = [self.entrywise, self.entrywise, self.product, self.series, self.transposed]
        if shape == SCALAR:
            makers += [self.reduction, self.reduction, self.entry, self.entry, self.guarded]
        else:
            makers += [self.table, self.softmax]
        if shape[0] is shape[1] is not ONE:
            makers += [self.square] * 3
        if shape[0] is not ONE is shape[1]:
            makers += [self.vector] * 2
        return self.pick(*makers)(shape, depth - 1)

    def leaf(self, shape):
        name = e.Name(f"{self.pick('a', 'b')}_{shape[0]}{shape[1]}", shape)
        if shape == SCALAR:
            entries = [self.entry(shape, 0)] * 6 if self.indices else []
            return self.pick(name, name, Number(self.pick(1, 2, -3)), n, *self.indices, *entries)
        plain = e.Identity(shape[0]) if shape[0] is shape[1] else e.ones(shape)
        return self.pick(name, name, name, name, plain)

    def entrywise(self, shape, depth):
        a, b = self.formula(shape, depth), self.formula(self.pick(shape, shape, SCALAR), depth)
        tame, power = e.Apply("tanh", a), e.Apply("exp", e.Apply("sin", b))
        return self.pick(
            e.Plus(a, b),
            e.Plus(b, e.Times(Number(-1), a)),
            e.Hadamard(a, b),
            e.Quotient(a, e.Plus(ONE, power)),
            e.Quotient(e.Apply("exp", tame), e.Plus(power, e.Apply("cosh", tame))),
            e.Power(a, Number(self.pick(2, 3))),
            e.Power(e.Plus(power, ONE), tame),
            e.Apply("log", e.Plus(e.Apply("sigmoid", tame), power)),
            e.Apply("log", e.Plus(ONE, e.negative(e.Apply("sigmoid", tame)))),
            e.Apply(self.pick("sigmoid", "softplus", "relu", "abs", "sech"), a),
            e.Cases(b, e.Indicator(e.Relation(a, ">", e.PI)), a),
        )

    def product(self, shape, depth):
        sizes = [shape[0], *self.random.choices(LENGTHS, k=self.pick(1, 1, 2)), shape[1]]
        links = [self.formula(pair, depth) for pair in zip(sizes, sizes[1:], strict=False)]
        return e.Times(*links)

    def transposed(self, shape, depth):
        return e.transpose(self.formula(shape[::-1], depth))

    def softmax(self, shape, depth):
        return e.Softmax(e.Apply("sin", self.formula(shape, depth)))

    def inside(self, indices, shape, depth):
        self.indices += indices
        body = self.formula(shape, depth)
        del self.indices[-len(indices) :]
        return body

    def index(self, length, later=0):
        return e.index_over(f"i_{len(self.indices) + later}", length, self.pick(0, 1, 1))

    def series(self, shape, depth):
        index = self.index(self.pick(m, n))
        if self.indices and self.pick(True, False):
            outer = self.pick(*self.indices)
            near = e.offset(outer, Number(self.pick(0, 1)))
            ends = self.pick((near, outer.last), (outer.first, e.offset(near, less=[ONE])))
            index = e.Index(index.text, *ends)
        body = self.inside([index], shape, depth)
        if shape == SCALAR and self.pick(True, False, False, False):
            return e.Product(e.Apply("cos", body), index)
        return e.Sum(body, index)

    def table(self, shape, depth):
        if shape[0] is ONE:
            return e.Transpose(self.table(shape[::-1], depth))
        rows = self.index(shape[0])
        if shape[1] is ONE or self.pick(True, False):
            return e.Table(self.inside([rows], (shape[1], ONE), depth), rows)
        both = [rows, self.index(shape[1], later=1)]
        return e.Table(self.inside(both, SCALAR, depth), *both)

    def place(self):
        """An index that is in range, the length that it counts along, and its origin."""
        if not self.indices:
            length = self.pick(m, n)
            return self.pick(ONE, length), length, 1
        index = root = self.pick(*self.indices)
        while outer := [name for name in root.free - {root} if isinstance(name, e.Index)]:
            root = min(outer, key=repr)
        return index, e.length(root), root.first.value

    def entry(self, shape, depth):
        (i, rows, top), (j, columns, left) = self.place(), self.place()
        if depth == 0:
            vector, matrix = (
                e.Name(f"v_{rows}", (rows, ONE)),
                e.Name(f"M_{rows}{columns}", (rows, columns)),
            )
            return self.pick(
                e.Entry(vector, i, origins=(top,)), e.Entry(matrix, i, j, origins=(top, left))
            )
        if self.pick(True, False):
            return e.Entry(self.formula((rows, ONE), depth), i, origins=(top,))
        return e.Entry(self.formula((rows, columns), depth), i, j, origins=(top, left))

    def guarded(self, shape, depth):
        (i, length, origin), (j, _, _) = self.place(), self.place()
        before = e.Entry(
            self.formula((length, ONE), depth), e.offset(i, less=[ONE]), origins=(origin,)
        )
        inside = e.Indicator(e.Relation(i, ">", Number(origin)))
        band = e.Indicator(
            e.Relation(e.offset(i, Number(self.pick(0, 0, 1))), self.pick(*SIGNS), j)
        )
        return self.pick(
            e.Times(inside, before),
            e.Cases(before, inside, ONE),
            e.Times(band, self.formula(SCALAR, depth)),
            e.Times(band, self.formula(SCALAR, depth)),
        )

    def reduction(self, shape, depth):
        length = self.pick(m, n)
        a, b = (self.formula((length, width), depth) for width in [self.pick(*LENGTHS)] * 2)
        return self.pick(
            e.Total(a),
            e.Inner(a, b),
            e.Norm(a, self.pick(ONE, e.TWO, e.INFINITY, Number(3))),
            e.Trace(self.formula((length, length), depth)),
            e.Apply("log", e.Determinant(self.definite(length, depth))),
            e.Apply("log", e.Total(e.Apply("exp", e.Apply("sin", a)))),
            e.Total(e.Blocks([[a, b], [b, e.ones(a.shape)]])),
        )

    def definite(self, length, depth):
        root = e.Apply("sin", self.formula((self.pick(*LENGTHS), length), depth))
        return e.Plus(e.Times(e.Transpose(root), root), e.Identity(length))

    def square(self, shape, depth):
        exponent = self.pick(e.MINUS_ONE, e.MINUS_ONE, Number(-2), e.TWO, e.HALF)
        diagonal = e.Diagonal(self.formula((shape[0], ONE), depth))
        skew = e.Hadamard(e.Apply("sin", self.formula(shape, depth)), e.HALF)
        return self.pick(
            diagonal,
            e.MatrixPower(self.definite(shape[0], depth), exponent),
            e.inverse(e.Plus(e.Times(Number(5), e.Identity(shape[0])), skew)),
        )

    def vector(self, shape, depth):
        i, length, origin = self.place()
        return self.pick(
            e.Row(self.formula((length, shape[0]), depth), i, origins=(origin,)),
            e.Column(self.formula((shape[0], length), depth), i, origins=(origin,)),
            e.Diagonal(self.formula((shape[0], shape[0]), depth)),
            e.LogSumExp(self.formula((shape[0], length), depth)),
        )


def check(seed):
    """Whether the oracle had a value to compare with."""
    formulas = Formulas(seed)
    node = formulas.formula((formulas.pick(*LENGTHS), formulas.pick(ONE, *LENGTHS)), 2 + seed % 3)
    try:
        inputs, (expected,) = next(float_points([node]))
    except VerificationError:
        return False
    names = [name for name in e.names_in(node) if not name.assumed(e.Trait.WHOLE)]
    variables = names[seed % 2 :: 2]
    before = {text: np.copy(value) for text, value in inputs.items()}
    bound = bind([node], variables, inputs, compress=True)
    values = [inputs[name.text] for name in variables]
    for found in (lambdify(node)(inputs), *bound(*values), *bound(*values)):
        assert np.shape(found) == expected.shape, repr(node)
        scale = max(np.abs(expected).max(), 1)
        np.testing.assert_allclose(found, expected, 0, 1e-8 * scale, err_msg=repr(node))
    assert all(np.array_equal(inputs[text], before[text]) for text in inputs)
    return True


@pytest.mark.parametrize("first", range(0, 240, 60))
def test_compiled_formulas_agree_with_the_oracle(first, monkeypatch):
    if first % 120:  # one row a block
        monkeypatch.setattr(blocks, "LONGEST_BLOCK", 1)
        monkeypatch.setattr(blocks, "SHORTEST_BLOCK", 1)
    else:
        monkeypatch.setattr(compression, "FEWEST_ROWS", 0)
    assert sum(map(check, range(first, first + 60))) >= 50
