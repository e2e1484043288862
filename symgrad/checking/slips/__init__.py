"""Naming what went wrong in a line, by searching for a small edit that puts it right."""

from symgrad.checking.slips.diagnosis import Slip, diagnose, diagnose_step, right_answer
from symgrad.checking.slips.planting import plant_slip, slipped_forms
