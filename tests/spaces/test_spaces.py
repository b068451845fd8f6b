import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import estima as es
from estima.spaces import as_space

pytestmark = pytest.mark.usefixtures("few_fits")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: es.Bits(0), "from 1 to 100,000,000"),
        (lambda: es.Bits(10**12), "from 1 to 100,000,000"),
        (lambda: es.Bits("5"), "whole number"),
        (lambda: es.Categories([]), "number of choices"),
        (lambda: es.Categories("abc"), "must be a list"),
        (lambda: es.Categories({"a", "b"}), "must be a list"),
        (lambda: es.Categories(["a", "b", "a"]), "'a' is listed twice"),
        (lambda: es.Categories([1, 2], n=0), "n must be"),
    ],
)
def test_bad_spaces_are_refused(make, message):
    with pytest.raises(es.SettingError, match=message):
        make()


CHOICES = st.lists(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(max_size=2)
    | st.tuples(st.integers()),
    min_size=1,
    max_size=6,
    unique=True,
)


@given(CHOICES, st.none() | st.integers(1, 4), st.integers(0, 99))
def test_categories_survive_a_round_trip(choices, n, seed):
    space = es.Categories(choices, n)
    for row in space.sample(3, np.random.default_rng(seed)):
        point = space.decode(row)
        assert (point.tolist() if n else [point]) == [choices[code] for code in row]
        assert space.encode(point).tolist() == row.tolist()


def test_choices_reach_the_objective_unchanged():
    choices = [None, "a", (1, 2), [3], 1, True, 2.5, np.sin]
    seen = []
    es.minimize(lambda x: seen.append(x) or 0, es.Categories(choices), noisy=False)
    assert sorted(map(id, seen)) == sorted(map(id, choices))


def test_more_choices_than_fit_a_byte():
    assert es.maximize(lambda x: x, es.Categories(range(700)), rng=0).x == 699


def test_a_mapping_turns_genotypes_into_solutions():
    space = es.Mapped(es.Bits(10), lambda bits: int("".join(map(str, bits)), 2))
    assert es.minimize(lambda number: abs(number - 777), space, rng=0).x == 777


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"rate": es.Reals(2, 1)}, "'rate': low must not be above high, but low is 2"),
        ({"rate": es.Reals(0, 1, log=True)}, "'rate': a log scale needs low above 0"),
        ({"a": {"b": es.Reals([0, np.nan], 1)}}, "'a': 'b': variable 1: the bounds must be finite"),
        ({"k": es.Integers(0.5, 3)}, "'k': the bounds must be whole numbers"),
        ({"k": (0, 1)}, "'k' must be a space such as Reals"),
        (es.Integers(0, 10**30), "must fit 64 bits"),
        ([(0, 1), (0, np.inf)], "variable 1: the bounds must be finite"),
        ([(0, 1), (0, None)], "variable 1: the bounds must be finite"),
        ([[0] * 6, [1] * 6], r"one \(low, high\) pair for each variable, as in"),
        ((0, 1), r"one \(low, high\) pair for each variable"),
        ({}, "at least one"),
    ],
)
def test_bad_bounds_are_refused_by_name(space, message):
    with pytest.raises(es.SettingError, match=message):
        es.minimize(lambda x: 1 / 0, space)


def test_two_pairs_are_two_variables():
    x = es.minimize(sum, [(0, 1), (10, 20)], budget=5).x
    assert 0 <= x[0] <= 1
    assert 10 <= x[1] <= 20


UNITS = st.lists(st.floats(-1, 2) | st.floats(), min_size=1, max_size=5)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2),
    st.booleans(),
    UNITS,
)
def test_any_sample_becomes_a_real_inside_the_bounds(bounds, log, units):
    low, high = sorted(bounds)
    space = es.Reals(low, high, log=log and low > 0)
    for row in space.from_model(np.array(units)[:, None]):
        assert low <= space.decode(row) <= high
    assert space.from_model([[0], [1]]).ravel().tolist() == [low, high]


@given(st.integers(-(2**63), 2**62), st.integers(4096, 2**62), st.booleans(), UNITS)
def test_any_sample_becomes_an_integer_inside_the_bounds(low, span, log, units):
    space = es.Integers(low, low + span - 1, log=log and low > 0)
    for row in space.from_model(np.array(units)[:, None]):
        assert type(space.decode(row)) is int
        assert low <= space.decode(row) < low + span


def test_integers_are_uniform_and_log_scales_are_logarithmic():
    rng = np.random.default_rng(0)
    counts = np.bincount(es.Integers(0, 3).sample(8_000, rng).astype(int).ravel())
    assert counts == pytest.approx([2_000] * 4, rel=0.07)
    assert es.Reals(1e-4, 1, log=True).from_model([[0.5]]) == pytest.approx(1e-2)


def test_a_dict_gives_plain_values_and_survives_a_round_trip():
    space = as_space(
        {
            "rate": es.Reals(1e-5, 1, log=True),
            "layers": es.Integers(1, 8),
            "act": es.Categories(["relu", None]),
            "mask": es.Bits(2),
            "fixed": es.Reals(3, 3),
        }
    )
    assert space.names == ["rate", "layers", "act", "mask[0]", "mask[1]", "fixed"]
    rows = space.sample(20, np.random.default_rng(0))
    assert space.from_model(space.to_model(rows)) == pytest.approx(rows)
    for row in rows:
        point = space.decode(row)
        assert (type(point["rate"]), type(point["layers"]), point["fixed"]) == (float, int, 3)
        assert space.encode(point).tolist() == row.tolist()
    with pytest.raises(es.SettingError, match="x0: 'layers': 9 is outside Integers"):
        space.encode_table(point | {"layers": 9}, "x0")


def test_a_dict_of_discrete_parts_takes_discrete_algorithms():
    space = {"mask": es.Bits(10), "colour": es.Categories(["red", "green", "blue"])}
    for algorithm in (None, es.UMDA()):
        result = es.maximize(
            lambda p: p["mask"].sum() + len(p["colour"]), space, algorithm=algorithm, rng=0
        )
        assert (result.fun, result.x["colour"]) == (15, "green")


@pytest.mark.parametrize(
    ("x0", "message"),
    [
        ([0, 1, 1], "not a permutation: the index 1 occurs more"),
        ([1, 2, 3], "3 is not an index"),
        ([0, 1], "expected 3"),
    ],
)
def test_a_start_that_is_no_permutation_is_refused(x0, message):
    with pytest.raises(es.SettingError, match=message):
        es.minimize(sum, es.Permutation(3), x0=x0)


@pytest.mark.parametrize("k", [-1, 6])
def test_k_must_fit_n(k):
    with pytest.raises(es.SettingError, match="k must be a whole number from 0 to 5"):
        es.Subset(5, k)


@pytest.mark.parametrize(("k", "best"), [(0, []), (2, [3, 4]), (5, [0, 1, 2, 3, 4])])
def test_subsets_of_every_size(k, best):
    assert es.maximize(np.sum, es.Subset(5, k), rng=0).x.tolist() == best
