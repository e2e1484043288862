"""Conventions about shapes: is this a scalar, a column, a row or a matrix?

The rules of inference call `Sketch.guess(site, written, *parts)`, which tries the rows of that
site in this order. A row only wishes, and has fired if its wish ruled some kind out.
"""

from collections.abc import Callable

from symgrad.notation.conventions.table import Convention, Genre, Place, Trigger, convention
from symgrad.notation.inference import kinds
from symgrad.notation.inference.kinds import ANY, ARRAY, COLUMN, MATRIX, ROW, SCALAR, Rank, table

_COEFFICIENTS = {"lambda", "alpha", "gamma", "eta", "sigma", "epsilon", "tau", "rho", "kappa", "t"}
_DATA_LETTERS = frozenset("pquvwxyzAPWXYZ")
_APPLIED = table((MATRIX, COLUMN | MATRIX))
_ALIKE = table((COLUMN, COLUMN, COLUMN), (MATRIX, MATRIX, MATRIX))


def shape(
    site: str,
    rank: Rank,
    allowed: kinds.Table | int,
    fires: str,
    spares: str,
    genres: Genre = Genre.ALL,
) -> Callable[[Trigger], Convention]:
    return convention(fires, spares, genres, site=site, rank=rank, allowed=allowed)


# Names


@shape("name", Rank.CAPITAL, SCALAR | MATRIX, "f(x) = x + C", "C in R; f(x) = x + C")
def capital_is_no_vector(at: Place) -> bool:
    """A capital is a scalar or a matrix."""
    return at.text[0].isupper()


@shape("name", Rank.CONVENTION, MATRIX, "f(A) = ||A B||", "f(x) = x^2 + C")
def capital_is_matrix(at: Place) -> bool:
    """A capital that nothing else settles is a matrix."""
    return at.text[0].isupper()


@shape("name", Rank.SMALL, SCALAR | COLUMN, "f(x) = ||x||", "x in R^(m x n); f(x) = ||x||")
def small_letter_is_no_matrix(at: Place) -> bool:
    """A small letter is a scalar or a column."""
    return not at.text[0].isupper()


@shape("name", Rank.CONVENTION, COLUMN, "f(x) = sum_i ||A x_i||", "f(x) = x^2")
def small_letter_is_column(at: Place) -> bool:
    """A small letter that nothing else settles is a column."""
    return not at.text[0].isupper()


@shape("name", Rank.LIKELY, SCALAR, "c > 0; f(x) = c x^T x", "c > 0; f(x) = sum_i c_i x_i")
def bounded_name_is_scalar(at: Place) -> bool:
    """The c of c > 0 is a scalar, unless it has an index somewhere."""
    return at.parts[0].declared.bounded and at.text not in at.survey.indexed


@shape("name", Rank.COEFFICIENT, SCALAR, "f(x) = ||x lambda||", "f(k) = sum((y - exp(-k t))^2)")
def coefficient_letter_is_scalar(at: Place) -> bool:
    """λ, α, t and their like are scalars, but in a total t is the times of the samples."""
    are_times = at.text == "t" and at.survey.has_totals
    return at.text.partition("_")[0] in _COEFFICIENTS and not are_times


@shape("mention", Rank.FIRM, ARRAY, r"f(x) = ||x|| + \mathbf{b}", "f(x) = ||x|| + b")
def bold_is_array(at: Place) -> bool:
    """A bold letter is a vector or a matrix."""
    return at.written.stem.font == "bold"


@shape("cost", Rank.COST, SCALAR, "f(x) = sin(x)", "f(x) = ||x||")
def cost_is_scalar(at: Place) -> bool:
    """What is minimised or differentiated is a scalar."""
    return True


@shape("pure parameter", Rank.POWERED, SCALAR, "g(u) = sin(u); f(x) = sum(g(x))", "f(u) = sin(u)")
def plain_function_is_of_scalars(at: Place) -> bool:
    """A function such as σ(t) is of scalars, and is lifted to each shape that it meets."""
    return not at.written.has("sub")


# Sums and products


@shape("term", Rank.MATCHED, kinds.SAME, "f(x) = x^T x + c", "c in R; f(x) = x^T x + c")
def terms_are_alike(at: Place) -> bool:
    """Terms have one shape, unless they are numbers or declared scalars."""
    term = at.written.unsigned
    is_number = not term.letters and not term.has("ones", "zeros", "list", "matrix")
    return not is_number and not at.scope.is_scalar(term.spelling)


@shape("product", Rank.CLOSED, ANY & ~ROW, "f(x) = w^T x", "f(x) = w x")
def row_is_closed(at: Place) -> bool:
    """wᵀx is a scalar, not a row times a scalar."""
    return any(factor.op in ("transpose", "prime") for factor in at.written.args[:-1])


def _ends_like_ax(at: Place) -> bool:
    matrix, vector = (f.stem.text if f.spelling else "" for f in at.written.args[-2:])
    return matrix[:1].isupper() and matrix not in ("N", "T") and vector.islower() and vector != "t"


@shape(
    "last factors",
    Rank.COEFFICIENT,
    _APPLIED,
    "X in R^(n x d); f(A) = sum_i |A x_i|",
    "f(x) = ||A x||",
    ~Genre.DOCUMENT,
)
def summed_product_may_be_applied(at: Place) -> bool:
    """In a sum with no other sign of arrays, as of V sᵢ/(K + sᵢ), Ax is only a weak hint."""
    scripts = at.written.args[-1].scripts
    summed = any(script.letters & at.sketch.locals.keys() for script in scripts)
    return _ends_like_ax(at) and summed and not at.survey.has_arrays


@shape("last factors", Rank.APPLIED, _APPLIED, "f(x) = ||A x||", "f(x) = ||N x||")
def matrix_is_applied(at: Place) -> bool:
    """Ax is a matrix times a vector."""
    return _ends_like_ax(at) and not at.sketch.guesses.applies(summed_product_may_be_applied, at)


@shape("leading factor", Rank.COEFFICIENT, SCALAR, "f(x) = ||c x||", "f(x) = ||C x||")
def leading_letter_is_coefficient(at: Place) -> bool:
    """The c of cx is a scalar."""
    return at.text[:1].islower()


@shape("star", Rank.COEFFICIENT, _ALIKE, "f(p) = sum(y * log(p))", "f(w) = sum(w * x)")
def data_multiply_entrywise(at: Place) -> bool:
    """In code, y * log(p) multiplies entry by entry, but the w of w * x is a coefficient."""
    sides = at.written.args
    is_slope = "w" in at.written.letters and all(side.spelling for side in sides)
    return not is_slope and all(side.letters & _DATA_LETTERS for side in sides)


@shape("dot", Rank.LIKELY, table((COLUMN, COLUMN)), "f(w) = w · x", "f(a) = a · x")
def weights_dot_vector(at: Place) -> bool:
    """w · x, θ · x and β · x are inner products."""
    left, right = at.written.args
    return left.spelling in ("w", "theta", "beta") and bool(right.spelling)


@shape("before dot", Rank.COEFFICIENT, SCALAR, "f(x) = ||sin(c) · x||", "f(w) = w · x")
def scalar_before_dot(at: Place) -> bool:
    """What stands before a dot is a scalar."""
    return True


@shape("denominator", Rank.COEFFICIENT, SCALAR, "f(x) = x^T (x/c)", "f(x) = ||x||/c")
def denominator_is_scalar(at: Place) -> bool:
    """One divides by a scalar."""
    return True


# Powers


def _is_inverted_capital(at: Place) -> bool:
    base, exponent = at.written.args
    return base.spelling[:1].isupper() and exponent.op == "negative"


@shape("exponent", Rank.LIKELY, SCALAR, "f(x) = sum(x^p)", "f(x) = sum(e^x)")
def exponent_is_scalar(at: Place) -> bool:
    """An exponent is a scalar, except that of e."""
    return at.written.args[0].spelling != "e"


@shape("base", Rank.LIKELY, MATRIX, "f(x) = x^T A^-1 x", "f(x) = x^T x a^-1")
def inverted_capital_is_matrix(at: Place) -> bool:
    """The A of A⁻¹ is a matrix."""
    return _is_inverted_capital(at)


@shape("base", Rank.POWERED, SCALAR, "f(x) = x^2", "f(x) = sum(x^2)")
def powered_name_is_scalar(at: Place) -> bool:
    """The x of x² is a scalar, if nothing in the text is plainly an array."""
    is_name = bool(at.written.args[0].spelling)
    return is_name and not _is_inverted_capital(at) and not at.survey.has_arrays


# Bars and brackets


@shape("in bars", Rank.COEFFICIENT, SCALAR, "f(x) = |x|", "f(x) = |x| + x^T x")
def letter_in_bars_is_scalar(at: Place) -> bool:
    """|x| is an absolute value, if nothing in the text is plainly an array."""
    return at.text.islower() and not at.survey.has_arrays


@shape("bars", Rank.FIRM, SCALAR, r"f(x) = |\mathbf{x}|", "f(x) = |x|")
def bold_in_bars_is_length(at: Place) -> bool:
    """Bars round a bold letter give a scalar."""
    return at.written.stem.font == "bold"


@shape("list", Rank.COEFFICIENT, COLUMN, "f(x) = ||(x^2, 2)||", "f(x) = ||[x^2, 2]||")
def round_list_is_column(at: Place) -> bool:
    """(a, b) is a column."""
    return at.written.text == "()"


@shape("list", Rank.COEFFICIENT, ROW | MATRIX, "f(x) = ||[x^2, 2]||", "f(x) = ||(x^2, 2)||")
def square_list_is_row(at: Place) -> bool:
    """[a, b] is a row."""
    return at.written.text != "()"


# Derivatives


@shape(
    "variable",
    Rank.COEFFICIENT,
    SCALAR,
    "f(x) = d/dc (x^T x); g(x) = x^T x",
    "f(x) = ||∇_x ||x|| ||",
)
def upright_derivative_is_by_scalar(at: Place) -> bool:
    """The x of d/dx is a scalar."""
    return at.written.text == "d"


@shape("variable", Rank.LIKELY, ARRAY, "f(x) = ∇_x sin(a x)", "f(x) = d/dx sin(x)")
def gradient_is_by_array(at: Place) -> bool:
    """The x of ∇ₓ is a vector or a matrix."""
    return at.written.text == "nabla"


@shape("set to 0", Rank.FIRM, SCALAR, "f(x) = ||x + t u|| at t = 0", "f(x) = ||x + c u|| at c = 0")
def step_is_scalar(at: Place) -> bool:
    """The α of "at α = 0" is a scalar."""
    return at.written.text in _COEFFICIENTS


@shape("set to 0", Rank.COEFFICIENT, SCALAR, "f(x) = x^2 at c = 0", "f(x) = x^2 at t = 0")
def zeroed_name_is_scalar(at: Place) -> bool:
    """So, less surely, is any other name that is set to 0."""
    return at.written.text not in _COEFFICIENTS
