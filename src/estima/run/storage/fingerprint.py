"""A digest of all that an objective's values depend on, as far as Python shows it.

It may differ for equal objectives, which costs one evaluation. It must not agree for unequal ones,
so whatever cannot be read in full gives a digest that is new each time.
"""

import copyreg
import dis
import functools
import hashlib
import importlib.util
import os
import secrets
import site
import sys
import sysconfig
import threading
import time
import types
from collections import ChainMap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from estima._core.kernel import Kernel, jitted

MOST_SECONDS = 3.0  # enough for a gigabyte of arrays, or a million small objects
MOST_DEPTH = 150  # a level takes up to three of Python's thousand frames
CHUNK = 2**16  # elements between looks at the clock
PICKLE_PROTOCOL = 4  # the last in which arrays and buffers are plain bytes

_ATOMS = frozenset(
    {types.NoneType, types.EllipsisType, types.NotImplementedType, bool, int, float, complex, str}
)
_STATELESS = (type(threading.Lock()), type(threading.RLock()))
_HIDE_NAMES = frozenset({"eval", "exec", "globals", "__import__"})
_BOOKKEEPING = frozenset(
    {
        *("__module__", "__qualname__", "__doc__", "__dict__", "__weakref__", "__firstlineno__"),
        *("__annotations__", "__annotations_cache__", "__annotate_func__", "__slotnames__"),
        *(
            "__dataclass_fields__",
            "__orig_bases__",
            "__parameters__",
            "_abc_impl",
            "__classdictcell__",
        ),
        *("__name__", "__file__", "__cached__", "__path__", "__package__", "__spec__"),
        *("__loader__", "__builtins__", "__warningregistry__"),
    }
)
"""What Python itself notes in classes and modules."""


def fingerprint(objective: Any, args: tuple) -> str:
    """The same in every process for the same code and data. It never raises.

    Libraries count by name only. An object with a method `fingerprint_parts()` counts as what
    that returns.
    """
    reader = _Reader(ChainMap(), time.monotonic() + MOST_SECONDS)
    try:
        reader.read((objective, args), 0)
    except Exception:
        return secrets.token_hex(reader.digest.digest_size)
    return reader.digest.hexdigest()


class _Unreadable(Exception):
    pass


class _Reader:
    def __init__(self, seen: ChainMap[int, tuple[int, Any]], deadline: float) -> None:
        self.digest, self.deadline = hashlib.sha256(), deadline
        self.seen = seen
        """By address: a serial number, and the object, so that the address is not used again."""
        self.count = len(seen)

    def write(self, label: str, data: bytes = b"") -> None:
        if time.monotonic() > self.deadline:
            raise _Unreadable
        self.digest.update(f"{label}:{len(data)}:".encode())
        self.digest.update(data)

    def read(self, value: Any, depth: int) -> None:
        if type(value) is types.LazyImportType:
            value = value.resolve()
        kind = type(value)
        if depth > MOST_DEPTH:
            raise _Unreadable
        if kind in _ATOMS:
            self.write("atom", ascii(value).encode())
        elif kind is bytes:
            self.write("bytes", value)
        elif kind in (tuple, list) and all(type(each) in _ATOMS for each in value):
            self.write(f"{kind.__name__} of {len(value)} atoms")
            for start in range(0, len(value), CHUNK):
                self.write("atoms", ascii(value[start : start + CHUNK]).encode())
        elif kind in (set, frozenset):
            self.write(kind.__name__, b"".join(sorted(self.apart(each, depth) for each in value)))
        elif id(value) in self.seen:
            self.write(f"again {self.seen[id(value)][0]}")
        else:
            if kind is not tuple:  # whether equal tuples are one object is up to the compiler
                self.seen[id(value)] = self.count, value
                self.count += 1
            self.write("open")
            for part in _parts(value):
                self.read(part, depth + 1)
            self.write("close")

    def apart(self, value: Any, depth: int) -> bytes:
        """A digest that leaves no trace here, for things that come in no fixed order."""
        reader = _Reader(self.seen.new_child(), self.deadline)
        reader.read(value, depth + 1)
        return reader.digest.digest()


def _parts(value: Any) -> Iterable[Any]:
    """What a value consists of. Tests are on its type, to set off no `__getattr__`."""
    kind = type(value)
    if kind in (tuple, list):
        return kind.__name__, *value
    if kind in (dict, types.MappingProxyType):
        return "dict", list(value), list(value.values())
    if kind in (np.ndarray, np.memmap):
        return _array_parts(value)
    if hasattr(kind, "fingerprint_parts"):
        return "parts", kind.__qualname__, value.fingerprint_parts()
    if issubclass(kind, types.ModuleType):
        return ("module", value.__name__) if _is_library(value) else _namespace(vars(value))
    if issubclass(kind, type):
        if _is_library_name(value.__module__):
            return "class", value.__module__, value.__qualname__
        return "class", value.__name__, kind, value.__bases__, *_namespace(vars(value))
    if kind is types.FunctionType:
        return _function_parts(value)
    if kind is types.CodeType:
        signature = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
        names = value.co_names, value.co_varnames, value.co_freevars
        return value.co_code, value.co_exceptiontable, value.co_consts, names, signature
    if kind is types.MethodType:
        return "method", value.__func__, value.__self__
    if kind in (staticmethod, classmethod):
        return kind, value.__func__
    if kind is property:
        return kind, value.fget, value.fset
    if kind is functools.cached_property:
        return kind, value.func
    if kind in _STATELESS:
        return (kind,)
    if kind is Kernel:
        return "compiled", value.py_func, None
    if jitted(value):
        return "compiled", value.py_func, value.targetoptions.get("fastmath")
    if (pandas := sys.modules.get("pandas")) and (parts := _table_parts(value, pandas)):
        return parts
    return _object_parts(value)


def _namespace(names: Any) -> list[Any]:
    return [(name, names[name]) for name in sorted(names.keys() - _BOOKKEEPING)]


def _array_parts(array: np.ndarray) -> Iterator[Any]:
    yield "array", str(array.dtype), array.shape
    if array.dtype.names:  # the padding between fields holds anything
        yield from (array[name] for name in array.dtype.names)
        return
    flat = array.reshape(-1) if array.flags.c_contiguous else array.flat
    for start in range(0, array.size, CHUNK):
        chunk = flat[start : start + CHUNK]
        yield chunk.tolist() if array.dtype.hasobject else chunk.tobytes()


def _table_parts(value: Any, pandas: Any) -> tuple[Any, ...]:
    """By content, since the way in which pandas holds a table depends on its history."""
    kind = type(value)
    if kind is pandas.DataFrame:
        columns = (_column(value.iloc[:, place]) for place in range(value.shape[1]))
        return kind, value.attrs, value.index, value.columns, *columns
    if kind is pandas.Series:
        return kind, value.attrs, value.index, value.name, _column(value)
    if issubclass(kind, pandas.Index):
        return "index", list(value.names), _column(value)
    return ()


def _column(column: Any) -> tuple[Any, np.ndarray]:
    plain = isinstance(column.dtype, np.dtype)
    return None if plain else column.dtype, column.to_numpy(None if plain else object)


def _function_parts(function: Any) -> Iterator[Any]:
    code, namespace = function.__code__, function.__globals__
    if _is_library_name(home := namespace.get("__name__")):
        yield "function", home, code.co_qualname, function.__name__
        published = vars(sys.modules.get(function.__module__, sys)).get(function.__name__)
        if published is function and _is_library_name(function.__module__):
            return
    else:
        yield code
        for name in sorted(set(_global_names(code))):
            if name in namespace:
                yield name, namespace[name]
            elif name in _HIDE_NAMES:
                raise _Unreadable
    # These count for a library's wrapper too, since they hold what the user gave it.
    yield function.__defaults__, function.__kwdefaults__, vars(function)
    for cell in function.__closure__ or ():
        try:
            yield (cell.cell_contents,)
        except ValueError:  # not yet assigned
            yield ()


def _global_names(code: types.CodeType) -> Iterator[str]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for place, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
            yield step.argval
        elif step.opname == "IMPORT_NAME":
            relative = steps[place - 2].argval
            if relative or not _imports_library(step.argval):
                raise _Unreadable  # to read the user's module, we would have to run it
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _global_names(constant)


def _object_parts(value: Any) -> Iterator[Any]:
    kind = type(value)
    yield kind
    libraries = [base for base in kind.__mro__ if _is_library_name(base.__module__)]
    if kind not in libraries:
        # Not by the user's `__getstate__`, which may leave things out or change the object.
        state: Any = object.__getstate__(value)
        yield from map(_namespace, filter(None, state if type(state) is tuple else [state]))
        if all(base.__new__ is object.__new__ for base in libraries):
            return  # no base keeps state outside attributes
    if issubclass(kind, set | frozenset):
        yield frozenset(value)
        return
    reduce = copyreg.dispatch_table.get(kind)
    recipe: Any = reduce(value) if reduce else value.__reduce_ex__(PICKLE_PROTOCOL)
    if not isinstance(recipe, str):
        yield recipe[:3]
        yield from (list(items or ()) for items in recipe[3:5])  # iterators made for this call
        return
    # It is pickled as a name, which says enough only within a library.
    home = getattr(value, "__module__", None) or kind.__module__
    if _is_library_name(home) and all(map(str.isidentifier, recipe.split("."))):
        yield home, recipe
    else:
        yield value.__wrapped__  # as under `functools.cache`; anything else is unreadable


def _is_library_name(name: Any) -> bool:
    if str(name).startswith("_cython_"):  # where the type of Cython's functions claims to live
        return True
    return name != "__main__" and name in sys.modules and _is_library(sys.modules[name])


def _is_library(module: Any) -> bool:
    names = vars(module)
    if file := names.get("__file__"):
        return _is_installed(file)
    if folders := list(names.get("__path__", ())):
        return all(map(_is_installed, folders))
    # An extension's submodules have no file.
    package, dot, _ = names.get("__name__", "").rpartition(".")
    return _is_library_name(package) if dot else names.get("__name__") in sys.stdlib_module_names


def _imports_library(name: str) -> bool:
    package = name.partition(".")[0]
    if package in sys.modules:
        return _is_library_name(package)
    if (found := importlib.util.find_spec(package)) is None:  # an optional one that is absent
        return True
    if found.has_location:
        return _is_installed(found.origin)
    return all(map(_is_installed, found.submodule_search_locations or ()))


@functools.cache
def _is_installed(file: str) -> bool:
    folders: list[str | Path] = [
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
        Path(__file__).parents[2],  # Estima, also in an editable install
    ]
    path = Path(os.path.realpath(file))
    return any(path.is_relative_to(os.path.realpath(folder)) for folder in folders)
