"""A run of every kind, and the format 1 files that the released version made of them.

`RUNS[name](path, budget)` makes or resumes a run, and returns its result. `extract(name, path)`
gives the released file, and `released()[name]` is the `summary` that the release loaded from it.
The files were written with `BUDGET`, by running this script against commit b10f933.
"""

import hashlib
import json
import math
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np

import estima as es

ARCHIVE = Path(__file__).parent / "data" / "released-runs.zip"
SUMMARIES = ARCHIVE.with_suffix(".json")
BUDGET = 30

BITS, REALS = es.Bits(24), es.Reals(-2, 3, n=3)
MIXED = {
    "rate": es.Reals(1e-4, 1, log=True),
    "depth": es.Integers(1, 12),
    "kind": es.Categories(["a", "bb", "ccc"]),
    "mask": es.Bits(3),
}
SPACE_FILE = """\
constraints = ["layers * width <= 256"]
rate = {type = "real", low = 0.01, high = 1.0, log = true}
layers = {type = "integer", low = 1, high = 8}
width = {type = "category", choices = [16, 32, 64]}
steps = {type = "permutation", items = ["cut", "fold", "glue"]}
"""


def extract(name, path):
    with zipfile.ZipFile(ARCHIVE) as archive:
        path.write_bytes(archive.read(f"{name}.db"))
    return path


def released():
    return json.loads(SUMMARIES.read_text())


def summary(result):
    """Plain data. Compare two as JSON text, since NaN differs from itself."""
    evaluations = result.evaluations
    return {
        "fun": np.asarray(result.fun).tolist(),
        "nfev": result.nfev,
        "failures": result.failures,
        "reason": result.reason.value,
        "errors": result.errors,
        "standard_error": result.standard_error,
        "front": None if result.front is None else result.front.fun.tolist(),
        "values": evaluations.values.tolist(),
        "x": repr(result.x),
        "rows": hashlib.sha256(evaluations.rows.tobytes()).hexdigest()[:16],
    }


def weighted(x):
    return float(np.arange(1, len(x) + 1) @ (np.asarray(x) - np.arange(len(x)) % 2) ** 2)


def bowl(x):
    return float(np.sum((x - 0.7) ** 2))


def mixed(point):
    numbers = abs(math.log10(point["rate"]) + 3) + abs(point["depth"] - 9)
    return numbers + len(point["kind"]) + weighted(point["mask"])


def nested(point):
    return mixed(point["model"]) + bowl(point["data"]["shift"]) + point["data"]["folds"]


def fragile(x):
    if x[0] and x[1]:
        raise ValueError("the first two clash")
    return weighted(x) + 1 / int(x[2] + x[3])


def not_finite(x):
    return math.nan if x[0] and x[1] else math.inf if x[2] and x[3] else weighted(x)


def two_bowls(x):
    return bowl(x), bowl(x + 1)


def program_error(program):
    x = np.linspace(-1, 1, 9)
    return float(np.abs(program(x) - (x**3 + x)).sum())


def first_bit_set(x):
    return np.r_[1, x[1:]]


class Opaque:
    """A choice whose default `repr` holds an address, which differs in every process."""


def run(objective, space, optimize=es.minimize, **settings):
    def resume(path, budget):
        return optimize(objective, space, budget=budget, checkpoint=path, **{"rng": 0} | settings)

    return resume


def unseeded(path, budget):
    return es.minimize(weighted, BITS, budget=budget, checkpoint=path)


def threads(path, budget):
    with ThreadPoolExecutor(3) as pool:
        return run(mixed, MIXED, workers=pool)(path, budget)


def with_prior(path, budget):
    # The run file holds a digest of its prior, so this must be the released one.
    earlier = extract("reals", path.with_name("earlier.db"))
    return run(lambda x: bowl(x - 0.1), REALS, prior=earlier)(path, budget)


def noisy(objective, space):
    def resume(path, budget):
        noise = np.random.default_rng(budget)
        return run(lambda x: objective(x) + noise.normal(), space, noisy=True)(path, budget)

    return resume


def solved(problem, **settings):
    def resume(path, budget):
        return es.solve(problem, budget=budget, rng=0, checkpoint=path, **settings)

    return resume


def by_hand(path, budget):
    """A new run is told two points from outside, and closed with the first three trials untold."""
    new = not path.exists()
    with es.Optimizer(BITS, rng=0, checkpoint=path) as optimizer:
        if new:
            for point in (np.ones(24, int), np.arange(24) // 12):
                optimizer.tell(point, weighted(point))
            optimizer.tell(optimizer.ask(4)[-1], RuntimeError("the sample was lost"))
        while missing := max(budget - optimizer.result.nfev, 0):
            for trial in reversed(optimizer.ask(min(missing, 4))):
                optimizer.tell(trial, weighted(trial.x))
        return optimizer.result


def stopped_by_an_exception(path, budget):
    """A new run raises in its 12th call; a resumed one does not."""
    new, calls = not path.exists(), []

    def objective(x):
        calls.append(x)
        if new and len(calls) == 12:
            raise ConnectionError("the licence server is down")
        return weighted(x)

    try:
        return run(objective, BITS)(path, budget)
    except ConnectionError as error:
        return error.result


def tune(path, budget):
    # The file stores the command, so that must not name an interpreter by its path.
    program = ["awk", "BEGIN { print (ARGV[1] - 0.3) ^ 2 + ARGV[2] / ARGV[3] + length(ARGV[4]) }"]
    program += ["{rate}", "{layers}", "{width}", "{steps}"]
    (space := path.with_name("space.toml")).write_text(SPACE_FILE)
    options = ["--budget", str(budget), "--seed", "0", "--checkpoint", path]
    subprocess.run(
        [sys.executable, "-m", "estima", "tune", space, *options, "--", *program],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return es.load(path)


RUNS = {
    "bits": run(weighted, BITS),
    "byte_bits": run(weighted, es.Bits(24, np.uint8)),
    "categories": run(lambda x: len(str(list(x))), es.Categories(["a", 22, 0.5, None, True], 6)),
    "object_categories": run(
        lambda x: sum(len(type(choice).__name__) for choice in x),
        es.Categories([np.sin, bowl, Fraction(1, 3), (1, 2), Opaque(), dict], 4),
    ),
    "many_categories": run(weighted, es.Categories(range(300), 3)),
    "reals": run(bowl, REALS),
    "log_reals": run(bowl, es.Reals([1e-3, 0.1], [10, 100], log=True)),
    "bounds": run(bowl, [(-1, 1), (0, 5)]),
    "scalar": run(lambda x: math.sin(5 * x) + abs(x), es.Reals(-2, 3)),
    "integers": run(weighted, es.Integers(-5, 20, n=4)),
    "log_integer": run(lambda k: abs(k - 777), es.Integers(1, 10**6, log=True)),
    "mixed": run(mixed, MIXED),
    "nested": run(nested, {"model": MIXED, "data": {"shift": REALS, "folds": es.Integers(2, 9)}}),
    "permutation": run(weighted, es.Permutation(9)),
    "subset": run(weighted, es.Subset(20, 4)),
    "dict_with_permutation": run(
        lambda point: weighted(point["order"]) + bowl(point["speed"]),
        {"order": es.Permutation(6), "speed": es.Reals(0, 2)},
    ),
    "mapped": run(
        lambda k: abs(k - 777), es.Mapped(es.Bits(12), lambda bits: int(bits @ 2 ** np.arange(12)))
    ),
    "programs": run(
        program_error, es.Programs(["+", "-", "*"], ["x", 1], constants=(-1, 1), max_size=9)
    ),
    "named_algorithm": run(weighted, BITS, algorithm="umda"),
    "algorithm_with_settings": run(weighted, BITS, algorithm=es.PBIL(population=8)),
    "named_real_algorithm": run(bowl, REALS, algorithm="cmaes"),
    "unseeded": unseeded,
    "batch_size": run(bowl, REALS, batch_size=4),
    "threads": threads,
    "missed_target": run(weighted, BITS, es.maximize, target=1_000),
    "x0": run(bowl, REALS, x0=[[0, 1, 2], [-1, 0.5, 0.25]]),
    "prior": with_prior,
    "constraints": run(bowl, REALS, constraints=[lambda x: x.sum() - 1, lambda x: -1 - x]),
    "nothing_feasible": run(weighted, es.Bits(6), constraints=lambda x: x.sum() + 1),
    "repair": run(weighted, BITS, repair=first_bit_set),
    "failures": run(fragile, es.Bits(8), on_error="continue", algorithm="randomsearch"),
    "not_finite": run(not_finite, es.Bits(8), algorithm="randomsearch"),
    "not_finite_maximized": run(
        lambda x: -not_finite(x), es.Bits(8), es.maximize, algorithm="randomsearch"
    ),
    "noisy_bits": noisy(weighted, BITS),
    "noisy_reals": noisy(bowl, REALS),
    "objectives": run(two_bowls, REALS),
    "objectives_with_failures": run(
        lambda x: (fragile(x), -not_finite(x[::-1])), es.Bits(8), es.maximize, on_error="continue"
    ),
    "problem": solved(es.problems.Trap(40, shuffle=1), algorithm="umda"),
    "problem_solved_at_once": solved(es.problems.Trap(40, shuffle=1)),
    "real_problem": solved(es.problems.Ellipsoid(4, rotate=1, shift=1)),
    "optimizer": by_hand,
    "exception": stopped_by_an_exception,
    "tune": tune,
}


def write_fixtures():
    ARCHIVE.unlink(missing_ok=True)
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for name, make in RUNS.items():
            make(path := Path(folder, f"{name}.db"), BUDGET)
            with zipfile.ZipFile(ARCHIVE, "a") as archive:
                archive.writestr(
                    zipfile.ZipInfo(path.name), path.read_bytes(), zipfile.ZIP_DEFLATED
                )
            lines.append(f"{json.dumps(name)}: {json.dumps(summary(es.load(path)))}")
    SUMMARIES.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    # A choice may be stored under its module's name, which must be the one that the tests see.
    import released_runs

    released_runs.write_fixtures()
