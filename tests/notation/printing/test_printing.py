from fractions import Fraction

import pytest
import sympy

from symgrad.errors import LimitError, SymgradError
from symgrad.expr import (
    HALF,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Apply,
    At,
    Blocks,
    Column,
    Definition,
    Derivative,
    Directional,
    E,
    Entry,
    Hadamard,
    Identity,
    Index,
    Indicator,
    Integral,
    Look,
    MatrixPower,
    Name,
    Node,
    Norm,
    Number,
    Plus,
    Power,
    Quotient,
    Relation,
    Row,
    Space,
    Sum,
    Table,
    Times,
    Transpose,
    Use,
    minus,
    size,
    times,
)
from symgrad.notation.printing import Style, latex, unicode
from symgrad.notation.printing.layout import RULES

m, n = size("m"), size("n")
A, S = Name("A", (m, n)), Name("S", (n, n))
x, u, b = Name("x", (n, ONE)), Name("u", (n, ONE)), Name("b", (m, ONE))
s, t, alpha = Name("s"), Name("t"), Name("alpha")
i, k = Index("i", ONE, m), Index("k", ONE, n)
samples = Name("X", (m, n), look=Look(row="x", raised=True))
residual = minus(times(A, x), b)
f = Use(Definition(Name("f"), Power(Norm(residual, TWO), TWO), x), x)
g = Use(Definition(Name("g"), times(s, t), s, t), s, t)
p = Use(Definition(Name("p", b.shape), Table(Apply("sigmoid", Entry(b, i)), i)))
square = Times(Transpose(x), x)

EXAMPLES = [
    (f.definition, "f(x) = ‖Ax − b‖²", r"f(x) = \lVert A x - b \rVert^2"),
    (p.definition, "pᵢ = σ(bᵢ)", r"p_i = \sigma(b_i)"),
    (times(TWO, Transpose(A), residual), "2Aᵀ(Ax − b)", r"2 A^\top (A x - b)"),
    (Transpose(MatrixPower(S, MINUS_ONE)), "S⁻ᵀ", r"S^{-\top}"),
    (Times(square, S), "(xᵀx)S", r"(x^\top x) S"),
    (Times(TWO, square), "2xᵀx", r"2 x^\top x"),
    (Times(HALF, s), "½s", r"\frac{1}{2} s"),
    (Times(Number(Fraction(2, 3)), s), "(2/3)s", r"\frac{2}{3} s"),
    (Times(TWO, Quotient(ONE, n)), "2·1/n", r"2 \cdot \frac{1}{n}"),
    (Plus(s, Times(MINUS_ONE, Plus(t, ONE))), "s − (t + 1)", "s - (t + 1)"),
    (Power(Number(-2), TWO), "(−2)²", "(-2)^2"),
    (Power(S, TWO), "S^{⊙2}", r"S^{\odot 2}"),
    (MatrixPower(S, TWO), "S²", "S^2"),
    (Power(E, S), "exp(S)", r"\exp(S)"),
    (Hadamard(times(S, x), u), "(Sx) ⊙ u", r"(S x) \odot u"),
    (Times(S, Quotient(x, u)), "S(x ⊘ u)", r"S (x \oslash u)"),
    (Power(Apply("tanh", s), TWO), "tanh²(s)", r"\tanh^2(s)"),
    (Times(Apply("log", s), Apply("log", t)), "log(s) log t", r"\log(s) \log t"),
    (Power(Apply("log", s), TWO), "(log s)²", r"(\log s)^2"),
    (Times(Sum(Entry(b, i), i), s), "(∑ᵢ₌₁ᵐ bᵢ)s", r"\left( \sum_{i=1}^m b_i \right) s"),
    (Sum(Plus(Entry(b, i), s), i), "∑ᵢ₌₁ᵐ (bᵢ + s)", r"\sum_{i=1}^m (b_i + s)"),
    (Row(A, i), "aᵢ", "a_i"),
    (Row(samples, i), "x⁽ⁱ⁾", "x^{(i)}"),
    (Entry(samples, i, k), "xₖ⁽ⁱ⁾", "x_k^{(i)}"),
    (Column(Identity(n), k), "eₖ", "e_k"),
    (Indicator(Relation(i, "=", k)), "δᵢₖ", r"\delta_{ik}"),
    (Indicator(Relation(s, ">", ZERO)), "𝟙[s > 0]", r"\mathbf{1}[s > 0]"),
    (Table(Row(A, i), i), "[aᵢᵀ]ᵢ₌₁ᵐ", r"[a_i^\top]_{i=1}^m"),
    (Blocks([[ONE, s], [t, TWO]]), "[1, s; t, 2]", r"\begin{bmatrix} 1 & s \\ t & 2 \end{bmatrix}"),
    (Space("perp", Space("im", A)), "im(A)^⊥", r"\operatorname{im}(A)^{\perp}"),
    (Number(Fraction(11, 10), True), "1.1", "1.1"),
    (Number(Fraction(3, 10**12), True), "3·10⁻¹²", r"3 \cdot 10^{-12}"),
    (Name("theta_hat_0"), "θ̂₀", r"\hat{\theta}_0"),
    (times(s, Name("weeks")), "s·weeks", r"s \cdot \mathrm{weeks}"),
    (times(Name("p"), Name("i")), "p i", "p i"),
    (Derivative(f, x, "nabla"), "∇f(x)", r"\nabla f(x)"),
    (Derivative(Derivative(f, x, "nabla"), x), "∇²f(x)", r"\nabla^2 f(x)"),
    (At(Derivative(f, x, "nabla"), x, Name("x_0", x.shape)), "∇f(x₀)", r"\nabla f(x_0)"),
    (
        Derivative(Use(f.definition, times(S, x)), x, "nabla"),
        "∇_x(f(Sx))",
        r"\nabla_x \bigl(f(S x)\bigr)",
    ),
    (Derivative(Derivative(g, t), s), "∂²g/∂s∂t", r"\frac{\partial^2 g}{\partial s \, \partial t}"),
    (Directional(f, x, u), "D[u]f(x)", "D[u]f(x)"),
    (
        At(Derivative(times(alpha, s), alpha, "d"), alpha, ZERO),
        "d/dα [αs] at α=0",
        r"\left. \frac{d}{d\alpha} [\alpha s] \right|_{\alpha=0}",
    ),
    (Integral(Power(s, TWO), s, ZERO, ONE), "∫₀¹ s² ds", r"\int_0^1 s^2 \, ds"),
    # Letters that the user has taken lose their usual sense.
    (times(Name("e"), Power(E, s)), "e exp(s)", r"e \exp(s)"),
    (Power(s, Name("T")), "s^{1·T}", r"s^{1 \cdot T}"),
    (Quotient(Name("d"), times(Name("d"), s)), "d/(d·s)", r"\frac{d}{d \cdot s}"),
    (
        Plus(Name("I", S.shape), Identity(n)),
        "I + diag(𝟏ₙ)",
        r"I + \operatorname{diag}(\mathbf{1}_n)",
    ),
    (times(Name("sigma"), Plus(s, t)), "σ·(s + t)", r"\sigma \cdot (s + t)"),
    (times(Name("a"), Row(A, i)), "aA_{i,:}ᵀ", r"a A_{i,:}^\top"),
    (times(Entry(b, i), Sum(Entry(b, i), i)), "bᵢ ∑ⱼ₌₁ᵐ bⱼ", r"b_i \sum_{j=1}^m b_j"),
]


@pytest.mark.parametrize(("node", "text", "source"), EXAMPLES, ids=[e[1] for e in EXAMPLES])
def test_both_alphabets(node, text, source):
    assert (str(node), sympy.latex(node)) == (text, source)


def test_every_kind_of_node_has_a_rule():
    def leaves(kind):
        return [leaf for child in kind.__subclasses__() for leaf in leaves(child)] or [kind]

    kinds = [kind for kind in leaves(Node) if kind.__module__.startswith("symgrad.expr")]
    assert [kind for kind in kinds if kind not in RULES] == []


def test_style():
    node = times(alpha, Transpose(A), residual)
    assert latex(node, Style(bold=True, transpose="T")) == (
        r"\alpha \mathbf{A}^T (\mathbf{A} \mathbf{x} - \mathbf{b})"
    )
    assert latex(node, Style(shapes=True)) == (
        r"\alpha {\underbrace{A^\top}_{n \times m}} {\underbrace{(A x - b)}_{m \times 1}}"
    )
    with pytest.raises(SymgradError, match="Choose from top"):
        Style(transpose=r"\input{x}")


def test_a_column_title_stays_text():
    title = Name("\\input{x} $5 <b>\x1b")
    assert unicode(title) == "`\\input{x} $5 <b> `"
    assert latex(title) == r"\mathrm{\backslash input\lbrace x\rbrace \ \$5\ {<}b{>}\ }"


def test_a_formula_that_doubles_at_each_level_is_refused():
    node = s
    for _ in range(60):
        node = Times(Apply("sin", node), Apply("cos", node))
    with pytest.raises(LimitError, match="Give its repeated parts names"):
        str(node)
