"""Optuna's own conformance suites, and what they leave out."""

import pickle

import numpy as np
import pytest

optuna = pytest.importorskip("optuna")

from optuna.testing import pytest_samplers as suites  # noqa: E402

from estima.optuna import Sampler  # noqa: E402

optuna.logging.set_verbosity(optuna.logging.ERROR)
pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")


class TestConformance(
    suites.BasicSamplerTestCase,
    suites.RelativeSamplerTestCase,
    suites.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return Sampler


def conditional(trial):
    x = trial.suggest_float("x", -5, 5)
    if x < -4:
        raise optuna.TrialPruned
    if x > 4:
        raise ArithmeticError
    if trial.suggest_categorical("kind", ["plain", "deep"]) == "plain":
        return -1 - x**2
    return -((x - 2) ** 2) - abs(trial.suggest_int("depth", 2, 20, step=2) - 6)


def study_of(trials, seed=0, **options):
    study = optuna.create_study(direction="maximize", sampler=Sampler(seed))
    study.optimize(conditional, trials, catch=ArithmeticError, **options)
    return study


@pytest.mark.parametrize("jobs", [1, 3])
def test_conditional_parameters_with_pruned_and_failed_trials(jobs):
    study = study_of(200, n_jobs=jobs)
    assert study.best_params == {"x": pytest.approx(2, abs=0.3), "kind": "deep", "depth": 6}


def test_a_seed_repeats_and_a_pickled_study_goes_on_from_its_trials():
    study = study_of(25)
    assert [t.params for t in study.trials] == [t.params for t in study_of(25).trials]
    study = pickle.loads(pickle.dumps(study))
    study.enqueue_trial({"x": 1.9, "kind": "deep", "depth": 6})
    study.optimize(conditional, 60, catch=ArithmeticError)
    assert study.best_value > -0.009


def test_several_objectives_in_both_directions():
    study = optuna.create_study(directions=["minimize", "maximize"], sampler=Sampler(0))
    study.optimize(
        lambda t: (x := t.suggest_float("x", 0, 1), x - t.suggest_float("y", -9, 9) ** 2), 200
    )
    assert np.median([abs(trial.params["y"]) for trial in study.trials[100:]]) < 1.5
