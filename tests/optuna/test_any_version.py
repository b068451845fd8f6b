"""The sampler on every supported Optuna. The oldest lack the suites that `test_optuna` imports."""

import pytest

optuna = pytest.importorskip("optuna")

from estima.optuna import Sampler  # noqa: E402


def bowl(trial):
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
    study.optimize(bowl, 50, catch=ArithmeticError)
    assert study.best_params == {"x": pytest.approx(2, abs=0.05), "kind": "deep", "depth": 6}


def test_two_objectives_give_a_front():
    study = optuna.create_study(directions=["minimize", "maximize"], sampler=Sampler(0))
    study.optimize(lambda trial: [trial.suggest_float("x", 0, 1)] * 2, 15)
    assert len({trial.params["x"] for trial in study.best_trials}) == 15
