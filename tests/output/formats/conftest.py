import pytest

import symgrad as sg
from symgrad.expr import (
    ONE,
    Link,
    Name,
    Number,
    Prose,
    Quotient,
    Step,
    equation,
    plus,
    power,
    times,
)
from symgrad.output.page import (
    Display,
    Grid,
    Heading,
    Lines,
    Paragraph,
    Picture,
    Stated,
    Verbatim,
)

AWKWARD = (
    r"\input{x} \end{verbatim} 5% $a_b$ #1 & <b>*no*</b> [l](u) | ~^ größe 体重 ``` " + "\x1b[2J"
)


@pytest.fixture
def awkward_text():
    return AWKWARD


@pytest.fixture
def awkward_page():
    """Every kind of block, full of text that some format would take for markup."""
    name = Name(AWKWARD[:22] + "<b>&体")
    line = equation(Name("y"), times(Name("a"), name))
    words = Prose("{} and {}", AWKWARD, name)
    return [
        Heading(AWKWARD),
        Paragraph(words, "bad"),
        Stated("Given", [line], words),
        Lines([Step(line, words)]),
        Display(line, boxed=True),
        Grid([AWKWARD, "value"], [["*" + AWKWARD, "1.5"], [words, "-22.25"]]),
        Verbatim(AWKWARD + "\n  second line"),
    ]


@pytest.fixture
def long_page():
    """Sums, brackets, products and a fraction that are each far wider than a page."""
    x = Name("x")
    terms = [times(Number(k), power(x, Number(k)), Name(f"a_{k}")) for k in range(2, 32)]
    total = plus(*terms)
    forms = [
        total,
        times(Number(2), power(plus(Quotient(ONE, x), total), Number(2))),
        times(*[plus(x, Number(k)) for k in range(1, 30)]),
        Quotient(total, plus(ONE, total)),
    ]
    reason = Prose("a reason that is long enough " * 6)
    steps = [Step(equation(total, total), reason, Link.IMPLIES)]
    steps += [Step(equation(x, form), reason, Link.CONTINUES) for form in forms]
    return [
        Stated("Let", [equation(x, form) for form in forms[:2]]),
        Lines(steps),
        Display(equation(x, forms[3]), boxed=True),
        Paragraph(Prose("In a sentence, {} breaks too.", forms[1])),
    ]


@pytest.fixture(scope="session")
def varied_page():
    """Matrices of fractions, cases, thin spaces, names with signs, and the same in sentences."""
    huber = "f(w) = sum_{i=1}^n {1/2 (x_i^T w)^2 if |x_i^T w| <= 1; |x_i^T w| - 1/2 otherwise}"
    hessian = sg.Problem("f(x, y) = x^2 / y - exp(x y)").hessian()
    results = [
        hessian,
        sg.Problem(huber).gradient(),
        sg.Problem("f(S) = tr(S C) - log det S", let="S is positive definite").gradient(),
        sg.Problem("f(x) = int_0^x t^2 dt").gradient(),
        sg.fit("body_mass = a + b*t", {"body_mass": [1, 2, 4], "t": [1, 2, 3]}),
    ]
    sentence = Paragraph(Prose("So {} for {}.", hessian.working.results[0], Name("t 5% #&$")))
    return [*(block for result in results for block in result.page()), sentence]


@pytest.fixture
def picture():
    def draw():
        from matplotlib.figure import Figure

        figure = Figure((1, 1))
        figure.add_axes((0, 0, 1, 1)).plot([0, 1])
        return figure

    return Picture("../fit", draw, Prose("The fit"))
