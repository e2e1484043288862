import json
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import curve_fit, least_squares, nnls

from symgrad.errors import DataError, NoSolution, SymgradError
from symgrad.fits import fit

TEBASAKI = Path(__file__).parents[2] / "worked_examples" / "tebasaki.csv"
LINE = "eaten = a + b*weeks"


def values(mapping):
    return np.array([*mapping.values()])


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    u, v, w = random.normal(size=(3, 200))
    z = 0.3 + u - 0.7 * v
    return {
        "u": u,
        "v": v,
        "w": w,
        "y": z + random.normal(size=200),
        "hit": 1.0 * (random.random(200) < 1 / (1 + np.exp(-z))),
        "count": random.poisson(np.exp(z)),
        "s": random.uniform(0.5, 2, 200),
    }


def design(table, *names):
    return np.column_stack([np.ones(200), *(table[name] for name in names)])


@pytest.fixture(scope="module")
def decay():
    t = np.linspace(0, 5, 40)
    return {"t": t, "y": 3 * np.exp(-0.8 * t) + 1 + np.random.default_rng(1).normal(0, 0.05, 40)}


def test_the_lecture_line_is_exact_and_shows_its_normal_equations():
    line = fit(LINE, TEBASAKI)
    assert line.exact == {"a": Fraction(16723, 2577), "b": Fraction(909, 859)}
    assert line.cost == pytest.approx(298775 / 2577, rel=1e-15)
    for part in ("Columns: eaten, weeks", "Parameters: a, b", "1691", "2354", "16723/2577", "✓"):
        assert part in str(line)
    assert line.derivation.verified and "1691" in str(line.derivation)
    assert json.loads(json.dumps(line.to_dict()))["exact"]["b"] == "909/859"


def test_descent_takes_the_lecture_steps():
    capped = fit(LINE, TEBASAKI, method="gd", learning_rate=0.001, steps=3)
    expected = [(0, 0), (0.131, 2.354), (0.056416, 0.715989), (0.124786461, 1.854343409)]
    np.testing.assert_allclose(capped.history.points, expected, rtol=1e-12)
    assert not capped.converged and "stopped after 3 steps" in str(capped)
    assert np.isnan(capped.stderr["a"])


@pytest.mark.parametrize(
    "options", [{}, {"learning_rate": 0.001}, {"momentum": 0.9}, {"line_search": True}]
)
def test_descent_reaches_the_closed_form(options):
    found = fit(LINE, TEBASAKI, method="gd", **options)
    np.testing.assert_allclose(values(found.params), [16723 / 2577, 909 / 859], atol=1e-6, rtol=0)


@pytest.mark.parametrize("options", [{"learning_rate": 0.00118, "steps": 5}, {"learning_rate": 9}])
def test_a_diverging_rate_names_the_largest_stable_one(options):
    with pytest.raises(NoSolution, match="0.0011796") as failure:
        fit(LINE, TEBASAKI, **options)
    assert np.isfinite(values(failure.value.last)).all()


def test_batches_are_seeded_and_come_close(table):
    runs = [fit("y = a + b*u", table, batch_size=20, seed=seed) for seed in (1, 1, 2)]
    assert runs[0].params == runs[1].params != runs[2].params
    expected = np.polyfit(table["u"], table["y"], 1)[::-1]
    np.testing.assert_allclose(values(runs[0].params), expected, atol=0.05)


@pytest.mark.parametrize(
    ("model", "options", "peer"),
    [
        ("y = a + b*u + c*v", {}, lambda sm, t, X: sm.OLS(t["y"], X)),
        (
            "y = a + b*u + c*v",
            {"weights": "1/s^2"},
            lambda sm, t, X: sm.WLS(t["y"], X, t["s"] ** -2),
        ),
        ("hit = a + b*u + c*v", {"loss": "logistic"}, lambda sm, t, X: sm.Logit(t["hit"], X)),
        (
            "hit = 1/(1 + exp(-(a + b*u + c*v)))",
            {"loss": "logistic"},
            lambda sm, t, X: sm.Logit(t["hit"], X),
        ),
        ("count = a + b*u + c*v", {"loss": "poisson"}, lambda sm, t, X: sm.Poisson(t["count"], X)),
        (
            "count = exp(a + b*u + c*v)",
            {"loss": "poisson"},
            lambda sm, t, X: sm.Poisson(t["count"], X),
        ),
    ],
)
def test_agrees_with_statsmodels(table, model, options, peer):
    sm = pytest.importorskip("statsmodels.api")
    expected = peer(sm, table, design(table, "u", "v")).fit(disp=0)
    found = fit(model, table, **options)
    np.testing.assert_allclose(values(found.params), expected.params, rtol=1e-8)
    np.testing.assert_allclose(values(found.stderr), expected.bse, rtol=1e-7)
    np.testing.assert_allclose(values(found.confidence(0.9)), expected.conf_int(0.1), rtol=1e-7)
    np.testing.assert_allclose(found.predict(table), expected.predict(), rtol=1e-7)
    if "loss" not in options:
        np.testing.assert_allclose([found.rss, found.r_squared], [expected.ssr, expected.rsquared])


@pytest.mark.parametrize("method", ["auto", "gd", "lbfgs"])
@pytest.mark.parametrize("regulariser", ["ridge", "lasso"])
def test_regularisers_agree_with_scikit_learn(table, regulariser, method):
    linear = pytest.importorskip("sklearn.linear_model")
    peer = linear.Ridge(40) if regulariser == "ridge" else linear.Lasso(40 / 200, tol=1e-14)
    peer.fit(design(table, *"uvw")[:, 1:], table["y"])
    columns = {name: table[name] for name in "yuvw"}
    found = fit("y = ...", columns, regulariser=regulariser, strength=40, method=method)
    np.testing.assert_allclose(values(found.params), [peer.intercept_, *peer.coef_], rtol=1e-6)
    assert (found.params["b_w"] == 0) == (regulariser == "lasso")


def test_smoothness_uses_the_lecture_matrix():
    x = np.linspace(0, 1, 12)
    y, i = np.sin(6 * x), np.arange(1, 7)
    matrix = np.pad(np.outer(i, i) / (i[:, None] + i - 1), (1, 0))
    powers = np.vander(x, 7, increasing=True)
    expected = np.linalg.solve(powers.T @ powers + 0.01 * matrix, powers.T @ y)
    found = fit("y = poly(x, 6)", {"x": x, "y": y}, regulariser="smoothness", strength=0.01)
    np.testing.assert_allclose(values(found.params), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "peer"),
    [({"loss": "huber", "delta": 1}, "huber"), ({"loss": "log(1 + r^2)"}, "cauchy")],
)
def test_robust_losses_agree_with_scipy(table, options, peer):
    X, y = design(table, "u"), table["y"] + 30 * (np.arange(200) < 10)
    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15}
    expected = least_squares(
        lambda p: X @ p - y, [0.3, 1], lambda p: X.copy(), loss=peer, **tight
    ).x
    found = fit("y = a + b*u", {"y": y, "u": table["u"]}, **options)
    np.testing.assert_allclose(values(found.params), expected, rtol=1e-6)


@pytest.mark.parametrize("method", ["auto", "gauss-newton", "newton", "lbfgs", "gd"])
def test_every_method_reaches_the_same_curve(decay, method):
    def model(t, a, k, c):
        return a * np.exp(-k * t) + c

    expected, covariance = curve_fit(
        model, decay["t"], decay["y"], [3, 1, 1], xtol=1e-14, ftol=1e-14
    )
    found = fit("y = a*exp(-k*t) + c", decay, start={"k": 0.5}, method=method)
    np.testing.assert_allclose(values(found.params), expected, rtol=1e-6)
    np.testing.assert_allclose(found.covariance, covariance, rtol=1e-4)


def test_a_nonlinear_fit_derives_its_equations(decay):
    found = fit("y = a*exp(-k*t) + c", decay)
    assert found.derivation.verified and "= 0" in str(found.derivation)
    assert found.predict(0.0) == pytest.approx(found.params["a"] + found.params["c"])


def test_fixed_and_bounded_parameters(table):
    expected = nnls(design(table, "u", "v"), table["y"])[0]
    bounded = fit("y = a + b*u + c*v", table, bounds=dict.fromkeys("abc", (0, None)))
    fixed = fit("y = a + b*u + c*v", table, fixed={"c": 0})
    for found in (bounded, fixed):
        np.testing.assert_allclose(values(found.params), expected, rtol=1e-10)
        assert np.isnan(found.stderr["c"]) and found.stderr["b"] > 0


def test_features_and_a_transformed_left_side():
    x = np.linspace(0.5, 3, 30)
    features = np.column_stack([np.tanh(x), np.sin(x), np.log(x), np.exp(x)])
    y = np.exp(features @ [1, 2, 3, -0.1])
    found = fit("log(y) = a*tanh(x) + b*sin(x) + c*log(x) + d*exp(x)", {"x": x, "y": y})
    np.testing.assert_allclose(values(found.params), [1, 2, 3, -0.1], rtol=1e-10)
    assert found.method == "closed-form" and found.exact is None and "φ" in str(found)


def test_a_power_law_takes_a_row_at_zero():
    x = np.arange(10.0)
    found = fit("y = a*x^b", {"x": x, "y": 2 * x**0.5})
    np.testing.assert_allclose(values(found.params), [2, 0.5])


def test_headers_with_spaces_and_units():
    data = {"Body mass (kg)": [3, 5, 7.0], "Age [y]": [1, 2, 3]}
    for model in ("body_mass = a + b*age", "`Body mass (kg)` = a + b*`Age [y]`"):
        found = fit(model, data)
        assert found.params == {"a": 1, "b": 2} and "Age [y]" in str(found)
        assert found.predict({"Age [y]": [10]}).tolist() == [21]


@pytest.mark.parametrize("spread", [1, 1e-5, 1e-9])
def test_large_data_is_as_accurate_as_qr(spread):
    random = np.random.default_rng(2)
    u = random.normal(size=50_000)
    v = u + spread * random.normal(size=len(u))
    found = fit("y = a + b*u + c*v", {"u": u, "v": v, "y": 1 + 2 * u + 3 * v})
    np.testing.assert_allclose(values(found.params), [1, 2, 3], rtol=1e-14 + 1e-15 / spread)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("eaten = a + b*weks", "weks is not a column.*“weeks”"),
        ("eaten = a*weeks + week", "week is not a column"),
        ("eatn = a + b*weeks", "eatn is not a column"),
        ("eaten = a + b*t", "None of a, b, t is a column"),
        ("eaten = a + b + c*weeks", "cannot tell a and b apart"),
        ("eaten = a*b*weeks", "cannot tell a and b apart"),
        ("eaten = a*exp(b + k*weeks)", "cannot tell a and b apart"),
        ("eaten = poly(weeks, 6)", "6 rows for 7 parameters"),
        ("log(eaten - 5) = a*weeks", "row 2"),
        ("eaten = a*log(weeks - 7)", "row 2"),
    ],
)
def test_models_that_the_data_cannot_bear(model, message):
    with pytest.raises(DataError, match=message):
        fit(model, TEBASAKI)


def test_a_parameter_may_be_declared_though_it_resembles_a_column():
    found = fit("eaten = b*weeks + week", TEBASAKI, parameters=["week"])
    assert found.params["week"] == 16723 / 2577


@pytest.mark.parametrize("method", ["auto", "lbfgs"])
@pytest.mark.parametrize("x", [[1, 2, 3, 4, 5, 6], [1, 2, 3, 3, 5, 6]], ids=["complete", "quasi"])
def test_separable_classes_are_an_error(x, method):
    data = {"x": x, "y": [0, 0, 0, 1, 1, 1]}
    with pytest.raises(NoSolution, match="separable"):
        fit("y = a + b*x", data, loss="logistic", method=method)
    assert fit("y = a + b*x", data, loss="logistic", regulariser="ridge").converged


@pytest.mark.parametrize(
    "options",
    [
        {"method": "magic"},
        {"rate": 1},
        {"learning_rate": -1},
        {"method": "newton", "momentum": 0.5},
        {"start": {"q": 1}},
        {"start": {"a": "much"}},
        {"bounds": {"a": (2, 1)}},
        {"bounds": {"a": (0, 1)}, "method": "closed-form"},
        {"loss": "hubre"},
        {"loss": "logistic"},
        {"regulariser": "rigde"},
        {"strength": 1},
        {"weights": "wieght"},
        {"weights": "weeks - 9"},
        {"fixed": {"a": 1, "b": 2}},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(SymgradError):
        fit(LINE, TEBASAKI, **options)


def test_descent_beside_the_closed_form():
    comparison = fit(LINE, TEBASAKI).compare(learning_rate=0.001, steps=1)
    assert comparison.difference == pytest.approx(16723 / 2577 - 0.131)
    assert "gradient descent" in str(comparison)


def test_plots_draw_what_was_fitted(tmp_path):
    line = fit(LINE, TEBASAKI, regulariser="ridge", strength=0)
    data, best, guess = line.plot(guesses=[{"a": 22, "b": -0.1}]).lines
    assert data.get_ydata().tolist() == [5, 20, 14, 32, 22, 38]
    assert best.get_ydata()[0] == pytest.approx(16723 / 2577 + 2 * 909 / 859)
    assert "408.955" in guess.get_label()
    stable, diverging, _ = line.plot("contours", rates=[0.001, 0.002]).lines
    assert stable.get_xydata()[1] == pytest.approx([0.131, 2.354])
    assert "diverges" in diverging.get_label()
    for kind in ("residuals", "strengths", "overfitting", "history"):
        assert line.plot(kind).lines
    assert fit("eaten = b*weeks", TEBASAKI).plot("descent", rates=[0.0002]).lines
    assert line.save_plot(tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_long_decimals_are_solved_exactly(table):
    x, y = ([Fraction(repr(value)) for value in table[name].tolist()] for name in "uy")
    mean_x, mean_y = sum(x) / len(x), sum(y) / len(y)
    slope = sum((p - mean_x) * q for p, q in zip(x, y, strict=True)) / sum(
        (p - mean_x) ** 2 for p in x
    )
    assert fit("y = a + b*u", table).exact == {"a": mean_y - slope * mean_x, "b": slope}


def test_an_amplitude_of_zero_leaves_its_rate_undetermined(decay):
    with pytest.raises(DataError, match="cannot determine k"):
        fit("y = a*exp(-k*t) + c", {"t": decay["t"], "y": np.ones(40)})


def test_a_start_that_leads_nowhere_is_replaced_by_a_search(decay):
    found = fit("y = a*exp(-k*t) + c", decay, start={"k": 5000})
    assert found.params["k"] == pytest.approx(0.8, abs=0.05) and "no minimum" in str(found)


@pytest.mark.parametrize("width", [0.5, 0.004])
def test_many_rows_give_the_minimum_of_all_of_them(width):
    def model(t, a, m, s):
        return a * np.exp(-(((t - m) / s) ** 2))

    t = np.linspace(0, 5, 20_000)
    y = model(t, 3, 2, width) + np.random.default_rng(0).normal(0, 0.1, len(t))
    start = {"a": 2, "m": 2 + width / 3, "s": 1.5 * width}
    expected, _ = curve_fit(model, t, y, values(start), xtol=1e-14, ftol=1e-14)
    found = fit("y = a*exp(-((t - m)/s)^2)", {"t": t, "y": y}, start=start)
    np.testing.assert_allclose(values(found.params), expected, rtol=1e-7)
    assert ("sample" in found.why) == (width == 0.5)


def test_a_letter_is_not_taken_for_a_column_of_the_other_case_when_in_doubt():
    data = {"x": [1, 2, 3], "C": [20, 25, 21], "y": [3, 5, 7]}
    with pytest.raises(DataError, match="could be the column “C”"):
        fit("y = a*x + c", data)
    assert fit("y = a*x + c", data, parameters=["c"]).params == {"a": 2, "c": 1}
    assert fit("y = a*x + b", {"X": data["x"], "y": data["y"]}).params == {"a": 2, "b": 1}


def test_a_long_run_shows_progress_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr("symgrad.minimise.run._QUIET_SECONDS", -np.inf)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)  # loaded by tests of notebooks
    fit(LINE, TEBASAKI, learning_rate=0.001, steps=1)
    assert not capsys.readouterr().err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    fit(LINE, TEBASAKI, learning_rate=0.001, steps=1)
    assert "step 1: cost 940.08" in capsys.readouterr().err


def test_a_model_may_hold_a_sum_or_an_integral():
    t = np.linspace(0, 2, 12)
    found = fit("y = a*sum_{i=1}^3 t^i + b", {"t": t, "y": 2 * (t + t**2 + t**3) + 1})
    assert found.params == pytest.approx({"a": 2, "b": 1})
    found = fit("y = int_0^t exp(-k*s) ds", {"t": t, "y": (1 - np.exp(-3 * t)) / 3})
    assert found.params == pytest.approx({"k": 3})


def test_a_parameter_may_be_called_i():
    voltage = np.linspace(0.1, 0.7, 12)
    found = fit("y = I*(exp(x/V) - 1)", {"x": voltage, "y": 2e-6 * np.expm1(voltage / 0.1)})
    assert found.params == pytest.approx({"I": 2e-6, "V": 0.1})


def test_a_typographic_minus_in_utf_8(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("weeks,eaten\n1,2\n5,−4\n3,−1\n", encoding="utf-8")
    assert fit("eaten = a + b*weeks", path).params == {"a": 3.5, "b": -1.5}


def test_errors_on_many_rows_are_those_at_the_solution():
    random = np.random.default_rng(5)
    x = random.uniform(0, 5, 30_000)
    y = 3 * np.exp(-0.8 * x) + 1 + random.normal(0, 0.3, len(x))
    found = fit("y = a*exp(-k*x) + c", {"x": x, "y": y}, start={"a": 1, "k": 1, "c": 0})
    a, k, c = values(found.params)
    decay = np.exp(-k * x)
    jacobian = np.array([decay, -a * x * decay, np.ones(len(x))])
    variance = np.sum((y - a * decay - c) ** 2) / (len(x) - 3)
    expected = np.linalg.inv(jacobian @ jacobian.T) * variance
    np.testing.assert_allclose(found.covariance, expected, rtol=1e-10)


def test_a_regulariser_does_not_hide_a_misspelt_column(table):
    misspelt = fit("y = a + b*u + c*speed", table, regulariser="ridge")
    assert "The data cannot" in misspelt.notes[0] and "speed" in misspelt.notes[0]
    sound = fit("y = a + b*exp(c*u)", table, regulariser="ridge")
    assert not any("misspelt" in note for note in sound.notes)
