"""Stage 2: passages become problems, their parts, sentences, and chains of sides."""

from symgrad.checking.segment import prose
from symgrad.checking.segment.chains import Chain, Side, chains_of
from symgrad.checking.segment.problems import NewPart, Problem, Written, problems_in
from symgrad.checking.segment.prose import Sentence
from symgrad.checking.segment.separators import outer_marks
