"""Workers with short calls are not kept waiting for careful choices."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import estima as es
from estima.algorithms.searches.guided.guide import Guide
from estima.algorithms.searches.guided.search import ROWS_AHEAD
from estima.run import loops

SPACE = es.Reals(-1, 1, n=3)


@pytest.fixture
def asked(monkeypatch):
    """For each choice of the guided search: its hurry, the rows wanted, and the rows chosen."""
    seen, propose = [], Guide.propose

    def noting(guide, count):
        seen.append((guide.context.hurried, guide.context.wanted, count))
        return propose(guide, count)

    monkeypatch.setattr(Guide, "propose", noting)
    return seen


@pytest.mark.parametrize("short", [True, False])
def test_only_short_calls_hurry_the_search(short, asked, monkeypatch):
    monkeypatch.setattr(loops, "SHORT_CALL_SECONDS", 1e3 if short else 1e-6)
    with ThreadPoolExecutor(8) as threads:
        result = es.minimize(
            lambda x: time.sleep(0.002) or x @ x,
            SPACE,
            workers=threads,
            budget=60,
            noisy=False,
            rng=0,
        )
    assert len(np.unique(result.evaluations.rows, axis=0)) == result.nfev == 60
    assert asked[0][:2] == (False, 8)  # no call has been timed yet
    assert asked[-1][0] == short
    assert all(wanted <= loops.WANTED_IN_A_HURRY for hurried, wanted, _ in asked if hurried)


@pytest.mark.parametrize("hurried", [True, False])
def test_rows_that_were_chosen_ahead_serve_the_next_workers(hurried, asked):
    optimizer = es.Optimizer(SPACE, rng=0)
    for trial in optimizer.ask(8):
        optimizer.tell(trial, trial.x @ trial.x)
    context = optimizer._driver.context
    context.hurried = hurried
    asked.clear()
    rows = np.vstack([context.spare_rows(1) for _ in range(1 + ROWS_AHEAD)])
    assert len(np.unique(rows, axis=0)) == 1 + ROWS_AHEAD
    assert len(asked) == (1 if hurried else 1 + ROWS_AHEAD)
