import pytest

from symgrad import Problem
from symgrad.expr import ONE, TWO, Blocks, E, Link, Name, Prose, Step, equation, plus, power, times
from symgrad.output.formats.terminal import columns_of, terminal
from symgrad.output.page import Display, Grid, Heading, Lines

x, y, z = Name("x"), Name("y"), Name("z")


def test_signs_and_reasons_line_up():
    steps = [
        Step(equation(z, plus(x, ONE)), Prose(), Link.DEFINES),
        Step(equation(power(z, TWO), times(z, z)), Prose("definition")),
        Step(equation(times(z, z), times(z, plus(x, ONE))), Prose("put in {}", z), Link.CONTINUES),
        Step(equation(x, y), Prose("solve"), Link.IMPLIES, intro=Prose("Now solve.")),
    ]
    assert terminal([Lines(steps)]).splitlines() == [
        "Let  z = x + 1",
        "",
        "z² = zz          definition",
        "   = z(x + 1)    put in z",
        "",
        "Now solve.",
        "",
        "⇒ x = y    solve",
    ]


@pytest.mark.parametrize("columns", [60, 100])
def test_long_lines_break(long_page, columns):
    assert max(map(columns_of, terminal(long_page, columns).splitlines())) <= columns


def test_a_wide_matrix_stands_row_under_row():
    wide = plus(*(power(name, TWO) for name in (x, y, z)))
    matrix = Blocks([[wide, x], [y, wide], [wide, ONE]])
    assert terminal([Display(equation(Name("H", matrix.shape), matrix))]).splitlines() == [
        "H = [x² + y² + z², x;",
        "     y,            x² + y² + z²;",
        "     x² + y² + z², 1]",
    ]


def test_numbers_stand_flush_right():
    grid = Grid(["name", "value"], [["体重", "1.5"], ["b", "-22.25"]])
    assert terminal([grid]).splitlines()[2:] == ["体重     1.5", "b     -22.25"]


def test_no_control_character_gets_through(awkward_page):
    assert all(line.isprintable() for line in terminal(awkward_page).split("\n"))


def test_a_long_cell_wraps():
    lines = terminal([Grid(["line", "finding"], [["7", "word " * 12]])], 40).splitlines()
    assert lines[2:] == ["   7  " + " ".join(["word"] * 7), "      " + " ".join(["word"] * 5)]


def test_letters_are_taken_only_within_their_chapter():
    growth = Display(power(E, x))
    page = [Heading("One", 2), Display(Name("e")), growth, Heading("Two", 2), growth]
    assert terminal(page).split("\n\n") == ["One", "e", "exp(x)", "Two", "eˣ"]


def test_reasons_share_a_column_though_some_formulas_reach_into_it():
    decay = Problem("C(a, k) = sum_{i=1}^n (a exp(-k t_i) - y_i)^2").stationary_points()
    reasons = ("chain rule", "set ∂C", "against the", "put in the")
    lines = str(decay).splitlines()
    assert len({columns_of(s.split(r)[0]) for s in lines for r in reasons if r in s}) == 1
