"""Users' values to fixed-width rows and back."""

from estima.spaces.arrangements import Permutation, Subset
from estima.spaces.base import Mapped, Space
from estima.spaces.box import Box
from estima.spaces.choice import Choice
from estima.spaces.discrete import Bits, Categories
from estima.spaces.named import Named, as_space
from estima.spaces.numeric import Integers, Reals
from estima.spaces.ordered import Ordered
from estima.spaces.programs.functions import Function
from estima.spaces.programs.program import Program
from estima.spaces.programs.space import Programs
from estima.spaces.simplex import Simplex

__all__ = [
    "Bits",
    "Box",
    "Categories",
    "Choice",
    "Function",
    "Integers",
    "Mapped",
    "Named",
    "Ordered",
    "Permutation",
    "Program",
    "Programs",
    "Reals",
    "Simplex",
    "Space",
    "Subset",
    "as_space",
]
