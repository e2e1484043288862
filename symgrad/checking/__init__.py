"""Checking a document, a formula or a function, and grading a folder."""

from symgrad.checking.answers import check_answer
from symgrad.checking.documents import check
from symgrad.checking.functions import check_function
from symgrad.checking.grading import grade
