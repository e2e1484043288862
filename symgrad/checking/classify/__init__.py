"""Stage 3: each relation gets its role, and the context that is in force where it stands.

A role rests on the form of a line and on what came before, never on whether the line is true.
"""

from symgrad.checking.classify.links import links_of
