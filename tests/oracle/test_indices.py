"""Free indices, origins, and entries that exist only in some cases."""

from symgrad.expr import (
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Apply,
    Cases,
    Derivative,
    Entry,
    Index,
    Indicator,
    Name,
    Power,
    Relation,
    Sum,
    Total,
    index_over,
    minus,
    offset,
    plus,
    size,
    times,
)
from symgrad.oracle import compare

n = size("n")
x = Name("x", (n, ONE))
i, k = index_over("i", n), index_over("k", n)


def when(left, sign, right):
    return Indicator(Relation(left, sign, right))


def test_a_free_index_takes_all_its_values():
    partial = Derivative(Entry(x, i), Entry(x, k))
    assert compare(partial, when(i, "=", k)).equal
    assert compare(partial, ZERO).different
    assert compare(partial, ONE).different
    assert compare(partial, ZERO, [Relation(i, "!=", k)]).equal


def test_entries_count_from_their_origin():
    j = index_over("j", n, origin=0)
    assert compare(Sum(Entry(x, j, origins=(0,)), j), Total(x)).equal
    assert compare(Entry(x, ONE, origins=(0,)), Entry(x, TWO)).equal


def test_the_ends_of_a_shifted_index():
    j = Index("j", ONE, offset(n, MINUS_ONE))
    cost = Sum(Power(minus(Entry(x, offset(j, ONE)), Entry(x, j)), TWO), j)
    partial = Derivative(cost, Entry(x, k))
    back, ahead = (times(TWO, minus(Entry(x, k), Entry(x, offset(k, d)))) for d in (MINUS_ONE, ONE))
    guarded = compare(partial, plus(times(when(k, ">", ONE), back), times(when(k, "<", n), ahead)))
    assert guarded.equal and not guarded.out_of_range
    assert compare(partial, plus(back, ahead)).out_of_range
    assert compare(partial, plus(times(when(k, ">", TWO), back), ahead)).different


def test_an_unchosen_case_needs_no_value():
    for t in (Name("t"), x):
        root = Cases(Apply("sqrt", t), when(t, ">", ZERO), ZERO)
        assert compare(root, Apply("sqrt", Apply("relu", t))).equal
        assert compare(root, Apply("sqrt", Apply("abs", t))).different
