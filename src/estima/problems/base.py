"""An objective that carries its space and its sense."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from estima._core.errors import flag
from estima.spaces import as_space
from estima.spaces.description import stable_repr


class Problem:
    """Pass one to `estima.solve`, or to whichever of `minimize` and `maximize` matches it.

    `function(x, *args)` is the objective. Built-in problems use a kernel with arrays and numbers
    as `args`, so they run in the compiled loop. `bound`, if given, is a value that no point can
    beat: a run that reaches it stops.
    """

    name = ""
    """Which file, or which instance; it may be empty."""

    def __init__(
        self,
        space: Any,
        function: Callable[..., Any],
        args: tuple[Any, ...] = (),
        *,
        maximize: bool,
        bound: float | None = None,
    ) -> None:
        self.space, self.function, self.args = as_space(space), function, args
        self.maximize, self.bound = flag("maximize", maximize), bound

    @property
    def structure(self) -> Any:
        """What the default solver works on, such as `Terms` to minimise; None for a black box."""
        return None

    @property
    def may_be_noisy(self) -> bool:
        """Built-in problems, and those with a proven bound, give the same value each time."""
        home = str(getattr(self.function, "__module__", ""))
        return self.bound is None and not home.startswith("estima.")

    def __call__(self, x: Any) -> Any:
        # Kernels do not check their indices, so a wrong point must not reach one.
        return self.function(self.checked(x), *self.args)

    @property
    def identity(self) -> str | None:
        """Keeps a run file from being resumed with another instance of the same size."""
        digest = hashlib.sha256()
        for arg in self.args:
            numeric = isinstance(arg, np.ndarray) and arg.dtype != object
            digest.update(arg.tobytes() if numeric else stable_repr(arg).encode())
        return f"{type(self).__name__} {digest.hexdigest()[:16] if self.args else self.name}"

    def checked(self, x: Any) -> np.ndarray:
        """`x` as the objective gets it; raises `SettingError` if it is outside the space."""
        return self.space.decode(self.space.encode(x))
