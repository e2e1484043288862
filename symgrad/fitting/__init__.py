"""A model and a table become a cost: losses, starting values, estimates and statistics."""

from symgrad.fitting.column_names import ColumnNames, words_in
from symgrad.fitting.estimation import estimate
from symgrad.fitting.losses import LOSS_LETTERS, LOSSES, REGULARISERS, named_loss
from symgrad.fitting.model import Model
from symgrad.fitting.model_text import ModelStatement, build_model, read_penalty, read_statement
from symgrad.fitting.regression import Regression
from symgrad.fitting.statistics import Statistics
