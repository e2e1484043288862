"""NIST's Statistical Reference Datasets, if they lie beside the project, and curves to search."""

import json
from pathlib import Path

import numpy as np
import pytest

from symgrad.fits import fit

NIST = Path(__file__).parents[3] / "shared" / "cases" / "nist"
CERTIFIED = NIST / "certified.json"
CASES = json.loads(CERTIFIED.read_text()) if CERTIFIED.exists() else {}


@pytest.mark.skipif(not CASES, reason="the NIST data sets are not beside the project")
@pytest.mark.parametrize("name", CASES)
def test_certified_values(name):
    case = CASES[name]
    for start in case["starts"] or [{}]:
        found = fit(
            case["model"], NIST / f"{name}.csv", start={k: float(v) for k, v in start.items()}
        )
        tolerance = 1e-14 if case["kind"] == "linear" else 1e-9
        expected = {k: float(v) for k, v in case["certified"].items()}
        assert found.params == pytest.approx(expected, rel=tolerance, abs=0)


@pytest.mark.parametrize(
    ("model", "x", "truth", "curve"),
    [
        (
            "a*exp(-(x - m)^2/(2*s^2))",
            np.linspace(4e-7, 7e-7, 120),
            [3e-10, 5.3e-7, 6e-9],
            lambda x, a, m, s: a * np.exp(-((x - m) ** 2) / (2 * s**2)),
        ),
        (
            "a*sin(w*x + p)",
            np.linspace(0, 20, 150),
            [2, 7.3, 1],
            lambda x, a, w, p: a * np.sin(w * x + p),
        ),
        (
            "L/(1 + exp(-k*(x - m)))",
            np.linspace(1790, 2020, 24),
            [3e11, 0.03, 1950],
            lambda x, L, k, m: L / (1 + np.exp(-k * (x - m))),
        ),
        (
            "a*log(x - c) + b",
            np.linspace(1990, 2020, 31),
            [3, 1985, 20],
            lambda x, a, c, b: a * np.log(x - c) + b,
        ),
    ],
)
def test_the_search_recovers_the_parameters(model, x, truth, curve):
    y = curve(x, *truth)
    y += 1e-3 * y.std() * np.random.default_rng(0).normal(size=len(x))
    found = fit(f"y = {model}", {"x": x, "y": y})
    np.testing.assert_allclose([*found.params.values()], truth, rtol=0.01)


def test_a_fast_wave_in_many_rows_is_found_and_not_its_alias():
    x = np.linspace(0, 10, 20_000)
    y = np.sin(1234.5 * x + 1) + np.random.default_rng(0).normal(0, 0.3, len(x))
    assert fit("y = a*sin(w*x + p)", {"x": x, "y": y}).params["w"] == pytest.approx(
        1234.5, abs=0.01
    )


def test_one_peak_for_two_reports_the_rival():
    x = np.linspace(0, 10, 200)
    y = np.exp(-8 * (x - 2) ** 2) + 0.9 * np.exp(-8 * (x - 7) ** 2)
    found = fit("y = a*exp(-(x - m)^2/s^2)", {"x": x, "y": y})
    assert found.params["m"] == pytest.approx(2, abs=0.01)
    assert any("disagree" in note for note in found.notes)
