"""The textbook functions on reals. All are minimised, and 0 is the least value."""

import math
from typing import Any, ClassVar

import numpy as np

from estima._core.errors import whole_number
from estima._core.kernel import kernel
from estima._core.random import Seed
from estima.problems.arrays import is_seed
from estima.problems.base import Problem
from estima.spaces import Reals

MOST_ROTATED = 2_000


@kernel(forceinline=True)
def _coordinate(x: np.ndarray, optimum: np.ndarray, rotation: np.ndarray, index: int) -> float:
    """One entry of rotation @ (x - optimum); an empty rotation is the identity."""
    if len(rotation) == 0:
        return x[index] - optimum[index]
    total = 0.0
    for column in range(len(x)):
        total += rotation[index, column] * (x[column] - optimum[column])
    return total


@kernel
def _squares(x: np.ndarray, optimum: np.ndarray, rotation: np.ndarray, ratio: float) -> float:
    total, weight = 0.0, 1.0
    for index in range(len(x)):
        total += weight * _coordinate(x, optimum, rotation, index) ** 2
        weight *= ratio
    return total


@kernel
def _rosenbrock(x: np.ndarray, optimum: np.ndarray, rotation: np.ndarray) -> float:
    total, z = 0.0, _coordinate(x, optimum, rotation, 0)
    for index in range(1, len(x)):
        following = _coordinate(x, optimum, rotation, index)
        total += 100 * (following - z * (z + 2)) ** 2 + z**2
        z = following
    return total


# 1 - cos 2πz is written as 2 sin² πz, which keeps its digits near the optimum.
@kernel
def _rastrigin(x: np.ndarray, optimum: np.ndarray, rotation: np.ndarray) -> float:
    total = 0.0
    for index in range(len(x)):
        z = _coordinate(x, optimum, rotation, index)
        total += z**2 + 20 * math.sin(math.pi * z) ** 2
    return total


@kernel
def _ackley(x: np.ndarray, optimum: np.ndarray, rotation: np.ndarray) -> float:
    squares, waves = 0.0, 0.0
    for index in range(len(x)):
        z = _coordinate(x, optimum, rotation, index)
        squares += z**2 / len(x)
        waves += 2 * math.sin(math.pi * z) ** 2 / len(x)
    return 0.0 - 20 * math.expm1(-0.2 * math.sqrt(squares)) - math.e * math.expm1(-waves)


class _Function(Problem):
    """A function of z = `rotation` @ (x − `optimum`), for `n` reals within ±`radius`.

    The seed `shift` moves the optimum to a random place in the inner 80% of each range, and the
    seed `rotate` draws a rotation. Without it, `rotation` is None. False is no seed.
    """

    radius: ClassVar[float] = 5.0
    _kernel: ClassVar[Any]
    _centre: ClassVar[float] = 0.0
    _fewest: ClassVar[int] = 1

    def __init__(self, n: int, *, shift: Seed = None, rotate: Seed = None) -> None:
        space = Reals(-self.radius, self.radius, whole_number("n", n, self._fewest))
        n = space.width
        self.optimum, self.rotation = np.full(n, self._centre), None
        if is_seed(shift):
            # A stream of its own, or a run with the same seed would start beside the optimum.
            rng = np.random.default_rng(np.random.default_rng(shift).integers(2**63))
            self.optimum = self.radius * rng.uniform(-0.8, 0.8, n)
        matrix = np.empty((0, 0))
        if is_seed(rotate):
            whole_number("n of a rotated function", n, 1, MOST_ROTATED)
            axes, upper = np.linalg.qr(np.random.default_rng(rotate).standard_normal((n, n)))
            self.rotation = matrix = np.ascontiguousarray(axes * np.sign(upper.diagonal()))
        args = (self.optimum, matrix, *self._constants(n))
        super().__init__(space, type(self)._kernel, args, maximize=False, bound=0)

    @property
    def identity(self) -> str | None:
        """A rotation's last digits depend on the machine and its LAPACK, so it names nothing."""
        return super().identity if self.rotation is None else None

    def _constants(self, n: int) -> tuple[float, ...]:
        return ()


class Sphere(_Function):
    """Σ z², on [−5, 5]."""

    _kernel = _squares

    def _constants(self, n: int) -> tuple[float, ...]:
        return (1.0,)


class Ellipsoid(_Function):
    """Σ w z², with weights that rise geometrically from 1 to 10⁶, on [−5, 5]."""

    _kernel = _squares

    def _constants(self, n: int) -> tuple[float, ...]:
        return (1e6 ** (1 / max(1, n - 1)),)


class Rosenbrock(_Function):
    """Σ 100 (yᵢ₊₁ − yᵢ²)² + (1 − yᵢ)² for y = z + 1, on [−5, 5]. Unshifted, all ones is best."""

    _kernel, _centre, _fewest = _rosenbrock, 1.0, 2


class Rastrigin(_Function):
    """Σ z² + 10 (1 − cos 2πz), on [−5.12, 5.12]."""

    _kernel, radius = _rastrigin, 5.12


class Ackley(_Function):
    """20 + e − 20 exp(−0.2 √mean z²) − exp(mean cos 2πz), on [−32.768, 32.768]."""

    _kernel, radius = _ackley, 32.768
