from symgrad.notation.printing.alphabet import JOINT
from symgrad.notation.printing.width import width
from symgrad.output.formats.breaking import break_formula


def test_a_break_outside_brackets_is_preferred():
    assert break_formula("(a + b + c) + (d + e)", 18, 0, len, "·") == ["(a + b + c)", "+ (d + e)"]


def test_a_broken_product_shows_its_sign():
    assert break_formula(f"(a + b){JOINT}(c + d)", 9, 0, len, "·") == ["(a + b)", "·(c + d)"]


def test_parted_brackets_get_a_fixed_size():
    source = r"\left( \frac{a + b}{2} + \left( c \right) \right)"
    assert break_formula(source, 4.5, 0, width, "") == [
        r"\biggl( \frac{a + b}{2}",
        r"+ \left( c \right) \biggr)",
    ]
