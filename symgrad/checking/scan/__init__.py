"""A .tex, .md, .ipynb or plain file as passages of prose and maths that know their source lines."""

from symgrad.checking.scan.documents import SUFFIXES, read_file, read_text
from symgrad.checking.scan.passages import Passage
