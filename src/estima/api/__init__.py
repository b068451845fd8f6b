"""What users call."""

from estima.api.load import load
lazy from estima.api.optimize import maximize, minimize, solve
lazy from estima.api.optimizer import Optimizer

__all__ = ["Optimizer", "load", "maximize", "minimize", "solve"]
