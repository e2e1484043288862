"""A model and a table become a cost: losses, starting values, estimates and statistics."""

from symgrad.fitting.arguments import Source, read_regression
from symgrad.fitting.estimation import estimate
from symgrad.fitting.regression import Regression
from symgrad.fitting.statistics import Statistics
