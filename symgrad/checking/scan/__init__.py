"""A document as passages of prose and maths that know their source lines."""

from symgrad.checking.scan.documents import Document, inputs_of, read_file, read_preamble, read_text
from symgrad.checking.scan.files import SUFFIXES, file_text
from symgrad.checking.scan.passages import Original, Passage
from symgrad.checking.scan.piles import is_pile, submissions
