"""Stage 5: from what the judge found to a status that a marker can act on.

That a line fails as read shows little, since the reading may be at fault. It is `wrong` only on
further evidence: one small edit mends it, or nothing in it is unknown.
"""

from symgrad.checking.explain.final_answers import final_answers
from symgrad.checking.explain.outcome import Outcome
from symgrad.checking.explain.verdicts import outcomes_of
