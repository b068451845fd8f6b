"""Packages that only some features need."""

import contextlib
from collections.abc import Iterator

from estima._core.errors import EstimaError


class MissingPackage(EstimaError, ImportError):
    """Either kind of handler catches it, and the command line prints it as one line."""


@contextlib.contextmanager
def needing(packages: str, reason: str) -> Iterator[None]:
    """An import that fails within it says how to install the `packages`."""
    try:
        yield
    except ImportError as error:
        raise MissingPackage(f"{reason}: pip install {packages}") from error
