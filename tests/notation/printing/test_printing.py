from fractions import Fraction

import pytest
import sympy

from symgrad import expr as ex
from symgrad.errors import LimitError, SymgradError
from symgrad.expr import Node
from symgrad.notation.printing import Style, latex, unicode
from symgrad.notation.printing.layout import RULES

m, n = ex.size("m"), ex.size("n")
A, S = ex.Name("A", (m, n)), ex.Name("S", (n, n))
x, u, b = ex.Name("x", (n, ex.ONE)), ex.Name("u", (n, ex.ONE)), ex.Name("b", (m, ex.ONE))
s, t, alpha = ex.Name("s"), ex.Name("t"), ex.Name("alpha")
i, k = ex.Index("i", ex.ONE, m), ex.Index("k", ex.ONE, n)
samples = ex.Name("X", (m, n), look=ex.Look(row="x", raised=True))
residual = ex.minus(ex.times(A, x), b)
f = ex.Use(ex.Definition(ex.Name("f"), ex.Power(ex.Norm(residual, ex.TWO), ex.TWO), x), x)
g = ex.Use(ex.Definition(ex.Name("g"), ex.times(s, t), s, t), s, t)
p = ex.Use(ex.Definition(ex.Name("p", b.shape), ex.Table(ex.Apply("sigmoid", ex.Entry(b, i)), i)))
square = ex.Times(ex.Transpose(x), x)

EXAMPLES = [
    (f.definition, "f(x) = ‖Ax − b‖²", r"f(x) = \lVert A x - b \rVert^2"),
    (p.definition, "pᵢ = σ(bᵢ)", r"p_i = \sigma(b_i)"),
    (ex.times(ex.TWO, ex.Transpose(A), residual), "2Aᵀ(Ax − b)", r"2 A^\top (A x - b)"),
    (ex.Transpose(ex.MatrixPower(S, ex.MINUS_ONE)), "S⁻ᵀ", r"S^{-\top}"),
    (ex.Times(square, S), "(xᵀx)S", r"(x^\top x) S"),
    (ex.Times(ex.TWO, square), "2xᵀx", r"2 x^\top x"),
    (ex.Times(ex.HALF, s), "½s", r"\frac{1}{2} s"),
    (ex.Times(ex.Number(Fraction(2, 3)), s), "(2/3)s", r"\frac{2}{3} s"),
    (ex.Times(ex.TWO, ex.Quotient(ex.ONE, n)), "2·1/n", r"2 \cdot \frac{1}{n}"),
    (ex.Plus(s, ex.Times(ex.MINUS_ONE, ex.Plus(t, ex.ONE))), "s − (t + 1)", "s - (t + 1)"),
    (ex.Power(ex.Number(-2), ex.TWO), "(−2)²", "(-2)^2"),
    (ex.Power(S, ex.TWO), "S^{⊙2}", r"S^{\odot 2}"),
    (ex.MatrixPower(S, ex.TWO), "S²", "S^2"),
    (ex.Power(ex.E, S), "exp(S)", r"\exp(S)"),
    (ex.Hadamard(ex.times(S, x), u), "(Sx) ⊙ u", r"(S x) \odot u"),
    (ex.Times(S, ex.Quotient(x, u)), "S(x ⊘ u)", r"S (x \oslash u)"),
    (ex.Power(ex.Apply("tanh", s), ex.TWO), "tanh²(s)", r"\tanh^2(s)"),
    (ex.Times(ex.Apply("log", s), ex.Apply("log", t)), "log(s) log t", r"\log(s) \log t"),
    (ex.Power(ex.Apply("log", s), ex.TWO), "(log s)²", r"(\log s)^2"),
    (ex.Times(ex.Sum(ex.Entry(b, i), i), s), "(∑ᵢ₌₁ᵐ bᵢ)s", r"\left( \sum_{i=1}^m b_i \right) s"),
    (ex.Sum(ex.Plus(ex.Entry(b, i), s), i), "∑ᵢ₌₁ᵐ (bᵢ + s)", r"\sum_{i=1}^m (b_i + s)"),
    (ex.Row(A, i), "aᵢ", "a_i"),
    (ex.Row(samples, i), "x⁽ⁱ⁾", "x^{(i)}"),
    (ex.Entry(samples, i, k), "xₖ⁽ⁱ⁾", "x_k^{(i)}"),
    (ex.Column(ex.Identity(n), k), "eₖ", "e_k"),
    (ex.Indicator(ex.Relation(i, "=", k)), "δᵢₖ", r"\delta_{ik}"),
    (ex.Indicator(ex.Relation(s, ">", ex.ZERO)), "𝟙[s > 0]", r"\mathbf{1}[s > 0]"),
    (ex.Table(ex.Row(A, i), i), "[aᵢᵀ]ᵢ₌₁ᵐ", r"[a_i^\top]_{i=1}^m"),
    (
        ex.Blocks([[ex.ONE, s], [t, ex.TWO]]),
        "[1, s; t, 2]",
        r"\begin{bmatrix} 1 & s \\ t & 2 \end{bmatrix}",
    ),
    (ex.Space("perp", ex.Space("im", A)), "im(A)^⊥", r"\operatorname{im}(A)^{\perp}"),
    (ex.Number(Fraction(11, 10), True), "1.1", "1.1"),
    (ex.Number(Fraction(3, 10**12), True), "3·10⁻¹²", r"3 \cdot 10^{-12}"),
    (ex.Name("theta_hat_0"), "θ̂₀", r"\hat{\theta}_0"),
    (ex.times(s, ex.Name("weeks")), "s·weeks", r"s \cdot \mathrm{weeks}"),
    (ex.times(ex.Name("p"), ex.Name("i")), "p i", "p i"),
    (ex.Derivative(f, x, "nabla"), "∇f(x)", r"\nabla f(x)"),
    (ex.Derivative(ex.Derivative(f, x, "nabla"), x), "∇²f(x)", r"\nabla^2 f(x)"),
    (ex.At(ex.Derivative(f, x, "nabla"), x, ex.Name("x_0", x.shape)), "∇f(x₀)", r"\nabla f(x_0)"),
    (
        ex.Derivative(ex.Use(f.definition, ex.times(S, x)), x, "nabla"),
        "∇_x(f(Sx))",
        r"\nabla_x \bigl(f(S x)\bigr)",
    ),
    (
        ex.Derivative(ex.Derivative(g, t), s),
        "∂²g/∂s∂t",
        r"\frac{\partial^2 g}{\partial s \, \partial t}",
    ),
    (ex.Directional(f, x, u), "D[u]f(x)", "D[u]f(x)"),
    (
        ex.At(ex.Derivative(ex.times(alpha, s), alpha, "d"), alpha, ex.ZERO),
        "d/dα [αs] at α=0",
        r"\left. \frac{d}{d\alpha} [\alpha s] \right|_{\alpha=0}",
    ),
    (ex.Integral(ex.Power(s, ex.TWO), s, ex.ZERO, ex.ONE), "∫₀¹ s² ds", r"\int_0^1 s^2 \, ds"),
    # Letters that the user has taken lose their usual sense.
    (ex.times(ex.Name("e"), ex.Power(ex.E, s)), "e exp(s)", r"e \exp(s)"),
    (ex.Power(s, ex.Name("T")), "s^{1·T}", r"s^{1 \cdot T}"),
    (ex.Quotient(ex.Name("d"), ex.times(ex.Name("d"), s)), "d/(d·s)", r"\frac{d}{d \cdot s}"),
    (
        ex.Plus(ex.Name("I", S.shape), ex.Identity(n)),
        "I + diag(𝟏ₙ)",
        r"I + \operatorname{diag}(\mathbf{1}_n)",
    ),
    (ex.times(ex.Name("sigma"), ex.Plus(s, t)), "σ·(s + t)", r"\sigma \cdot (s + t)"),
    (ex.times(ex.Name("a"), ex.Row(A, i)), "aA_{i,:}ᵀ", r"a A_{i,:}^\top"),
    (ex.times(ex.Entry(b, i), ex.Sum(ex.Entry(b, i), i)), "bᵢ ∑ⱼ₌₁ᵐ bⱼ", r"b_i \sum_{j=1}^m b_j"),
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
    node = ex.times(alpha, ex.Transpose(A), residual)
    assert latex(node, Style(bold=True, transpose="T")) == (
        r"\alpha \mathbf{A}^T (\mathbf{A} \mathbf{x} - \mathbf{b})"
    )
    assert latex(node, Style(shapes=True)) == (
        r"\alpha {\underbrace{A^\top}_{n \times m}} {\underbrace{(A x - b)}_{m \times 1}}"
    )
    with pytest.raises(SymgradError, match="Choose from top"):
        Style(transpose=r"\input{x}")


def test_a_column_title_stays_text():
    title = ex.Name("\\input{x} $5 <b>\x1b")
    assert unicode(title) == "`\\input{x} $5 <b> `"
    assert latex(title) == r"\mathrm{\backslash input\lbrace x\rbrace \ \$5\ {<}b{>}\ }"


def test_a_formula_that_doubles_at_each_level_is_refused():
    node = s
    for _ in range(60):
        node = ex.Times(ex.Apply("sin", node), ex.Apply("cos", node))
    with pytest.raises(LimitError, match="Give its repeated parts names"):
        str(node)
