import pytest


@pytest.fixture(autouse=True)
def _own_state_folder(tmp_path, monkeypatch):
    """`estima tune` keeps run files there."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
