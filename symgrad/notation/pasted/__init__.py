"""Pasted program code, read by its own language's rules. It is parsed, and never run."""

from symgrad.notation.pasted.listings import Listing, language_of
