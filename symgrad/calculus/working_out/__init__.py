"""Working any formula out step by step, with a user's numbers put in exactly."""

from symgrad.calculus.working_out.work import along, put_in, work_out
