"""The rules of differentiation, and the methods that apply them step by step."""

from symgrad.calculus.derivatives import derivative, evaluate_derivatives
