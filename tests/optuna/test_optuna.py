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


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 2) ** 2 + (trial.suggest_float("y", -5, 5) - 1) ** 2


def test_a_study_that_is_loaded_for_each_trial_learns():
    settings = {"storage": optuna.storages.InMemoryStorage(), "study_name": "s"}
    for _ in range(40):
        study = optuna.create_study(sampler=Sampler(0), load_if_exists=True, **settings)
        study.optimize(bowl, 1)
    assert len({tuple(trial.params.values()) for trial in study.trials}) == 40
    assert study.best_value < 1e-3


def test_samplers_on_one_storage_keep_away_from_each_others_trials():
    settings = {"storage": optuna.storages.InMemoryStorage(), "study_name": "s"}
    studies = [
        optuna.create_study(sampler=Sampler(0), load_if_exists=True, **settings) for _ in "abc"
    ]
    studies[0].enqueue_trial({"k": 0})
    studies[0].optimize(lambda trial: trial.suggest_int("k", 0, 30), 1)
    for _ in range(10):
        out = [(s, t := s.ask(), t.suggest_int("k", 0, 30)) for s in studies]
        for study, trial, k in out:
            study.tell(trial, abs(k - 20))
    assert sorted(trial.params["k"] for trial in studies[0].trials) == list(range(31))


@pytest.mark.skipif(not hasattr(optuna.Trial, "set_constraint"), reason="needs Optuna 5")
def test_constraints_steer():
    def objective(trial):
        value = bowl(trial)
        trial.set_constraint("far", 7 - trial.params["x"] - trial.params["y"])
        return value

    (study := optuna.create_study(sampler=Sampler(0))).optimize(objective, 40)
    best = min(trial.value for trial in study.trials if trial.constraints["far"] <= 0)
    assert best == pytest.approx(8, abs=0.05)


def test_a_range_that_moves_or_depends_on_another_parameter_is_followed():
    def objective(trial, low):
        a = trial.suggest_float("a", low, low + 4)
        return (a - 6) ** 2 + (trial.suggest_float("b", 0, a) - 3) ** 2

    study = optuna.create_study(sampler=Sampler(0))
    for low in (1, 4):
        study.optimize(lambda trial, low=low: objective(trial, low), 25)
    assert study.best_params == pytest.approx({"a": 6, "b": 3}, abs=0.1)


def test_the_reports_of_pruned_trials_are_learned_from():
    def objective(trial):
        trial.report(value := bowl(trial), 0)
        if trial.number and value > 1:
            raise optuna.TrialPruned
        return value

    (study := optuna.create_study(sampler=Sampler(0))).optimize(objective, 40)
    assert study.best_value < 0.01


@pytest.mark.slow
def test_branches_are_inferred_so_no_point_is_repeated_before_all_are_tried():
    def objective(trial):
        branch = trial.suggest_categorical("branch", list("abcdefghijkl"))
        return trial.suggest_int(branch, 0, 3) * ord(branch)

    (study := optuna.create_study(sampler=Sampler(0))).optimize(objective, 50)
    assert len({str(trial.params) for trial in study.trials[:50]}) == 48


def branching_bowl(trial):
    x = trial.suggest_float("x", -5, 5)
    if x < -4:
        trial.report(50, 0)
        raise optuna.TrialPruned
    if x > 4:
        raise ArithmeticError
    if trial.suggest_categorical("kind", ["plain", "deep"]) == "plain":
        return (x - 2) ** 2 + 1
    return (x - 2) ** 2 + abs(trial.suggest_int("depth", 2, 8, step=2) - 6) / 4


def test_a_study_with_branches_and_losses_reaches_its_optimum():
    study = optuna.create_study(sampler=Sampler(0))
    study.optimize(branching_bowl, 50, catch=ArithmeticError)
    assert study.best_params == {"x": pytest.approx(2, abs=0.05), "kind": "deep", "depth": 6}


def test_two_objectives_give_a_front():
    study = optuna.create_study(directions=["minimize", "maximize"], sampler=Sampler(0))
    study.optimize(lambda trial: [trial.suggest_float("x", 0, 1)] * 2, 15)
    assert len({trial.params["x"] for trial in study.best_trials}) == 15


def distinct(study):
    return len({tuple(trial.params.values()) for trial in study.trials})


def test_a_range_that_depends_on_a_branch_is_searched_inside():
    def objective(trial):
        sgd = trial.suggest_categorical("method", ["sgd", "adam"]) == "sgd"
        rate = trial.suggest_float("rate", *((1e-2, 1) if sgd else (1e-5, 1e-3)), log=True)
        return (np.log10(rate) + (1.3 if sgd else 3.4)) ** 2 + 0.1 * sgd

    (study := optuna.create_study(sampler=Sampler(0))).optimize(objective, 25)
    assert distinct(study) == 25
    assert study.best_value < 1e-4


def test_no_point_is_repeated_as_ranges_follow_a_number_or_are_edited():
    def objective(trial, high):
        a = trial.suggest_int("a", 1, high)
        return a + trial.suggest_int("b", a, 4)

    study = optuna.create_study(sampler=Sampler(0))
    for high, trials in ((2, 7), (4, 3)):
        study.optimize(lambda trial, high=high: objective(trial, high), trials)
    assert distinct(study) == 10
