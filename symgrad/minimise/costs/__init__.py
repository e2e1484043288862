"""Formulas and data as a `Cost`: a function of one flat vector, with its derivatives."""
