"""The command of `estima tune`: its program, and the checks made before anything runs."""

import operator
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.cli.program import NAME, PLACEHOLDER, Program, as_text, indices, variables_in
from estima.cli.space_file import SpaceFile
from estima.spaces import Categories, Space


def program_for(
    words: list[str], described: SpaceFile, patterns: Sequence[str] = (), timed: bool = False
) -> Program:
    groups = groups_of(described)
    return Program(
        words, described.items, described.flags, groups=groups, patterns=patterns, timed=timed
    )


def groups_of(described: SpaceFile) -> dict[str, dict[str, str]]:
    """For each placeholder of a group, its variables and their names as options."""
    groups: dict[str, dict[str, str]] = {}
    for name in described.variables:
        parts = name.split(".")
        # Only one branch is taken, so an option needs no branch's name.
        skipped = {path.count(".") for path in described.branches_of(name)}
        for depth in range(1, len(parts)):
            group = ".".join(parts[:depth])
            option = ".".join(parts[at] for at in range(depth, len(parts)) if at not in skipped)
            for placeholder in {group, f"{group}.*"} - described.variables.keys():
                groups.setdefault(placeholder, {})[name] = option
    for choice, branches in described.branches.items():  # some may have no variables
        for placeholder in ("*", *branches):
            groups.setdefault(f"{choice}.{placeholder}", {})
    return groups


def check_placeholders(words: list[str], described: SpaceFile) -> None:
    spaces, groups = described.variables, groups_of(described)
    used = {
        name: np.zeros(space.shape or space.point_width, bool) for name, space in spaces.items()
    }
    for position, word in enumerate(words):
        for match in re.finditer(rf"\{{\s*({NAME})[\s:!\[][^{{}}]*\}}", PLACEHOLDER.sub("", word)):
            if match[1] in spaces:
                raise SettingError(f"write {match[0]} as {{{match[1]}}}, with no spaces or format")
        for match in PLACEHOLDER.finditer(word):
            if (name := match["name"]) in groups:
                if match[0] != word or match["index"]:
                    raise SettingError(f"write the group {{{name}}} as a word of its own")
                for member in groups[name]:
                    used[member][:] = True
            elif name in spaces:
                _check_indices(match, used[name].shape, described)
                used[name][indices(match)] = True
            elif name and not name.endswith("*"):
                raise SettingError(
                    f"unknown placeholder {match[0]}; the variables are {', '.join(spaces)}. "
                    f"To pass the braces on, write {{{match[0]}}}"
                )
        _check_branches(word, position, described)
    for name, cells in used.items():
        # Part of a permutation or subset, such as its first item, can be all that matters.
        arranged = cells.any() and spaces[name].kind in ("permutation", "subset")
        if not (cells.all() or arranged):
            place = "".join(f"[{index}]" for index in np.argwhere(~cells)[0]) * bool(cells.any())
            shown, within = name + place, described.branches_of(name)
            other = f" or {{{within[-1]}}}" if within else ""
            raise SettingError(
                f"the command does not use the variable {shown}; add {{{shown}}}{other}"
            )


def _check_indices(match: re.Match[str], shape: tuple[int, ...], described: SpaceFile) -> None:
    name, wanted = match["name"], indices(match)
    has = f"has {' by '.join(map(str, shape))} values, from 0"
    if name in described.flags or described.variables[name].scalar:
        shape, has = (), "is passed as a whole" if name in described.flags else "is one value"
    if len(wanted) > len(shape) or any(map(operator.ge, wanted, shape, strict=False)):
        raise SettingError(f"{match[0]} does not exist: {name} {has}")


def _check_branches(word: str, position: int, described: SpaceFile) -> None:
    """A word is left out with its branch, and must take nothing else along."""
    names = [name for name in variables_in(word) if name in described.variables]
    places = {tuple(described.branches_of(name)) for name in names}
    if any(places) and (len(places) > 1 or position == 0 or re.search(r"\s", word)):
        name = next(filter(described.branches_of, names))
        raise SettingError(
            f"all of {word!r} would be left out where the branch of {name} is not taken; "
            f"give {{{name}}} an argument of its own"
        )


def check_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise SettingError(f"--score '{pattern}' is no regular expression: {error}") from None


def check_program(word: str, spaces: Mapping[str, Space], client: Any) -> None:
    """The program must exist where it will run: here, or on every worker of a Dask client."""
    for name in _programs(word, spaces):
        if client is not None:
            for address, found in client.run(shutil.which, name).items():
                if not found:
                    raise SettingError(f"the program {name!r} was not found on worker {address}")
        elif not shutil.which(name):
            raise SettingError(f"the program {name!r} {_why_not(name)}")


def _programs(word: str, spaces: Mapping[str, Space]) -> list[str]:
    """The names that the command's first word can take."""
    match = next((match for match in PLACEHOLDER.finditer(word) if match["name"]), None)
    if match is None:
        return [word]
    space = spaces.get(match["name"])
    if not isinstance(space, Categories) or not space.scalar:
        raise SettingError(f"only a category can be part of the program's name, not {match[0]}")
    words = (word.replace(match[0], as_text(choice)) for choice in space.choices)
    others = {name: other for name, other in spaces.items() if name != match["name"]}
    return [name for each in words for name in _programs(each, others)]


def _why_not(name: str) -> str:
    if not os.path.isfile(name):
        quoted = "; give its arguments as separate words, as no shell is used" * (" " in name)
        return f"was not found{quoted}"
    if os.access(name, os.X_OK):
        return f"is not on the PATH; write ./{name}"
    return "is not executable; use chmod +x, or put its interpreter first"
