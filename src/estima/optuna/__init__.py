"""Estima as a sampler for Optuna."""

from estima._core.extras import needing

with needing("optuna", "estima.optuna needs Optuna"):
    import optuna  # noqa: F401

from estima.optuna.sampler import Sampler as Sampler
