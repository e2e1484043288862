"""Categories, classes and R's formulas, against statsmodels."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from symgrad.errors import DataError, NoSolution, SymgradError
from symgrad.fits import fit

smf = pytest.importorskip("statsmodels.formula.api")


def values(mapping):
    return np.array([*mapping.values()])


def same(found, expected, rtol=1e-7):
    np.testing.assert_allclose(np.sort(values(found)), np.sort(np.ravel(expected)), rtol)


@pytest.mark.parametrize(
    ("model", "peer"),
    [
        ("y = a + b*x + c*site", "y ~ x + site"),
        ("y = a + b*x + c*cat(gears) + d*sex", "y ~ x + C(gears) + sex"),
        ("y = a + c*site + (b + d*site)*x", "y ~ x*site"),
        ("y = b*x + c*site", "y ~ x + site - 1"),
        ("y = a + b*x*site", "y ~ x:site"),
        ("y = a[site] + b[sex]*x", "y ~ site + x:sex - 1"),
        ("y = a[site, sex] + b*x", "y ~ site:sex + x - 1"),
        ('y = a + b*(site == "north")', "y ~ I(1.0*(site == 'north'))"),
        ('y = a + c*cat(site, "south")', "y ~ C(site, Treatment('south'))"),
        ("y ~ C(site, Treatment(reference='south'))", "y ~ C(site, Treatment('south'))"),
        ("y = a + b*gears^2 + c*x*cat(gears)", "y ~ I(gears**2) + x:C(gears)"),
        ("y ~ x + z", None),
        ("y ~ x*site*sex", None),
        ("y ~ 0 + site + sex", None),
        ("y ~ x + site/sex", None),
        ("y ~ x*z - x:z - 1", None),
        ("y ~ (x + z + sex)^2", "y ~ (x + z + sex)**2"),
        ("log(y) ~ log(x) + I(z^2)", "np.log(y) ~ np.log(x) + I(z**2)"),
        ("y ~ as.factor(gears) + poly(x, 2, raw = TRUE)", "y ~ C(gears) + x + I(x**2)"),
        ("y ~ scale(x)", "y ~ standardize(x, ddof=1)"),
        ("y ~ 1", None),
        ("y ~ . - hits - misses - ok - grade - s", "y ~ x + z + site + sex + gears"),
    ],
)
def test_least_squares_agree_with_statsmodels(frame, model, peer):
    found, expected = fit(model, frame), smf.ols(peer or model, frame).fit()
    same(found.params, expected.params)
    same(found.stderr, expected.bse)
    same(found.pvalues, expected.pvalues, 1e-5)
    np.testing.assert_allclose([found.aic, found.bic], [expected.aic, expected.bic])
    ends = expected.get_prediction(frame[:9]).summary_frame(0.1)
    for band, end in (("prediction", "obs"), ("confidence", "mean")):
        if model != "y ~ 1":
            columns = ends[["mean", f"{end}_ci_lower", f"{end}_ci_upper"]]
            np.testing.assert_allclose(found.predict(frame[:9], 0.9, band), columns.T, 1e-7)


def test_entries_are_named_by_their_levels(frame):
    found = fit("y = a + b*x + c*site + d*sex", frame)
    expected = smf.ols("y ~ x + site + sex", frame).fit().params
    assert [*found.params] == ["a", "b", "c[north]", "c[south]", "d"]
    assert found.params["c[south]"] == pytest.approx(expected["site[T.south]"])
    assert found.params["d"] == pytest.approx(expected["sex[T.m]"])
    assert "but east, the baseline" in str(found) and "sex is 1 for m and 0 for f" in str(found)
    with pytest.raises(DataError, match="west"):
        found.predict({"x": 1, "site": "west", "sex": "f"})


@pytest.mark.parametrize(
    ("model", "loss", "peer", "family"),
    [
        ("ok ~ x + site", "logistic", "I(1*(ok == 'yes')) ~ x + site", "Binomial"),
        ("cbind(hits, misses) ~ x + site", "logistic", "hits + misses ~ x + site", "Binomial"),
        ("hits ~ x*site", "poisson", "hits ~ x*site", "Poisson"),
    ],
)
def test_likelihoods_agree_with_statsmodels(frame, model, loss, peer, family):
    from statsmodels.api import families

    found = fit(model, frame, loss=loss)
    expected = smf.glm(peer, frame, family=getattr(families, family)()).fit(tol=1e-13)
    same(found.params, expected.params, 1e-6)
    same(found.pvalues, expected.pvalues, 1e-4)
    np.testing.assert_allclose([found.aic, found.chi2], [expected.aic, expected.pearson_chi2], 1e-6)
    ends = expected.get_prediction(frame[:5]).summary_frame().drop(columns="mean_se")
    np.testing.assert_allclose(found.predict(frame[:5], interval=0.95), ends.T, 1e-6)


def test_several_classes_agree_with_statsmodels(frame):
    coded = frame.assign(grade=frame.grade.map("ABC".index))
    expected = smf.mnlogit("grade ~ x + site", coded).fit(disp=0)
    for data, last in ((frame, "C"), (coded, "2")):
        found = fit("grade = a + b*x + c*site", data, loss="softmax")
        same(found.params, expected.params)
        same(found.stderr, expected.bse)
        assert found.params[f"c[north, {last}]"] == pytest.approx(expected.params[1].iloc[1])
    np.testing.assert_allclose(found.predict(frame), expected.predict(), 1e-7)
    assert found.aic == pytest.approx(expected.aic)
    assert np.trace(found.plot().images[0].get_array()) == np.trace(expected.pred_table())


def test_a_ridge_on_several_classes_predicts_as_scikit_learn_does(frame):
    linear = pytest.importorskip("sklearn.linear_model")
    peer = linear.LogisticRegression(C=0.1, tol=1e-12, solver="newton-cg")
    inputs = np.column_stack([frame.x, frame.site == "north", frame.site == "south"])
    found = fit("grade ~ x + site", frame, loss="softmax", regulariser="ridge", strength=10)
    expected = peer.fit(inputs, frame.grade).predict_proba(inputs)
    np.testing.assert_allclose(found.predict(frame), expected, 1e-6)


def test_parameters_by_group_in_a_curve():
    t, run = np.tile(np.linspace(0, 100, 60), 3), np.repeat([0, 1, 2], 60)

    def peaks(_, a, *rest):
        return a * np.exp(-(((t - np.array(rest[:3])[run]) / rest[3]) ** 2))

    y = peaks(t, 5, 15, 50, 80, 4) + np.random.default_rng(0).normal(0, 0.1, len(t))
    expected, covariance = curve_fit(peaks, t, y, [5, 15, 50, 80, 4], xtol=1e-14, ftol=1e-14)
    model, data = "y = a*exp(-((t - m[run])/w)^2)", {"t": t, "y": y, "run": run}
    found = fit(model, data)
    assert [*found.params] == ["a", "m[0]", "m[1]", "m[2]", "w"]
    np.testing.assert_allclose(values(found.params), expected, 1e-7)
    np.testing.assert_allclose(values(found.stderr), np.sqrt(covariance.diagonal()), 1e-4)
    assert len(found.plot().lines) == 6
    held = fit(model, data, fixed={"m[1]": 51}, start={"m[0]": 14}, bounds={"m": (0, 79)})
    assert (held.params["m[1]"], held.params["m[2]"]) == (51, 79)


def test_many_levels_leave_the_formula_short():
    random = np.random.default_rng(0)
    shop, x = random.integers(300, size=6000), random.normal(size=6000)
    y = shop % 7 + 2 * x + random.normal(size=6000)
    found = fit("y = a[shop] + b*x", {"shop": shop, "x": x, "y": y})
    x, y = (v - (np.bincount(shop, v) / np.bincount(shop))[shop] for v in (x, y))
    assert found.params["b"] == pytest.approx(x @ y / (x @ x), rel=1e-12)
    assert len(found.params) == 301 and len(str(found).splitlines()) < 100


def test_the_derivation_shows_the_design_matrix():
    data = {"g": [*"pqrp"], "y": [1, 5, 9, 3]}
    derivation = fit("y = a + c*g", data).derivation
    assert derivation.verified
    assert "A = [1, 0, 0; 1, 1, 0; 1, 0, 1; 1, 0, 0]" in " ".join(str(derivation).split())


def test_the_rest_takes_categories_and_leaves_out_names(frame):
    data = frame[["y", "x", "site"]].assign(
        id=range(150), name=[f"n{k}" for k in range(150)], one=1
    )
    found = fit("y = ...", data)
    same(found.params, smf.ols("y ~ x + site", frame).fit().params)
    assert all(f"“{header}”" in found.notes[-1] for header in ("id", "name", "one"))


def test_a_level_that_gives_the_answer_away_is_named(frame):
    data = frame.assign(ok=frame.ok.where(frame.site != "south", "no"))
    with pytest.raises(NoSolution, match=r"separable.*b_site\[south\]"):
        fit("ok ~ x + site", data, loss="logistic")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("y = a + b*x + site", r"c\*site"),
        ("y = a*exp(site)", "is a category"),
        ("y = m + a[site]", r"cannot tell m.*c\*group"),
        ("y = a + a[site]", "in use twice"),
        ("y = a[place] + b*x", "no column “place”"),
        ('y = a + b*(site == "west")', "no level “west”"),
        ("grade = a + b*x", "loss='softmax'"),
        ("y ~ x + x^2", r"I\(x\^2\)"),
        ("y ~ x + speed", "no column “speed”"),
        ("y ~ x*speed", "no column “speed”"),
        ("y ~ x + (1 | site)", "random effects"),
        ("y ~ x + bs(z)", "no bs"),
        ("y ~ C(site, Sum)", "baseline"),
        ("y = x + z", "y ~ x"),
    ],
)
def test_what_cannot_be_meant_is_refused(frame, model, message):
    with pytest.raises(SymgradError, match=message):
        fit(model, frame)
