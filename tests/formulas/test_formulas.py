"""The evaluator, and formulas fitted to tables."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import estima as es

NUMPY = {name: getattr(np, name) for name in ("sin", "cos", "log", "sqrt", "exp", "tanh")}
SPACE = es.Programs("+ - * sin cos square neg", ["x", "y"])


def by_numpy(formula, **columns):
    """The printed text, read by Python: independent of our evaluator."""
    with np.errstate(all="ignore"):
        return eval(str(formula), NUMPY | {"pi": np.pi} | columns)


@given(st.integers(0, 9_999), st.sampled_from([1, 255, 257, 600]))
def test_a_program_computes_what_it_prints(seed, rows):
    rng = np.random.default_rng(seed)
    program, (x, y) = SPACE.decode(SPACE.sample(1, rng)[0]), rng.uniform(-2, 2, (2, rows))
    assert program(x, y) == pytest.approx(by_numpy(program, x=x, y=y), rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("name", NUMPY)
def test_elementary_functions_agree_with_numpy_everywhere(name):
    space = es.Programs([name], ["x"])
    programs = map(space.decode, space.sample(200, np.random.default_rng(0)))
    program = next(each for each in programs if each.size == 2 and each.variables)
    sizes = np.append(np.geomspace(5e-324, 1e300, 3_000), [0, 1, np.pi, 709.7, 745, np.inf, np.nan])
    x = np.concatenate([sizes, -sizes, np.linspace(-20, 20, 999)])
    np.testing.assert_allclose(program(x), by_numpy(program, x=x), rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize(
    "law",
    [
        lambda a, b: 3.5 * a * b - 2,
        lambda a, b: np.sin(2.3 * a) + a / b,
        lambda a, b: 6.3 * np.sqrt(a / b),
    ],
)
@pytest.mark.slow
def test_a_law_is_recovered_and_holds_beyond_the_table(law):
    rng = np.random.default_rng(0)
    X, beyond = rng.uniform(1, 3, (60, 3)), rng.uniform(3, 6, (60, 3))
    found = es.fit_formula(X, law(*X.T[:2]), names=["a", "b", "c"], rng=0)
    assert found.predict(beyond) == pytest.approx(law(*beyond.T[:2]), rel=1e-6)
    assert found.predict(beyond) == pytest.approx(
        by_numpy(found.formula, a=beyond[:, 0], b=beyond[:, 1]), rel=1e-12
    )


def test_noise_is_not_fitted_and_the_front_is_a_front():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(150, 4))
    y = 2 * X[:, 1] + rng.normal(size=150)
    found = es.fit_formula(X, y, budget=60_000, rng=0)
    assert found.formula.variables == ("x1",)
    assert found.formula == es.fit_formula(X, y, budget=60_000, rng=0).formula
    assert found.nfev <= 60_000
    errors = [np.mean((entry.formula.on_table(X) - y) ** 2) for entry in found.front]
    assert errors == pytest.approx([entry.error for entry in found.front])
    assert (np.diff(errors) < 0).all()
    assert (np.diff([entry.size for entry in found.front]) > 0).all()


@pytest.mark.parametrize(
    ("X", "y"), [([[1], [2], [3]], [7, 7, 7]), ([[5], [5], [5]], [6, 7, 8]), ([[1]], [7])]
)
def test_where_there_is_nothing_to_learn_the_mean_is_the_formula(X, y):
    assert es.fit_formula(X, y).predict([[9]]).tolist() == [7]


def test_a_missing_value_is_refused_by_name():
    with pytest.raises(es.SettingError, match="mass is nan in row 1"):
        es.fit_formula([[1], [np.nan], [3]], [1, 2, 3], names=["mass"])


def test_names_reach_sympy_as_symbols_not_as_code():
    sympy = pytest.importorskip("sympy")
    name, x = "__import__('os').getcwd()", np.arange(1.0, 20)
    expression = es.fit_formula(x, 2 * x + 1, names=[name], budget=5_000, rng=0).formula.to_sympy()
    assert float(expression.subs(sympy.Symbol(name), 10)) == pytest.approx(21)


def fitted(text, low, high, noise=0.0, seed=0, rows=200, **settings):
    """From a table of a law that is given as text."""
    names, rng = sorted(set(re.findall(r"\b[a-z]\b", text))), np.random.default_rng(seed)
    X = rng.uniform(low, high, (rows, len(names)))
    y = by_numpy(text, **dict(zip(names, X.T, strict=True)))
    y = y + noise * y.std() * rng.normal(size=rows)
    return es.fit_formula(X, y, names=names, rng=seed, **settings)


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("5*exp(-0.8*x)", 0.1, 5),
        ("63*exp(-t/410) + 21.5", 0, 1800),
        ("7.5e-09*m**1.37", 1e3, 1e7),
        ("0.31*s/(s + 2.2e-06)", 1e-7, 2e-5),
        ("13.4*exp(-(x - 42)**2/84.5) + 1.3", 0, 100),
        ("64/(1 + exp(-0.04*(t - 1985)))", 1900, 2080),
        ("0.7*cos(5.3*t + 0.3)*exp(-0.45*t)", 0, 7),
        ("2*pi*sqrt(l/m)", 1, 10),
        ("q**2/(4*pi*r**3)", 1, 3),
        ("m*sqrt(a**2 + b**2)", 1, 5),
        ("n*log(a/b)", 1, 5),
    ],
)
def test_a_law_comes_back_as_a_person_wrote_it(text, low, high):
    found = fitted(text, low, high)
    assert (str(found.formula), found.reason) == (text, es.Stop.CONVERGED)


@pytest.mark.parametrize("text", ["3.7*a*b/c", "2.6*exp(-0.7*a)", "1.9*a**2 + 5.3*b"])
@pytest.mark.parametrize("seed", [0, 1])
def test_noise_adds_no_term_and_the_errors_cover_the_truth(text, seed):
    found, digits = fitted(text, 1, 4, 0.02, seed, budget=40_000), r"\d+\.\d+"
    assert re.sub(digits, "#", str(found.formula)) == re.sub(digits, "#", text)
    for (value, error), truth in zip(found.constants, re.findall(digits, text), strict=True):
        assert abs(abs(value) - float(truth)) < 4 * error < 0.1
        assert len(repr(abs(value))) <= 5


def test_standard_errors_are_those_of_least_squares():
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(0, 10, 80), rng.uniform(0.2, 3, 80)
    y = 2.83 * x + 17.4 + rng.normal(size=80) / np.sqrt(weights)
    found = es.fit_formula(x, y, sample_weight=weights, functions="+ *", budget=3_000, rng=0)
    values, covariance = np.polyfit(x, y, 1, w=np.sqrt(weights), cov=True)
    errors = np.sqrt(covariance.diagonal())
    assert [each.standard_error for each in found.constants] == pytest.approx(errors, rel=0.03)
    assert (np.abs([each.value for each in found.constants] - values) <= errors).all()


def test_noise_in_proportion_to_the_value_is_no_term():
    rng = np.random.default_rng(0)
    x = np.exp(rng.uniform(0, 7, 300))
    found = es.fit_formula(x, 3.3 * x**1.27 * rng.normal(1, 0.05, 300), budget=60_000, rng=0)
    assert re.fullmatch(r"3\.[23]\d*\*x0\*\*1\.2[67]\d*", str(found.formula))


@pytest.mark.parametrize("text", ["exp(-x)", "x/(1 + x)", "sqrt(x)"])
def test_a_curve_without_a_period_gets_no_wave(text):
    found = fitted(text, 0.1, 4, 0.03, functions="+ - * sin cos", budget=20_000)
    assert not re.search("sin|cos", str(found.formula))


def test_a_row_without_weight_is_as_if_absent_and_bad_weights_are_refused():
    x, wrong = np.linspace(1, 5, 40), np.arange(40) % 8 == 0
    found = es.fit_formula(x, 3 * x + 50 * wrong, sample_weight=1.0 * ~wrong, rng=0)
    assert str(found.formula) == "3*x0"
    for weights, cause in [(-x, "-1.0 in row 0"), (0 * x, "not zero"), (x[:5], "shape")]:
        with pytest.raises(es.SettingError, match=cause):
            es.fit_formula(x, x, sample_weight=weights)


@pytest.mark.parametrize("functions", ["min", "abs +", "max pow", "xor and", "protected_div neg"])
def test_any_functions_give_a_formula_of_just_those(functions):
    found = fitted("a*b + exp(a)", -1, 2, functions=functions, budget=2_000, max_size=15)
    used = {node.name for node in found.formula.nodes if isinstance(node, es.Function)}
    assert used <= {*functions.split(), "+", "-", "*", "/", "neg", "square", "sqrt"}
    assert 1 < found.formula.size <= 15


@given(st.integers(0, 9_999))
def test_any_small_table_gets_a_finite_formula(seed):
    rng = np.random.default_rng(seed)
    shape, scales = (rng.integers(3, 25), rng.integers(1, 4)), 10.0 ** rng.integers(-60, 60, 2)
    X = rng.normal(rng.integers(3), 1, shape).round(rng.integers(3)) * scales[0]
    y = (
        np.round(rng.normal(rng.integers(3), 1, len(X)) + X[:, 0] / scales[0], rng.integers(3))
        * scales[1]
    )
    found = es.fit_formula(X, y, budget=400, rng=seed)
    assert np.mean((found.predict(X) - y) ** 2) <= 2 * y.var()
    assert found.formula in [entry.formula for entry in found.front]


def test_latex_is_typeset_and_names_stay_text():
    assert fitted("2*pi*sqrt(l/m)", 1, 10).formula.to_latex() == r"2 \pi \, \sqrt{\frac{l}{m}}"
    x = np.linspace(1, 9, 30)
    found = es.fit_formula(x, 3e-7 * np.exp(-0.3 * x), names=[r"\input{a}_$"], rng=0)
    name = r"\mathrm{\backslash{}input\{a\}\_\$}"
    assert found.formula.to_latex() == rf"3 \cdot 10^{{-7}} \, \exp\left(-0.3 \, {name}\right)"


@pytest.mark.parametrize("levels", [2, 9])
def test_measurements_that_come_out_equal_all_count(levels):
    rng = np.random.default_rng(0)
    x = rng.integers(levels, size=2_000) / (levels - 1)
    y = rng.random(2_000) < 0.1 + 0.8 * x
    found = es.fit_formula(x, y, functions="+ *", max_size=5, budget=1_000, rng=0)
    line, covariance = np.polyfit(x, y, 1, cov=True)
    assert found.predict([0, 1]) == pytest.approx(np.polyval(line, [0, 1]), abs=0.02)
    assert found.constants[0].standard_error == pytest.approx(covariance[0, 0] ** 0.5, rel=0.3)


def test_two_settings_that_were_measured_often_give_a_line():
    x = np.arange(200) % 2
    found = es.fit_formula(x, 3 + 2 * x, functions="+ *", budget=1_000, rng=0)
    assert found.predict([0, 1]) == pytest.approx([3, 5])
