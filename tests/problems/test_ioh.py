"""An `ioh` problem is passed straight in."""

import json

import pytest

import estima as es

ioh = pytest.importorskip("ioh")


def test_the_space_and_sense_are_taken_from_the_problem():
    onemax = ioh.get_problem(1, 1, 30, ioh.ProblemClass.PBO)
    result = es.solve(onemax, budget=40)
    assert (result.fun, result.nfev, onemax.state.evaluations) == (30, 40, 40)
    with pytest.raises(es.SettingError, match="call maximize or solve"):
        es.minimize(onemax)


def test_its_logger_sees_the_run(tmp_path):
    sphere, logger = ioh.get_problem(1, 1, 3), ioh.logger.Analyzer(root=str(tmp_path))
    sphere.attach_logger(logger)
    result = es.minimize(sphere, budget=100, rng=0)
    sphere.reset()
    logger.close()
    (run,) = json.loads(next(tmp_path.rglob("*.json")).read_text())["scenarios"][0]["runs"]
    assert (run["evals"], run["best"]["x"]) == (100, pytest.approx(result.x, abs=1e-5))
    assert result.fun == pytest.approx(sphere.optimum.y)
