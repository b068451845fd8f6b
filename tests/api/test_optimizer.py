"""Ask and tell across days: outside points, rounding, drops, lost trials and kills."""

import itertools
import json
import math
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import weighted
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import estima as es

pytestmark = pytest.mark.usefixtures("few_fits")

RECIPE = {"flour": es.Reals(0.3, 0.7), "heat": es.Integers(160, 240)}


def taste(p):
    return (p["flour"] - 0.55) ** 2 + (p["heat"] / 200 - 1.1) ** 2


def test_untold_trials_keep_their_numbers_and_come_first(tmp_path):
    with es.Optimizer(RECIPE, checkpoint=tmp_path / "run.db") as optimizer:
        first = optimizer.ask(5)
        optimizer.tell(first.pop(1), 1.0)
    with es.Optimizer(RECIPE, checkpoint=tmp_path / "run.db") as optimizer:
        for trials in (optimizer.pending, optimizer.ask(6)[:4]):
            assert [(t.number, t.x) for t in trials] == [(t.number, t.x) for t in first]
        optimizer.tell(first[0], 0.5)  # a trial of the earlier opening
        assert [trial.number for trial in optimizer.pending] == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("typed", [lambda v: round(v, 3), lambda v: round(v, 1), np.float32])
def test_a_rounded_point_settles_its_trial(typed):
    optimizer = es.Optimizer(RECIPE, rng=0)
    trials = optimizer.ask(4)
    made = trials[2].x | {"flour": typed(trials[2].x["flour"])}
    optimizer.tell(made, 1.0)
    assert [trial.number for trial in optimizer.pending] == [0, 1, 3]
    assert optimizer.result.x == made
    optimizer.tell(trials[0].x | {"flour": abs(trials[0].x["flour"] - 0.5) * 0.9 + 0.3}, 2.0)
    assert (len(optimizer.pending), optimizer.result.nfev) == (3, 2)


@pytest.mark.parametrize("algorithm", [None, "p3", "umda"])
def test_the_point_as_made_is_the_one_recorded(algorithm, tmp_path):
    settings = {"algorithm": algorithm, "rng": 0, "checkpoint": tmp_path / "run.db"}
    with es.Optimizer(es.Bits(20), **settings) as optimizer:
        for number in range(12):
            (trial,) = optimizer.ask()
            optimizer.tell(trial, 9 - (number == 5), x=np.ones(20) if number == 5 else None)
    with es.Optimizer(es.Bits(20), **settings) as optimizer:
        assert (optimizer.result.fun, optimizer.result.x.sum()) == (8, 20)
        assert "did not repeat" not in optimizer.result.message


def test_tell_many_takes_frames_arrays_and_trials():
    optimizer = es.Optimizer(RECIPE, rng=0)
    past = pd.DataFrame({"heat": [200, 220], "flour": [0.4, 0.55], "score": [3.0, 1.0]})
    optimizer.tell_many(past[["heat", "flour"]], past["score"])
    optimizer.tell_many(optimizer.ask(2), np.array([5, 6]))
    optimizer.tell_many([], [])
    assert (optimizer.result.nfev, optimizer.result.x) == (4, {"flour": 0.55, "heat": 220})


@pytest.mark.parametrize(
    ("points", "values", "message"),
    [
        ([[0, 1], [1, 2]], [1, 2], r"points\[1\]: bit 1"),
        ([[0, 1], [1, 1]], [1, "2"], r"values\[1\]"),
        ([[0, 1], [1, 1]], [1], "2 points and 1 values"),
        ([[0, 1], [1, 1]], [1, (1, 2)], "number of objectives"),
    ],
)
def test_one_bad_row_leaves_all_untold(points, values, message):
    optimizer = es.Optimizer(es.Bits(2))
    with pytest.raises(es.EstimaError, match=message):
        optimizer.tell_many(points, values)
    assert optimizer.result.nfev == 0


def test_a_dropped_trial_gives_its_budget_back():
    optimizer = es.Optimizer(es.Bits(30), budget=3, rng=0)
    trials = optimizer.ask(9)
    optimizer.drop(trials[0])
    optimizer.tell_many(trials[1:] + optimizer.ask(9), [1, 2, 3])
    frame = optimizer.result.evaluations.to_frame()
    assert frame["state"].tolist() == ["dropped", "done", "done", "done"]
    assert (optimizer.result.nfev, optimizer.done) == (3, True)
    with pytest.raises(es.SettingError, match="dropped"):
        optimizer.tell(trials[0], 0)


def test_a_space_is_not_exhausted_while_a_point_lacks_its_value():
    optimizer = es.Optimizer(es.Bits(2), noisy=False, rng=0)
    trials = optimizer.ask(9)
    optimizer.tell_many(trials[1:], [1, 2, 3])
    assert (len(trials), optimizer.done) == (4, False)
    optimizer.drop(trials[0])
    (again,) = optimizer.ask(9)
    optimizer.tell(again, 0)
    assert (list(again.x), optimizer.result.reason) == (list(trials[0].x), es.Stop.EXHAUSTED)


def test_a_search_has_not_converged_while_a_dropped_point_is_untried():
    optimizer = es.Optimizer(es.Permutation(4), noisy=False, rng=0)
    for _ in range(2):
        optimizer.drop(*optimizer.ask())
    while trials := optimizer.ask():
        optimizer.tell(trials[0], weighted(trials[0].x))
    assert (optimizer.result.nfev, optimizer.result.reason) == (24, es.Stop.EXHAUSTED)


def test_a_point_told_twice_with_another_value_shows_noise():
    optimizer = es.Optimizer(es.Bits(9), budget=40, rng=0)
    optimizer.tell_many([[0] * 9] * 2, [1, 3])
    assert "noise of about 1.4" in optimizer.result.message


def test_plates_are_full_where_few_points_are_feasible():
    optimizer = es.Optimizer(es.Bits(40), constraints=lambda x: x.sum() - 3, rng=0)
    for _ in range(2):
        plate = optimizer.ask(24)
        assert (len(plate), max(trial.x.sum() for trial in plate)) == (24, 3)
        optimizer.tell_many(plate, [weighted(trial.x) for trial in plate])
    assert not optimizer.done


def test_the_re_tests_on_a_last_plate_choose_the_winner():
    optimizer = es.Optimizer(es.Bits(30), budget=200, noisy=True, rng=0)
    optimizer.tell_many(optimizer.ask(170), np.arange(170))
    plate = optimizer.ask(96)
    second = plate[1].x
    assert (second != plate[0].x).any()
    optimizer.tell_many(plate, [5 if (trial.x == second).all() else 9 for trial in plate])
    assert (len(plate), optimizer.result.fun, list(optimizer.result.x)) == (30, 5, list(second))


def test_a_dropped_re_test_is_made_up_for():
    optimizer = es.Optimizer(es.Bits(30), budget=20, noisy=True, rng=0)
    optimizer.tell_many(optimizer.ask(17), np.arange(17))
    for trial in optimizer.ask(9):
        optimizer.drop(trial)
    optimizer.tell_many(optimizer.ask(9), [1, 2, 3])
    assert (optimizer.result.nfev, optimizer.result.fun, optimizer.done) == (20, 2, True)


def test_load_sees_the_end_while_trials_are_out(tmp_path):
    settings = {"target": 0, "noisy": False, "checkpoint": tmp_path / "run.db"}
    with es.Optimizer(es.Bits(30), **settings) as optimizer:
        optimizer.tell(optimizer.ask(3)[0], 0)
        assert es.load(tmp_path / "run.db").reason == optimizer.result.reason == es.Stop.TARGET


def test_asking_whether_it_is_done_does_not_spoil_a_reopening(tmp_path):
    for _ in range(3):
        with es.Optimizer(es.Bits(40), rng=0, checkpoint=tmp_path / "run.db") as optimizer:
            assert not optimizer.done
            plate = optimizer.ask(16)
            optimizer.tell_many(plate, [weighted(trial.x) for trial in plate])
            assert "did not repeat" not in optimizer.result.message


class Campaign(RuleBasedStateMachine):
    """A kill is a copy of the files as they stand, with the optimiser still open."""

    BUDGET = 40
    SPACES = (es.Bits(5), es.Reals(-1, 1, n=2), es.Permutation(6), es.Integers(0, 9, n=3))

    @initialize(
        space=st.sampled_from(SPACES),
        named=st.booleans(),
        noisy=st.sampled_from([None, False, True]),
        seed=st.integers(0, 9),
    )
    def start(self, space, named, noisy, seed):
        self.folder, self.copies = Path(tempfile.mkdtemp()), 0
        self.space, self.rng = space, np.random.default_rng(seed)
        names = {"bits": "p3", "reals": "cmaes", "permutation": "mallows", "integers": "umdac"}
        algorithm = names[space.kind] if named else None
        self.settings = {"algorithm": algorithm, "noisy": noisy, "rng": seed, "budget": self.BUDGET}
        self.told, self.out, self.numbers = [], {}, set()
        self.open()

    def open(self):
        self.path = self.folder / f"{self.copies}.db"
        self.optimizer = es.Optimizer(self.space, checkpoint=self.path, **self.settings)

    def going(self):
        return not self.optimizer.done or self.out

    def note(self, x, value):
        self.told.append((np.asarray(x, float).tolist(), value))
        return value

    @rule(count=st.integers(1, 12))
    def ask(self, count):
        trials = self.optimizer.ask(count)
        new = [trial for trial in trials if trial.number not in self.out]
        assert not {trial.number for trial in new} & self.numbers
        self.numbers |= {trial.number for trial in new}
        self.out |= {trial.number: trial for trial in new}
        assert not new or len(self.told) + len(self.out) <= self.BUDGET

    @precondition(lambda self: self.out)
    @rule(count=st.integers(1, 12), failing=st.booleans())
    def tell(self, count, failing):
        for number in self.rng.permutation(list(self.out))[:count]:
            trial = self.out.pop(number)
            value = math.nan if failing and number % 3 == 0 else weighted(trial.x)
            self.optimizer.tell(trial, self.note(trial.x, value))

    @precondition(going)
    @rule()
    def tell_an_outside_point(self):
        x = self.space.decode(self.space.sample(1, self.rng)[0])
        self.optimizer.tell(x, self.note(x, weighted(x)))
        same = [number for number, trial in self.out.items() if np.array_equal(trial.x, x)]
        self.out.pop(min(same, default=None), None)

    @precondition(lambda self: self.out)
    @rule()
    def drop(self):
        self.optimizer.drop(self.out.pop(self.rng.choice(list(self.out))))

    @rule()
    def close_and_reopen(self):
        self.optimizer.close()
        result, loaded = self.optimizer.result, es.load(self.path)
        for name in ("reason", "success", "message", "nit", "standard_error"):
            assert getattr(loaded, name) == getattr(result, name)
        assert json.dumps(loaded.fun) == json.dumps(result.fun)
        assert np.array_equal(loaded.x, result.x)
        self.open()

    @rule()
    def kill_and_reopen(self):
        self.copies += 1
        for ending in ("", "-wal"):
            if (file := Path(f"{self.path}{ending}")).exists():
                shutil.copy(file, self.folder / f"{self.copies}.db{ending}")
        self.optimizer.close()
        self.open()

    @invariant()
    def every_told_value_is_there_once(self):
        pending = {trial.number: trial.x.tolist() for trial in self.optimizer.pending}
        assert pending == {number: trial.x.tolist() for number, trial in self.out.items()}
        for result in (self.optimizer.result, es.load(self.path)):
            table = result.evaluations
            kept = list(zip(table.rows.astype(float).tolist(), table.values.tolist(), strict=True))
            assert json.dumps(kept) == json.dumps([(x, float(value)) for x, value in self.told])
            assert result.nfev == len(self.told)

    def teardown(self):
        if hasattr(self, "optimizer"):
            self.optimizer.close()
            shutil.rmtree(self.folder)


TestCampaign = Campaign.TestCase
TestCampaign.settings = settings(max_examples=20, stateful_step_count=30)


def test_reopening_with_other_bounds_does_not_test_for_noise_again(tmp_path):
    asked = []
    for high in range(5, 11):
        with es.Optimizer(es.Reals(0, high, n=3), rng=0, checkpoint=tmp_path / "run.db") as lab:
            for _ in range(8):
                lab.tell(trial := lab.ask()[0], np.sin(trial.x).sum())
                asked.append(tuple(trial.x))
    assert len(asked) - len(set(asked)) == 1


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_an_exception_inside_the_search_does_not_end_it(error):
    errors = []

    def constraint(x):
        if errors:
            raise errors.pop()
        return x.sum() - 15

    optimizer = es.Optimizer(es.Bits(20), constraints=constraint, budget=12, rng=0, noisy=False)
    for number in range(12):
        if number == 3:
            errors.append(error)
            with pytest.raises(error):
                optimizer.ask()
        (trial,) = optimizer.ask()
        optimizer.tell(trial, trial.x.sum())
    assert optimizer.result.reason == es.Stop.BUDGET


@pytest.mark.parametrize("sense", [[True, False], "minimize"])
def test_the_sense_is_true_or_false(sense):
    with pytest.raises(es.SettingError, match="maximize must be True or False"):
        es.Optimizer(RECIPE, maximize=sense)


def test_values_that_might_be_paired_wrongly_are_refused():
    optimizer = es.Optimizer(RECIPE, algorithm="randomsearch", rng=0)
    trials, past = optimizer.ask(2), pd.DataFrame({"heat": [200, 220], "flour": [0.4, 0.5]})
    scores = pd.Series([7.0, 3.0]).sort_values()
    for points, values in itertools.product((trials, past), ({0: 7, 1: 3}, {7, 3}, scores)):
        with pytest.raises(es.SettingError, match=r"in (their|another) order"):
            optimizer.tell_many(points, values)
    optimizer.tell_many(past, scores.loc[past.index])
    assert (optimizer.result.nfev, optimizer.result.x["heat"]) == (2, 220)


@pytest.mark.parametrize(
    ("space", "columns", "message"),
    [
        ({"w": es.Bits(2)}, ["w[0]", "w[2]"], r"points\[0\]: the column 'w\[1\]' is missing"),
        ({"w": es.Bits(1)}, ["w[0]", "salt"], "'salt' is no variable"),
        ({"w": es.Bits(1)}, ["w[0]", "w[0]"], "twice"),
        (es.Mapped(es.Integers(0, 1), lambda k: 1 - k), ["x", "fun"], "genotypes"),
    ],
)
def test_a_frame_with_wrong_columns_is_refused(space, columns, message):
    with pytest.raises(es.SettingError, match=message):
        es.Optimizer(space).tell_many(pd.DataFrame([[0, 1]], columns=columns), [1])
