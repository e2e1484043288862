import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def frame():
    """Numbers, two categories, known errors, and responses of each kind."""
    random, rows = np.random.default_rng(0), 150
    x, z = random.uniform(1, 5, (2, rows))
    site, sex = random.choice(["north", "south", "east"], rows), random.choice(["f", "m"], rows)
    lift, s = (site == "north") - 0.5 * (site == "south"), random.uniform(0.2, 0.6, rows)
    score = x - 3 + lift
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "site": site,
            "sex": sex,
            "gears": random.integers(3, 6, rows),
            "s": s,
            "y": 1 + 2 * x + lift + random.normal(0, s),
            "ok": np.where(score + random.logistic(size=rows) > 0, "yes", "no"),
            "hits": random.poisson(np.exp(score / 2 + 1)),
            "misses": random.integers(1, 9, rows),
            "grade": np.array([*"ABC"])[np.digitize(score + random.normal(0, 2, rows), [-1, 1])],
        }
    )
