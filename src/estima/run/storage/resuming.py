"""Whether a run may go on from a run file, and what must change in the file for that."""

import json
import math
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estima._core.errors import RunFileError, SettingError
from estima.run.outages import SUSPICIOUS_AT_THE_END
from estima.run.outcome import Outcome
from estima.run.rules import Rules
from estima.run.storage.runfile import RunFile, explained
from estima.run.trial import Entry, State
from estima.spaces import Space
from estima.spaces.conversion import conversion
from estima.spaces.description import rebuild

SAME_VALUE = 1e-9
"""A relative difference that another processor's arithmetic can cause."""
DEVIATIONS = 6
"""Two draws of one noisy value lie within so many of the deviations that the run measured."""
START_ANEW = "Use the same settings to resume it, or another path to start anew"
MOST_SHOWN = 300
"""Letters of a setting, in a message."""


@dataclass
class Revision:
    """The stored trials, as they read under this run's space and constraints."""

    changed: dict[int, Entry] = field(default_factory=dict)
    best: Entry | None = None
    failed: list[Entry] = field(default_factory=list)
    """Like `best`, among those that still fit."""
    hides_the_best: bool = False
    """Whether a better one no longer fits."""

    def excuse(self, failures: list[Entry]) -> None:
        for entry in failures:
            if not entry.excused:
                entry.excused, self.changed[entry.number] = True, entry


def open_run_file(
    path: Any,
    facts: dict[str, Any],
    rules: Rules,
    seeded: bool,
    evaluate: Callable[[np.ndarray], Outcome] | None,
) -> tuple[RunFile, bool]:
    """A new run file, or one that this run can go on from; and whether a replay can repeat it.

    A file that is refused stays as it was. Unless the run is `seeded`, any seed agrees.
    """
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"checkpoint must be a path such as 'run.db', not {path!r}")
    file = RunFile(path, facts | {"name": uuid.uuid4().hex})
    try:
        same_space = _same(file.facts["space"], facts["space"])
        _check_settings(file, facts, seeded, same_space)
        suspect = evaluate and file.facts.get("fingerprint") != facts["fingerprint"]
        ruled = rules.constraints or file.facts.get("constraints")
        stale = suspect or ruled or not same_space or file.ends_in_errors()
        revision = _revise(file, rules, same_space) if stale else Revision()
        kept = {"seed", "noisy"} if evaluate else {"seed", "noisy", "fingerprint", "objective"}
        if evaluate and suspect:
            if revision.best:
                _check_objective(file, revision.best, evaluate)
            if revision.hides_the_best:  # so that it is checked once it fits again
                kept.add("fingerprint")
            failed = [entry for entry in revision.failed if not entry.excused]
            if failed and _is_mended(failed[-1], evaluate):
                revision.excuse(failed)
        changed = list(revision.changed.values())
        news = {name: value for name, value in facts.items() if name not in kept}
        news["name"] = file.facts.get("name") or uuid.uuid4().hex
        news["state"] = _running(file.facts.get("state", {}), same_space and not changed)
        file.amend(news, changed)
    except BaseException:
        file.close()
        raise
    return file, same_space and not any(entry.breach for entry in changed)


def _same(stored: Any, given: Any) -> bool:
    return json.dumps(stored) == json.dumps(given)


def _check_settings(file: RunFile, facts: dict[str, Any], seeded: bool, same_space: bool) -> None:
    names = ["maximize", "algorithm", "repair", *["seed"] * seeded]
    # An `Optimizer` knows of no objective, and one without a name is checked by its value.
    if facts["objective"] is not None and file.facts.get("fingerprint", "") is not None:
        names.append("objective")
    names += ["x0", "prior"] * same_space  # they are digests of rows
    declared, found = file.facts.get("noisy"), file.facts.get("state", {}).get("deviation", 0) > 0
    if facts["noisy"] is not None and (declared is not None or facts["noisy"] != found):
        names.append("noisy")
    for name in names:
        if not _same(stored := file.facts.get(name), facts[name]):
            shown = (
                f": it has {str(stored)[:MOST_SHOWN]}, and this run {str(facts[name])[:MOST_SHOWN]}"
            )
            shown = "" if name in ("seed", "x0", "prior") else shown
            raise RunFileError(f"{file.path} is a run with another {name!r}{shown}. {START_ANEW}")


def _revise(file: RunFile, rules: Rules, same_space: bool) -> Revision:
    space, sign = rules.space, -1 if file.facts["maximize"] else 1
    stored, convert = _stored_space(file, space, same_space)
    revision, least, least_outside = Revision(), math.inf, math.inf
    last_errors: list[Entry] = []
    for entry in file.entries(stored):
        before = entry.breach
        if convert:
            entry.row = convert(entry.row)
            entry.planned = None if entry.planned is None else convert(entry.planned)
        fits = not (convert or before == math.inf) or space.genotypes.contains(entry.row[None])[0]
        entry.breach = rules.violation(entry.row) if fits else math.inf
        if entry.breach and entry.state is State.PENDING:
            entry.state = State.DROPPED
        if convert or entry.breach != before:
            revision.changed[entry.number] = entry
        if not (outcome := entry.outcome):
            continue
        if outcome.error:
            last_errors.append(entry)
        else:
            last_errors.clear()
        cost = sign * (outcome.value[0] if type(outcome.value) is tuple else outcome.value)
        if entry.breach:
            least_outside = min(least_outside, cost)
        elif entry.state is State.FAILED:
            revision.failed.append(entry)
        elif -math.inf < cost < least:
            revision.best, least = entry, cost
    revision.hides_the_best = least_outside < least
    revision.excuse(last_errors if len(last_errors) >= SUSPICIOUS_AT_THE_END else [])
    return revision


def _is_mended(failure: Entry, evaluate: Callable[[np.ndarray], Outcome]) -> bool:
    """Whether a point that failed has a value now that the objective has changed."""
    try:
        return bool(np.isfinite(evaluate(failure.row).value).all())
    except Exception:  # it is no part of the run, and was expected to fail
        return False


def _stored_space(
    file: RunFile, space: Space, same: bool
) -> tuple[Space, Callable[[np.ndarray], np.ndarray] | None]:
    if same:
        return space, None
    with explained(file.path, "read"):
        stored = rebuild(file.facts["space"])
    try:
        return stored, conversion(file.facts["space"], space)
    except SettingError as error:
        raise RunFileError(
            f"{file.path} is a run with another 'space': {error}. To learn from it in a new run, "
            "pass it as prior= and choose another path"
        ) from None


def _check_objective(file: RunFile, best: Entry, evaluate: Callable[[np.ndarray], Outcome]) -> None:
    assert best.outcome
    outcome, deviation = evaluate(best.row), _measured_deviation(file)
    if _agree(best.outcome, outcome, deviation):
        return
    if outcome.error:
        raise RunFileError(
            f"{file.path}: the objective may have changed, and cannot be checked, since its best "
            f"point now fails with {outcome.error}. Resume once that works again"
        )
    untested = deviation is None and file.facts.get("noisy") is None and not file.has_repeats()
    if untested:  # noise that the run has not noticed yet is no change
        again = evaluate(best.row)
        if not _agree(outcome, again, None) and np.shape(outcome.value) == np.shape(again.value):
            gap = np.abs(np.subtract(outcome.value, again.value))
            if _agree(best.outcome, outcome, DEVIATIONS * gap):
                return
    raise RunFileError(
        f"{file.path} is a run with another 'objective': its best point gave "
        f"{best.outcome.value}, and now gives {outcome.value}"
        f"{', with other constraints' * (best.outcome.value == outcome.value)}. To learn from it "
        "in a new run, pass it as prior= and choose another path"
    )


def _measured_deviation(file: RunFile) -> float | None:
    """On the high side; None for a run without noise."""
    state = file.facts.get("state", {})
    deviation = state.get("deviation", 0)
    error, draws = estimate[2:4] if (estimate := state.get("estimate")) else (0, 0)
    if draws > 1:
        deviation = max(deviation, error * math.sqrt(draws))
        return deviation * (1 + DEVIATIONS / draws)  # few draws can understate it
    if deviation:
        return deviation * DEVIATIONS  # it was measured on a pair or two
    return math.inf if file.facts.get("noisy") or state.get("noisy") else None


def _agree(first: Outcome, second: Outcome, deviation: Any) -> bool:
    """Under noise only the values are compared, since `deviation` is on their scale."""
    one, other = (
        np.append(each.value, each.constraints if deviation is None else ())
        for each in (first, second)
    )
    allowed = 0 if deviation is None else DEVIATIONS * deviation
    with np.errstate(invalid="ignore"):
        near = one.shape == other.shape and abs(one - other) <= allowed + SAME_VALUE * abs(one)
    return bool(np.all(near)) or np.array_equal(one, other, equal_nan=True)


def _running(state: dict[str, Any], same_trials: bool) -> dict[str, Any]:
    """The stored state, less what was true only of the earlier run."""
    outdated = {"reason", "explanation", "cut_short", "nearest"}
    outdated |= set() if same_trials else {"estimate", "measured", "history"}
    return {name: value for name, value in state.items() if name not in outdated}
