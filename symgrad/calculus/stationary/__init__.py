"""Where the gradient is 0: closed forms, constraints, curvature, and updates that lead there."""

from symgrad.calculus.stationary.curvature import convexity
from symgrad.calculus.stationary.points import normal_equations, stationary_points
from symgrad.calculus.stationary.taylor import taylor
from symgrad.calculus.stationary.updates import update
