"""`fit`: a model and a table become a cost, which is derived and minimised."""

from symgrad.model.fitting import fit
