"""Each guard of the judge, by a claim that gets the wrong answer without it."""

import pytest

from symgrad import expr as ex
from symgrad.notation import read_formula, read_problem
from symgrad.oracle import Doubt, QuickFilter, compare, exact_value, follows, generalised, holds

SCALARS = "x in R; y in R"
VECTORS = "x in R^n; y in R^n"
SYSTEM = "A in R^(m x n); x in R^n; b in R^m"
SQUARES = "A in R^(n x n); B in R^(n x n); x in R^n"


def read(declarations, *formulas):
    given = read_problem(declarations)
    return [*(read_formula(formula, given) for formula in formulas), given.facts]


def answer(declarations, claim):
    return holds(*read(declarations, claim))


TRUE = [
    # rounding is no difference
    (SCALARS, "(x + 10^30) - 10^30 = x"),
    (SCALARS, "sin(x)^2 + cos(x)^2 - 1 = 0"),
    (SCALARS, "d/dx sin(10^9 x) = 10^9 cos(10^9 x)"),
    (SCALARS, "(x + 10^100) - 10^100 = x"),
    (SCALARS, "d/dx d/dx d/dx d/dx exp(2 x) = 16 exp(2 x)"),
    (SCALARS, "lim_{h -> 0} (exp(x + h) - 2 exp(x) + exp(x - h))/h^2 = exp(x)"),
    (SCALARS, r"\lim_{h \to \infty} arctan(h) = pi/2"),
    (SCALARS, r"\lim_{h \to -\infty} arctan(h) = -pi/2"),
    (SCALARS, "lim_{h -> 0} h log(h) = 0"),
    (SCALARS, r"\int_1^{\infty} x^{-2} dx = 1"),
    (SCALARS, r"\int_{-\infty}^1 e^x dx = e"),
    (SCALARS, "int_3^1 x dx = -4"),
    # narrow domains are found
    (SCALARS, "exp(log(-x)) = -x"),
    (SCALARS, "cosh(arcosh(x)) = x"),
    (SCALARS, "sin(arcsin(4 x)) = 4 x"),
    (SCALARS, "exp(log(x - 200)) = x - 200"),
    (VECTORS, "exp(log(x) + log(-y)) = -x .* y"),
    (SQUARES, "A^(1/2) A^(1/2) = A"),
    # facts hold at every point
    (SCALARS + "; x > y", "abs(x - y) = x - y"),
    (SCALARS + "; x > y; y > 1", "abs(x - 1) = x - 1"),
    (SCALARS + "; z in R; x = y + 1; y = 2 z", "x = 2 z + 1"),
    (SCALARS + "; x^2 + y^2 = 1", "x^4 - y^4 = x^2 - y^2"),
    (SCALARS + "; z in R; z^2 = -1", "x + y = y + x"),
    (SYSTEM + "; m > n + 3", "abs(m - n - 4) = m - n - 4"),
    (SYSTEM + "; m + 1 = 2 n", "m - n = n - 1"),
    (SYSTEM + "; n > 40", "abs(n - 40) = n - 40"),
    (SYSTEM + "; A has full column rank", r"A^T A \succ 0"),
    (SYSTEM + "; A has full row rank", r"A A^T \succ 0"),
    (VECTORS, "x_7 + x_1 = x_1 + x_7"),
    # relations
    (SCALARS, "x <= x"),
    (SCALARS, "x + 1 != x"),
    (SCALARS, "x < x + 1/10^9"),
    (VECTORS, "abs(x) >= 0"),
    (VECTORS, r"x x^T \succeq 0"),
    (SYSTEM, "0 in ker(A)"),
    (SQUARES, "ker(A) = 0"),
]

FALSE = [
    # tolerances
    (SCALARS, "x (1 + 1/10^35) = x"),
    (SCALARS, "d/dx sin(x) = cos(x) (1 + 1/10^10)"),
    (SCALARS, "d/dx sin(x)/10^30 = 2 cos(x)/10^30"),
    (SCALARS, "[x; 1/10^30] = [x; 2/10^30]"),
    (SCALARS, "d/dx [10^20 x; x] = [10^20; 2]"),
    (SCALARS + "; x^2 + y^2 = 1", "x^2 = 1 - y^2 + 1/10^9"),
    (SCALARS, "int_0^1 x dx = 1/2 + 1/10^10"),
    (SCALARS, r"\int_0^{\infty} x^9 e^{-x} dx = 362881"),
    # both signs of every name, and enough points where there are branches
    *((f"{t} in R", f"abs({t}) = {sign}{t}") for t in "abtxyz" for sign in ("", "-")),
    (SCALARS + "; z in R", "relu(x) relu(y) relu(-z) = 0"),
    (SCALARS + "; z in R", "relu(-x) relu(-y) relu(-z) = 0"),
    (SCALARS, "(x^2 y^2)^(1/2) = x y"),
    (SCALARS, "(x^2 y^2)^(1/2) = -x y"),
    (SCALARS, "arctan(tan(x)) = x"),
    (SCALARS, "arccos(cos(x^2)) = x^2"),
    (VECTORS, "max(abs(x), 1/5) = abs(x)"),
    (VECTORS + "; a in R; b in R", "||a b x|| = a b ||x||"),
    (VECTORS + "; a in R; b in R", "||a b x|| = -a b ||x||"),
    ("a in {0, 1}; b in {0, 1}; c in {0, 1}", "a b (1 - c) = 0"),
    ("a in {-1, 1}; b in {-1, 1}", "a b = 1"),
    ("a in {-1, 1}; b in {-1, 1}", "a b = -1"),
    (SCALARS, "x^2 >= 1/20"),
    (SCALARS, "x^2 <= 6"),
    # only the names at fault are narrowed
    (SCALARS, "log(x) abs(y) = log(x) y"),
    (SCALARS, "log(-x) abs(y) = -log(-x) y"),
    (SQUARES, "log(det(A)) A = log(det(A)) A^T"),
    # sizes are distinct, in both orders, even and odd, and above fixed ones
    (SYSTEM, "m = n"),
    (SYSTEM, "m <= n"),
    (SYSTEM, "m >= n"),
    (VECTORS, "(-1)^n = 1"),
    (VECTORS, "(-1)^n = -1"),
    *(
        ("A in R^(m x n); B in R^(n x p)", f"tr(A B B^T A^T) (-1)^{k} = {sign}tr(A B B^T A^T)")
        for k in "mnp"
        for sign in ("", "-")
    ),
    ("A in R^(m x n); B in R^(p x q)", "sum(A) sum(B) (m-p) (m-q) (n-p) (n-q) (m-n) (p-q) = 0"),
    ("A in R^(m x 5)", r"A A^T \succ 0"),
    ("A in R^(m x 5)", r"A^T A \succ 0"),
    (VECTORS, "abs(x) (n - 2) (n - 3) = 0"),
    (VECTORS, "sum(x) = x_1 + x_2"),
    # one random direction sees every entry
    (VECTORS, "grad_x (x_1 - x_2) = 0 x"),
    (SQUARES, "grad_A tr(A B) = B"),
    (SQUARES, "d/dx (A x) = A^T"),
    # facts take away no more than they say
    (SCALARS + "; x > y", "abs(x) = x"),
    (SCALARS + "; x^2 + y^2 = 1", "x = y"),
    (SQUARES + "; A B = B A", "A B = 0"),
    # relations
    (SCALARS, "x < x"),
    (SCALARS, "x > x"),
    (SCALARS, "sin(x)^2 + cos(x)^2 != 1"),
    (SCALARS, "x + 1/10^20 <= x"),
    (SCALARS, "[x; y] < [x; y + 1]"),
    (VECTORS, r"x x^T \succ 0"),
    (VECTORS, r"x x^T - I/10^12 \succeq 0"),
    (SCALARS, r"[1, 4; 0, 1] \succeq 0"),
    (SYSTEM, "ker(A) = 0"),
    (SYSTEM, "x in ker(A)"),
]


@pytest.mark.parametrize(("declarations", "claim"), TRUE)
def test_a_true_claim_holds(declarations, claim):
    assert answer(declarations, claim).equal


@pytest.mark.parametrize(("declarations", "claim"), FALSE)
def test_a_false_claim_is_refuted(declarations, claim):
    assert answer(declarations, claim).different


@pytest.mark.parametrize(
    ("declarations", "claim", "doubt"),
    [
        (SCALARS, "sqrt(-1 - x^2) = 1", Doubt.UNDEFINED),
        (SCALARS + "; x^2 < -1", "x = y", Doubt.UNDEFINED),
        (SCALARS + "; x^2 + y^2 = -1", "x = y", Doubt.UNDEFINED),
        (SYSTEM + "; m > n; n > m", "m = n", Doubt.UNDEFINED),
        (SCALARS, "lim_{h -> 0} 1/h^2 = 1", Doubt.UNDEFINED),
        (SCALARS, "lim_{h -> 0} sign(h)/10^6 = 0", Doubt.UNDEFINED),
        (SCALARS, "sin(exp(10^6 + x^2)) = 0", Doubt.UNDEFINED),
        (SCALARS, "[1, 2; 0, 1]^(1/2) = [1, 1; 1, 1]", Doubt.UNDEFINED),
        (SCALARS, "[1/3, 1; 1/7, 3/7]^-1 = [1, 0; 0, 1]", Doubt.UNDEFINED),
        (SCALARS, "det(I_400) = 1", Doubt.TOO_LARGE),
    ],
)
def test_undecided_is_neither_equal_nor_different(declarations, claim, doubt):
    found = answer(declarations, claim)
    assert (found.equal, found.different, found.doubt) == (False, False, doubt)


n = ex.size("n")


@pytest.mark.parametrize(
    ("shape", "trait", "true", "false"),
    [
        ("1", "POSITIVE", "v > 0", "v > 1"),
        ("1", "PROBABILITY", "v (1 - v) > 0", "v < 1/2"),
        ("1", "WHOLE", "sin(pi v) = 0", "v > 0"),
        ("1", "POSITIVE_DEFINITE", "v > 0", "v < 1"),
        ("1", "ORTHONORMAL", "v^2 = 1", "v = 1"),
        ("n", "BINARY", "v .* v = v", "sum(v) = n"),
        ("n", "NONNEGATIVE", "abs(v) = v", "v <= 1"),
        ("n", "ORTHONORMAL", "v^T v = 1", "v >= 0"),
        ("n", "SUMS_TO_ONE", "sum(v) = 1", "v >= 0"),
        ("n", "SUMS_TO_ONE POSITIVE", "||v||_1 = 1", "v_1 = v_2"),
        ("n", "SUMS_TO_ONE BINARY", "v^T v = 1", "v_1 = 1"),
        ("nn", "SYMMETRIC", "v = v^T", r"v \succeq 0"),
        ("nn", "SKEW", "v = -v^T", "v = 0"),
        ("nn", "DIAGONAL", "v = diag(diag(v))", "v = v_11 I"),
        ("nn", "POSITIVE_DEFINITE", r"v \succ 0", "v = diag(diag(v))"),
        ("nn", "ORTHONORMAL", "v v^T = I", "v = v^T"),
        ("nn", "ORTHONORMAL SYMMETRIC", "v v = I", "v = I"),
        ("nn", "SUMS_TO_ONE", "sum(v) = n", "v = v^T"),
        ("nn", "SUMS_TO_ONE SYMMETRIC", "sum(v) v = n v^T", "v = I"),
    ],
)
def test_a_trait_gives_what_it_says_and_no_more(shape, trait, true, false):
    declared = {"1": "v in R; x in R^n", "n": "v in R^n", "nn": "v in R^(n x n)"}[shape]
    plain, true, false, _ = read(declared, "v", true, false)
    name = ex.Name("v", plain.shape, [ex.Trait[word] for word in trait.split()])
    assert holds(ex.replace(true, {plain: name})).equal
    assert holds(ex.replace(false, {plain: name})).different


@pytest.mark.parametrize(
    ("declarations", "left", "sign", "right"),
    [
        (VECTORS, "x - x + 1", "=", "1"),
        (SYSTEM, "A", "=", "A^T"),
        (SYSTEM, "A", "succeq", "0"),
        (SYSTEM, "x", "in", "im(A)"),
        (SYSTEM, "x", "perp", "b"),
    ],
)
def test_shapes_must_fit(declarations, left, sign, right):
    left, right, _ = read(declarations, left, right)
    found = compare(left, right) if sign == "=" else holds(ex.Relation(left, sign, right))
    assert found.different and "shapes" in found.reason


def test_a_long_free_index_is_tried_at_its_ends_and_middle():
    k = ex.Index("k", ex.ONE, ex.Number(11))
    for place in (1, 2, 3, 6, 9, 10, 11):
        assert compare(ex.Indicator(ex.Relation(k, "=", ex.Number(place))), ex.ZERO).different


def test_an_entry_before_the_first_is_out_of_range():
    x, k = ex.Name("x", (n, ex.ONE)), ex.index_over("k", n)
    for shift in (ex.MINUS_ONE, ex.ONE):
        entry = ex.Entry(x, ex.offset(k, shift))
        assert compare(entry, entry).out_of_range


@pytest.mark.parametrize(
    ("declarations", "claim", "conditions"),
    [
        (SQUARES, "A^-2 A^2 = I", ["A is invertible"]),
        (SQUARES, "A^2 = A A", []),
        (SQUARES + "; A is invertible", "A^-1 A = I", []),
        (SCALARS, "[1, 0; 0, 2]^-1 = [1, 0; 0, 1/2]", []),
        (VECTORS, "grad_x ||x|| = x/||x||", ["away from the kink at x = 0"]),
        (VECTORS, "grad_x ||x||^2 = 2 x", []),
        (SCALARS, "d/dx max(x, y) = (1 + sign(x - y))/2", ["away from the kink at x = y"]),
        ("x > 0", "d/dx abs(x) = 1", []),
        ("x > 0; y > 0", "d/dx min(x, y) = (1 - sign(x - y))/2", ["away from the kink at x = y"]),
        (SCALARS, "abs(x)^3 = abs(x^3)", []),
    ],
)
def test_conditions(declarations, claim, conditions):
    found = answer(declarations, claim)
    assert found.equal and list(found.conditions) == conditions


@pytest.mark.parametrize(
    ("declarations", "premise", "conclusion", "outcome"),
    [
        (SCALARS, "x = y", "2 x = 2 y + 1/10^6", "different"),
        (SCALARS, "x - y = 0", "x - y + x/10^6 = 0", "different"),
        (SCALARS, "x - x = 0", "x = y", "different"),
        (SCALARS, "x = y", "x > y", "different"),
        (SCALARS, "x > y", "x = y", "different"),
        (SCALARS, "x > y", "x + 1 > y", "equal"),
        (SCALARS, "x^2 = y^2", "x = y", "undecided"),
        (SCALARS, "x^2 = y^2", "x = -y", "undecided"),
        (SCALARS, "x^2 = 4", "x = 3", "different"),
        (SCALARS, "exp(x) + y^2 = 0", "2 exp(x) = -2 y^2", "equal"),
        (SCALARS, "exp(x) + y^2 = 0", "x = 1", "undecided"),
        (SQUARES + "; c in R", "A x = c x", "B x = c x", "different"),
    ],
)
def test_premises(declarations, premise, conclusion, outcome):
    x, premise, conclusion, facts = read(declarations, "x", premise, conclusion)
    assert follows(premise, conclusion, facts, [x]).outcome == outcome


def test_a_root_that_the_search_cannot_find_is_the_only_one_on_condition():
    far, near, root, two, _ = read("x in R", "log(x) = 90", "x^2 = 4", "x = exp(90)", "x = 2")
    assert "no solution besides" in follows(far, root).conditions[-1]
    assert follows(near, two).doubt is Doubt.SOME_SOLUTIONS


def test_the_quick_filter_passes_only_what_it_has_seen_agree():
    x, near, size, nowhere, _ = read(SCALARS, "x", "x + 1/10^9", "abs(x)", "log(-x^2)")
    quick = QuickFilter([x])
    assert quick.may_be_equal(x, x)
    assert not any(quick.may_be_equal(x, other) for other in (near, size, nowhere))
    assert not quick.may_be_equal(ex.negative(x), size)
    assert not QuickFilter([nowhere]).may_be_equal(x, x)


def test_an_exact_value_is_a_simple_fraction_or_nothing():
    third, root, near, _ = read(SCALARS, "1/2 - 1/6", "sqrt(2)", "1/3 + 1/10^9")
    assert str(exact_value(third)) == "1/3"
    assert exact_value(root) is exact_value(near) is None


def test_a_counterexample_keeps_to_the_assumptions():
    declared = "A in R^(2 x 2); A is invertible; c in R; c != 0"
    (_, matrix), (_, c) = answer(declared, "tr(A) c = 100").counterexample.values
    p, q, r, s = (cell.value for cell in matrix.args)
    assert p * s != q * r and c.value != 0


def test_only_large_sizes_become_letters_and_they_keep_their_order():
    assert generalised(read("x in R^12", "x")[:1]) is None
    declared = "A in R^(500 x 100); x in R^100"
    assert answer(declared, r"A^T A \succ 0").equal
    assert answer(declared, "sum(x - x + 1) - 1 = 99").equal
    assert not answer(declared, "sum(x - x + 1) = 99").equal
    assert not answer(declared, "sum(x - x + 1) = 500").equal


def test_a_skew_variable_moves_only_among_skew_matrices():
    s, b = ex.Name("S", (n, n), [ex.Trait.SKEW]), ex.Name("B", (n, n))
    slope = ex.Derivative(ex.Inner(b, s), s)
    assert compare(slope, ex.times(ex.HALF, ex.minus(b, ex.transpose(b)))).equal
    assert compare(slope, b).different


def test_what_cannot_be_evaluated_is_undecided_and_says_why():
    x, t = ex.Name("x", (n, ex.ONE)), ex.Name("t")
    beyond = ex.Entry(x, ex.offset(n, ex.ONE))
    for formula, why in [
        (ex.Integral(t, t, ex.ZERO, x), "not an integral along a line"),
        (ex.Derivative(ex.Total(x), ex.times(ex.TWO, x)), "not a variable"),
        (beyond, "out of range"),
    ]:
        assert why in compare(formula, formula).reason
    assert answer(SCALARS + "; x^2 < -1", "x = y").reason.endswith(
        "tried: no point was found that meets what is assumed"
    )


def test_a_fact_may_have_a_name_on_both_sides_or_set_a_vector_to_zero():
    x, fact, zero, _ = read("x in R; v in R^n", "x", "x = 2 - x", "v = 0")
    assert compare(x, ex.ONE, [fact]).equal
    v = zero.left
    assert compare(ex.Total(ex.plus(v, ex.ONE)), v.shape[0], [ex.Relation(v, "=", ex.ZERO)]).equal
    assert compare(v.shape[0], ex.ONE, [ex.Relation(v, "=", ex.ZERO)]).different


def test_a_fact_about_other_names_of_the_same_size_is_left_out():
    assert answer(VECTORS + "; y^T y < -1", "sum(2 x) = 2 sum(x)").equal


def test_an_inequality_on_a_gradient_is_tried_entry_by_entry():
    assert answer(VECTORS, "grad_x sum(x) <= x - x + 2").equal
    assert answer(VECTORS, "grad_x sum(x) >= x - x + 2").different


def test_a_premise_and_its_conclusion_may_differ_in_shape():
    premise, conclusion, _ = read(VECTORS, "x = y", "sum(x) = sum(y)")
    assert follows(premise, conclusion).equal


def test_the_unknowns_given_are_the_ones_solved_for():
    x, premise, conclusion, _ = read(SYSTEM, "x", "A x = 0", "2 x = 0")
    assert follows(premise, conclusion, (), [x]).different
    a, c, product, zero, _ = read("a in R; c in R", "a", "c", "a c = 0", "a = 0")
    assert follows(product, zero, (), [a]).equal
    assert not follows(product, zero, (), [c]).equal


def test_a_counterexample_leaves_out_the_sizes_that_its_arrays_show():
    example = answer(VECTORS, "x = y").counterexample
    assert [name.text for name, _ in example.values] == ["x", "y"]


@pytest.mark.parametrize(
    ("declarations", "true", "false"),
    [
        (SCALARS, r"||[1; -3]||_\infty = 3", r"||[1; -3]||_\infty = 1"),
        (SQUARES, "ker(A^T A + I) = 0", "im(A) = 0"),
        (VECTORS, "sum_{i=1}^{n-3} 1 >= 2", "sum_{i=1}^{n-3} 1 = 2"),
    ],
)
def test_pairs(declarations, true, false):
    assert answer(declarations, true).equal and answer(declarations, false).different


def test_a_subspace_is_not_compared_with_a_vector():
    space, vector, _ = read(SQUARES, "im(A)", "x")
    assert compare(space, vector).doubt is Doubt.UNDEFINED
    assert str(compare(space, ex.zeros(space.shape)).counterexample).endswith("it fails")
    assert str(compare(ex.zeros(space.shape), space).counterexample).endswith("it fails")


def test_a_rule_on_indices_that_a_claim_lacks_is_left_out():
    i, k = ex.index_over("i", n), ex.index_over("k", n)
    assert holds(ex.Relation(i, "<=", n), [ex.Relation(i, "!=", k)]).equal


def test_no_draw_favours_a_sign_or_a_diagonal_unasked():
    assert answer(SQUARES + r"; A \succ 0", "A >= 0").different
    assert answer(SQUARES, "A_12^2 + A_21^2 <= 2 (A_11^2 + A_22^2)").different
