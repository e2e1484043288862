"""Checking a person's derivation line by line, an answer, or a NumPy gradient."""

from symgrad.checking.answers import check_answer
from symgrad.checking.document import check_document
from symgrad.checking.findings import Answer, Finding, Hint, Proofreading, Status, Verdict
from symgrad.checking.numpy_gradients import check_function
from symgrad.checking.problem_statement import statements_in
from symgrad.checking.scan import (
    SUFFIXES,
    Document,
    Passage,
    file_text,
    inputs_of,
    is_pile,
    read_file,
    read_preamble,
    read_text,
    submissions,
)
from symgrad.checking.slips import diagnose, plant_slip
