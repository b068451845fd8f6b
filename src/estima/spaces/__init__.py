"""Users' values to fixed-width rows and back."""

from estima.spaces.arrangements import Permutation, Subset
from estima.spaces.base import Mapped, Space
from estima.spaces.discrete import Bits, Categories
from estima.spaces.named import Named, as_space
from estima.spaces.numeric import Box, Integers, Reals
from estima.spaces.programs.functions import Function
from estima.spaces.programs.program import Program
from estima.spaces.programs.space import Programs

__all__ = [
    "Bits",
    "Box",
    "Categories",
    "Function",
    "Integers",
    "Mapped",
    "Named",
    "Permutation",
    "Program",
    "Programs",
    "Reals",
    "Space",
    "Subset",
    "as_space",
]
