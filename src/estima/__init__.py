"""Estimation of Distribution Algorithms: optimisers that learn a model of good solutions."""

import importlib.util
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from estima import models as models
    from estima import plot as plot
    from estima import problems as problems
    from estima._names import *  # noqa: F403
else:
    # The library is imported on first use, so that `estima --help` and workers start without it.
    _PACKAGES = ("models", "plot", "problems")

    def __getattr__(name: str) -> Any:
        if name in _PACKAGES:
            return importlib.import_module(f"estima.{name}")
        if name == "__all__":
            return __dir__()
        if name[0] != "_" and not importlib.util.find_spec(f"estima.{name}"):
            names = vars(importlib.import_module("estima._names"))
            if name in names:
                return globals().setdefault(name, names[name])
        raise AttributeError(f"module 'estima' has no attribute {name!r}")

    def __dir__() -> list[str]:
        names = vars(importlib.import_module("estima._names"))
        return sorted([*_PACKAGES, *(name for name in names if name[0] != "_")])
