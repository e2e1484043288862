"""Free indices, origins, and entries that exist only in some cases."""

from symgrad import expr as ex
from symgrad.oracle import compare

n = ex.size("n")
x = ex.Name("x", (n, ex.ONE))
i, k = ex.index_over("i", n), ex.index_over("k", n)


def when(left, sign, right):
    return ex.Indicator(ex.Relation(left, sign, right))


def test_a_free_index_takes_all_its_values():
    partial = ex.Derivative(ex.Entry(x, i), ex.Entry(x, k))
    assert compare(partial, when(i, "=", k)).equal
    assert compare(partial, ex.ZERO).different
    assert compare(partial, ex.ONE).different
    assert compare(partial, ex.ZERO, [ex.Relation(i, "!=", k)]).equal


def test_entries_count_from_their_origin():
    j = ex.index_over("j", n, origin=0)
    assert compare(ex.Sum(ex.Entry(x, j, origins=(0,)), j), ex.Total(x)).equal
    assert compare(ex.Entry(x, ex.ONE, origins=(0,)), ex.Entry(x, ex.TWO)).equal


def test_the_ends_of_a_shifted_index():
    j = ex.Index("j", ex.ONE, ex.offset(n, ex.MINUS_ONE))
    cost = ex.Sum(ex.Power(ex.minus(ex.Entry(x, ex.offset(j, ex.ONE)), ex.Entry(x, j)), ex.TWO), j)
    partial = ex.Derivative(cost, ex.Entry(x, k))
    back, ahead = (
        ex.times(ex.TWO, ex.minus(ex.Entry(x, k), ex.Entry(x, ex.offset(k, d))))
        for d in (ex.MINUS_ONE, ex.ONE)
    )
    guarded = compare(
        partial, ex.plus(ex.times(when(k, ">", ex.ONE), back), ex.times(when(k, "<", n), ahead))
    )
    assert guarded.equal and not guarded.out_of_range
    assert compare(partial, ex.plus(back, ahead)).out_of_range
    assert compare(partial, ex.plus(ex.times(when(k, ">", ex.TWO), back), ahead)).different


def test_an_unchosen_case_needs_no_value():
    for t in (ex.Name("t"), x):
        root = ex.Cases(ex.Apply("sqrt", t), when(t, ">", ex.ZERO), ex.ZERO)
        assert compare(root, ex.Apply("sqrt", ex.Apply("relu", t))).equal
        assert compare(root, ex.Apply("sqrt", ex.Apply("abs", t))).different
