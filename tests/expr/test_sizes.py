from symgrad import expr as ex
from symgrad.algebra import at_least_zero

m, n, p = map(ex.size, "mnp")


def test_equal_polynomials_are_one_node():
    assert ex.size_product(p, m) is ex.size_product(m, p) is ex.Times(m, p)
    assert ex.size_product(ex.size_product(p, n), m) is ex.size_product(p, ex.size_product(m, n))
    assert ex.size_product(m, ex.ONE) is m
    assert ex.size_product(n, ex.TWO) is ex.offset(n, n)
    assert ex.size_product(ex.offset(n, ex.ONE), n) is ex.offset(n, ex.Power(n, ex.TWO))


def test_a_product_follows_the_values_of_its_sizes():
    size = ex.size_product(m, m, p)
    assert ex.with_sizes(size, {m: 3, p: 2}) is ex.Number(18)
    assert ex.linear_form(ex.with_sizes(size, {m: 3})) == {p: 9}
    vector = ex.Name("x", (size, ex.ONE))
    assert ex.substitute(vector, {m: ex.TWO, p: n}).shape[0] is ex.Times(ex.Number(4), n)
    assert at_least_zero(ex.offset(size, ex.MINUS_ONE))
    assert not at_least_zero(ex.offset(size, ex.Number(-2)))


def test_a_huge_product_is_left_as_written():
    product = ex.Times(*(ex.offset(ex.size(f"n_{k}"), ex.ONE) for k in range(40)))
    assert ex.offset(product) is product
