"""Text to formulas and back: one grammar, shape inference, and the printers."""

from symgrad.notation import printing
from symgrad.notation.formulas import read_formula, read_model
from symgrad.notation.problems import name_text, read_problem
