"""The expression language: shaped nodes, the function table, assumptions and step records."""

from symgrad.expr.arithmetic import (
    Apply,
    Cases,
    Hadamard,
    Indicator,
    Plus,
    Power,
    Quotient,
    Relation,
    Times,
    describe,
)
from symgrad.expr.build import (
    equation,
    hadamard,
    identity,
    inverse,
    is_matrix_product,
    is_zero,
    matrix_power,
    minus,
    negative,
    ones,
    over,
    plus,
    power,
    rebuild,
    split_product,
    spread,
    times,
    transpose,
    zeros,
)
from symgrad.expr.functions import FUNCTIONS, Function
from symgrad.expr.goal import Goal
from symgrad.expr.indexed import Binder, Column, Entry, Part, Product, Row, Series, Sum, Table
from symgrad.expr.matrices import (
    Blocks,
    Determinant,
    Diagonal,
    Filled,
    Identity,
    Inner,
    LogSumExp,
    MatrixPower,
    Norm,
    Ones,
    Softmax,
    Space,
    Total,
    Trace,
    Transpose,
    WeightedNorm,
    Zeros,
)
from symgrad.expr.node import (
    EACH_OPERAND,
    FIRST_OPERAND,
    HALF,
    INFINITY,
    MAX_NUMBER_BITS,
    MINUS_ONE,
    ONE,
    PI,
    SCALAR,
    TWO,
    ZERO,
    Constant,
    E,
    Index,
    Look,
    Name,
    Node,
    Number,
    Shape,
    size,
)
from symgrad.expr.pending import At, Definition, Derivative, Directional, Integral, Limit, Use
from symgrad.expr.rewrite import (
    INDEX_LETTERS,
    definitions_in,
    expand_definitions,
    fold,
    fresh_text,
    holds_sum,
    letters_in,
    names_in,
    replace,
    substitute,
    transform,
    unfold,
    walk,
    with_sizes,
)
from symgrad.expr.sizes import index_over, length, linear_form, offset, powers_of, size_product
from symgrad.expr.steps import Given, Link, Prose, Step, Working, WrittenMaths, residual_name
from symgrad.expr.traits import Trait, implies
