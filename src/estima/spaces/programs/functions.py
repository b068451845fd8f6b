"""What the nodes of a program can be."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from estima._core.errors import SettingError, whole_number

# Operation codes are ordered by arity, which kernels then find without a table.
CONSTANT, VARIABLE = range(2)
NEGATE, SQUARE, SQRT, ABS, SIN, COS, EXP, LOG, TANH, PROTECTED_LOG, NOT = range(2, 13)
ADD, SUBTRACT, MULTIPLY, DIVIDE, PROTECTED_DIVIDE, POWER, MIN, MAX = range(13, 21)
AND, OR, XOR, NAND, NOR, IF, OWN = range(21, 28)


@dataclass(frozen=True, repr=False)
class Function:
    """A function for programs. `call` gets `arity` floats, or arrays if the program does."""

    name: str
    arity: int
    call: Callable[..., Any] | None
    operation: int = OWN

    def __post_init__(self) -> None:
        object.__setattr__(self, "arity", whole_number("arity", self.arity, 0))
        if not isinstance(self.name, str) or (self.operation == OWN and not callable(self.call)):
            raise SettingError('write a function as in Function("mean", 2, lambda a, b: ...)')

    def __repr__(self) -> str:
        return f"Function({self.name!r}, {self.arity})" if self.call else repr(self.name)


_NAMES = (
    "neg square sqrt abs sin cos exp log tanh protected_log not "
    "+ - * / protected_div pow min max and or xor nand nor if"
)
BY_OPERATION = {
    operation: Function(name, 1 + (operation >= ADD) + (operation == IF), None, operation)
    for operation, name in enumerate(_NAMES.split(), NEGATE)
}
BUILT_IN = {function.name: function for function in BY_OPERATION.values()}
ALIASES = {"add": "+", "sub": "-", "mul": "*", "div": "/", "**": "pow"}


def as_function(given: Any) -> Function:
    """A built-in function for a name; a callable's arity is its count of required arguments."""
    if isinstance(given, Function):
        return given
    if isinstance(given, str) and (name := ALIASES.get(given, given)) in BUILT_IN:
        return BUILT_IN[name]
    if not callable(given):
        raise SettingError(f"{given!r} is not a function; those built in are {' '.join(BUILT_IN)}")
    name = getattr(given, "__name__", type(given).__name__).strip("<>")
    return Function(name, given.nin if isinstance(given, np.ufunc) else _arity(given, name), given)


def as_functions(given: Any) -> tuple[Function, ...]:
    """From a list, a dict of callables by name, or a text such as "+ - sin"."""
    if isinstance(given, str):
        given = given.replace(",", " ").split()
    if isinstance(given, dict):
        given = [_named(name, as_function(call)) for name, call in given.items()]
    if not np.iterable(given):
        raise SettingError(f'functions must be a list such as ["+", "*", "sin"], not {given!r}')
    # The order of a set differs between processes, and would change seeded runs.
    functions = [as_function(item) for item in given]
    if isinstance(given, set | frozenset):
        functions.sort(key=repr)
    names = [function.name for function in functions]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise SettingError(
            f"two functions are called {repeated[0]!r}; name one with Function(name, arity, call)"
        )
    return tuple(functions)


def _named(name: str, function: Function) -> Function:
    if function.call is None:
        raise SettingError(
            f"the built-in {function!r} cannot be renamed {name!r}; give it in a list, "
            "with Function(name, arity, call) for each of your own"
        )
    return Function(name, function.arity, function.call)


def _arity(call: Callable[..., Any], name: str) -> int:
    try:
        parameters = list(inspect.signature(call).parameters.values())
    except TypeError, ValueError:
        parameters = None
    if parameters is None or any(each.kind == each.VAR_POSITIONAL for each in parameters):
        raise SettingError(f"the arity of {name} is unclear; give Function({name!r}, arity, call)")
    return sum(each.default is each.empty and each.kind < each.KEYWORD_ONLY for each in parameters)
