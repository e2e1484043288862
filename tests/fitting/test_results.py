"""The figures of a lab report, and a result that stays as it was."""

import json
import pickle
from datetime import datetime

import numpy as np
import pytest

from symgrad.errors import DataError, SymgradError
from symgrad.fits import fit


@pytest.mark.parametrize("known", [True, False])
def test_a_curve_agrees_with_lmfit(known):
    lmfit = pytest.importorskip("lmfit")
    t, s = np.linspace(0, 5, 40), np.linspace(0.03, 0.1, 40)
    y = 3 * np.exp(-0.8 * t) + 1 + np.random.default_rng(1).normal(0, s)
    peer = lmfit.Model(lambda t, a, k, c: a * np.exp(-k * t) + c)
    tight = {"xtol": 1e-13, "ftol": 1e-13}
    expected = peer.fit(y, t=t, a=3, k=1, c=1, weights=1 / s, scale_covar=not known, fit_kws=tight)
    model, data = "y = a*exp(-k*t) + c", {"t": t, "y": y, "s": s}
    found = fit(model, data, **({"sigma": "s"} if known else {"weights": s**-2}))
    for name, parameter in expected.params.items():
        assert found.params[name] == pytest.approx(parameter.value)
        assert found.stderr[name] == pytest.approx(parameter.stderr, rel=1e-4)
    assert (found.chi2, found.reduced_chi2) == pytest.approx((expected.chisqr, expected.redchi))
    if not known:
        value, _, upper = found.predict(t, interval=0.95)
        np.testing.assert_allclose(upper - value, expected.eval_uncertainty(sigma=0.95), 1e-3)
        assert found.bic - found.aic == pytest.approx(expected.bic - expected.aic)


def test_known_errors_need_no_spare_rows():
    found = fit("y = a + b*x", {"x": [0, 1], "y": [1, 3]}, sigma=0.5)
    assert found.stderr == pytest.approx({"a": 0.5, "b": 0.5 * 2**0.5})
    assert found.predict(0, 0.95) == pytest.approx(1 + np.array([0, -1, 1]) * 1.959964 * 0.5**0.5)
    assert found.log_likelihood == pytest.approx(-np.log(2 * np.pi * 0.25))


def test_a_new_rows_scatter_comes_from_its_own_error(frame):
    found = fit("y = a + b*x", frame, sigma="s")
    curve, new = (found.predict(row, 0.95) for row in ({"x": 2}, {"x": 2, "s": 3}))
    widths = [(band.upper - band.value) / 1.959964 for band in (curve, new)]
    assert widths[1] ** 2 - widths[0] ** 2 == pytest.approx(9)
    with pytest.raises(DataError, match="new rows' weights or errors"):
        found.predict({"x": 2}, 0.95, "prediction")


@pytest.mark.parametrize(
    "options",
    [
        {"sigma": "s - 1"},
        {"sigma": "s", "weights": "s"},
        {"sigma": "s", "loss": "huber"},
        {"sigma": [1, 2]},
        {"sigma": "site"},
        {"quantile": 0.5},
        {"loss": "quantile", "quantile": 1},
        {"link": "log"},
    ],
    ids=str,
)
def test_bad_options_are_refused(frame, options):
    with pytest.raises(SymgradError):
        fit("y = a + b*x", frame, **options)


def test_the_plot_has_the_bands_and_the_error_bars(frame):
    found = fit("y = a + b*x", frame, sigma=0.4)
    ax = found.plot(interval=0.9)
    bars, _, outer = ax.collections
    assert np.ptp(bars.get_segments()[0][:, 1]) == pytest.approx(0.8)
    assert outer.get_paths()[0].vertices[:, 1].max() == pytest.approx(
        found.predict(frame.x.max(), 0.9).upper
    )
    assert len(found.plot(interval=0).collections) == 1


def test_later_edits_do_not_reach_a_fit(frame):
    table, arrays = frame.copy(), {name: frame[name].to_numpy(copy=True) for name in "xys"}
    expected = fit("y = a + b*x", frame, weights="s")
    fits = [fit("y = a + b*x", table, weights="s"), fit("y = a + b*x", arrays, weights=arrays["s"])]
    table.loc[1, ["x", "y", "s"]] = 50.0
    for array in arrays.values():
        array[:] = 1
    for found in fits:
        assert found.residuals.tolist() == expected.residuals.tolist()
        assert (found.stderr, found.aic) == (expected.stderr, expected.aic)


def test_new_rows_are_read_as_the_fitted_ones_were(tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    rows = ["13.01.2024;1.000;p;1,5", "14.01.2024;3.000;q;14,5", "16.01.2024;2.000;r;25,5"]
    more = ["17.01.2024;5.000;p;9,5", "18.01.2024;1.000;q;16,5"]
    old.write_text("\n".join(["day;load;kind;y", *rows, *more]))
    new.write_text("kind;load;day\nr;4.000;23.01.2024\n")
    found = fit("y = a + b*day + c*load + d*kind", old, decimal=",")
    assert found.origins == {"day": datetime(2024, 1, 13)} and "since 2024-01-13" in str(found)
    assert found.predict(new) == pytest.approx([0.5 + 10 + 4 + 20])
    report = json.loads(json.dumps(found.with_predictions(new).to_dict()))
    assert report["predictions"]["inputs"] == {"day": ["2024-01-23"], "load": [4000], "kind": ["r"]}


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("y = a + b*x", {"sigma": "s"}),
        ("y = a[site]*x^b", {}),
        ("y - mean(y) = a + b*x", {"loss": "huber"}),
        ("grade ~ x + site", {"loss": "softmax"}),
    ],
)
def test_a_fit_can_be_pickled(frame, model, options):
    found = fit(model, frame, **options).with_predictions(frame[:3])
    text, copy = str(found), pickle.loads(pickle.dumps(found))
    assert str(copy) == text
    assert copy.predict(frame).tolist() == found.predict(frame).tolist()


@pytest.mark.parametrize(
    "days",
    [
        ["20240130T000000", "20240131T000000", "20240202T000000"],
        [20240130, 20240131, 20240202],
        ["Tue, 30th Jan 2024", "Wed, 31st Jan 2024", "Fri, 2nd Feb 2024"],
    ],
)
def test_dates_count_days_across_the_end_of_a_month(days):
    assert fit("y = a + b*date", {"date": days, "y": [1, 3, 7]}).params == {"a": 1, "b": 2}


def test_values_that_cannot_be_read_are_not_taken_for_levels():
    data = {"when": [f"{2000 + k // 2}Q1" for k in range(40)], "y": np.arange(40.0)}
    with pytest.raises(DataError, match=r"neither as numbers nor as dates.*cat\(when\)"):
        fit("y = a + b*when", data)
    assert len(fit("y = a + b*cat(when)", data).params) == 20


def test_only_rows_with_the_users_own_code_are_left_out_unasked():
    data = {"x": [1, 2, 3, 4, 5], "y": [3, "?", 7, -99, 11]}
    found = fit("y = a + b*x", data, missing=["?", -99])
    assert found.params == {"a": 1, "b": 2} and "(2 in all)" in str(found)
    with pytest.raises(DataError, match="index 1"):
        fit("y = a + b*x", data, missing=-99)
