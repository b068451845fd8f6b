"""The evaluator, and formulas fitted to tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import estima as es

NUMPY = {name: getattr(np, name) for name in ("sin", "cos", "log", "sqrt", "exp")}
SPACE = es.Programs("+ - * sin cos", ["x", "y"])


def by_numpy(formula, **columns):
    """The printed text, read by Python: independent of our evaluator."""
    with np.errstate(all="ignore"):
        return eval(str(formula), NUMPY | columns)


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
