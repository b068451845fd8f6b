import os
import signal

import pytest
from hypothesis import settings

from estima.algorithms.searches.guided import search as guided

# For the processes that tests start: idle BLAS threads spin, and there is a test on every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C need it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Seeded, and with no deadline, since a first example may have to compile.
settings.register_profile("estima", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("estima")


def pytest_collection_modifyitems(items):
    """The course is the longest test. As the last, it would leave the other workers idle."""
    items.sort(key=lambda item: "test_the_course_runs" not in item.name)


@pytest.fixture
def few_fits(monkeypatch):
    """Fits take most of the time. With fewer, short runs also reach the default's specialists."""
    monkeypatch.setattr(guided, "LEAD", 60)
    monkeypatch.setattr(guided, "FITS", 8)


@pytest.fixture(autouse=True, scope="session")
def _own_state_folder(tmp_path_factory):
    """`estima tune` keeps run files there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
