"""Peers on discrete tasks. Each takes a `DiscreteMeter` and a `random.Random`."""

import math

import numpy as np

HOTTEST, COOLING = 0.3, 1 / 30
"""The annealer's first temperature as a share of the mean loss, and its last over its first."""
LOSS_MEMORY = 0.05
CALLS_PER_EVALUATION = 4
"""The annealer also cools while its points are free, this many times more slowly."""
WIDENING, NARROWING, LEAST_STEP = 1.2, 1.1, 0.7


def choices(task):
    return 2 if task.kind == "bits" else task.sizes[1]


def sample(task, rng):
    n, row = task.sizes[0], []
    if task.kind in ("subset", "permutation", "plan"):
        row += rng.sample(range(n), n)
    if task.kind in ("bits", "categories", "plan"):
        row += rng.choices(range(choices(task)), k=n)
    return np.array(row)


def moved(task, row, rng, count=1):
    """Change one variable, exchange one item, or reorder a span; `count` times."""
    n, row = task.sizes[0], row.copy()
    for _ in range(count):
        if task.kind == "subset":
            inside, outside = rng.randrange(task.sizes[1]), rng.randrange(task.sizes[1], n)
            row[inside], row[outside] = row[outside], row[inside]
        elif task.kind == "permutation" or (task.kind == "plan" and rng.random() < 0.5):
            _reorder(row[:n], rng)
        else:
            at, values = -1 - rng.randrange(n), choices(task)  # a plan's choices come last
            row[at] = (row[at] + rng.randrange(1, values)) % values
    return row


def _reorder(order, rng):
    first, last = sorted(rng.sample(range(len(order)), 2))
    span = order[first : last + 1][:: rng.choice((1, -1))]
    match rng.choice(("swap", "reverse", "insert")):
        case "swap":
            span[0], span[-1] = span[-1], span[0]
        case "reverse":
            span[:] = span[::-1]
        case "insert":
            span[:] = np.concatenate((span[1:], span[:1]))


def random_search(meter, rng):
    meter(sample(meter.task, rng))


def one_plus_one(meter, rng):
    """Accepts ties, and makes m or more moves with a chance of m^-1.5 (after Doerr et al. 2017)."""
    cost = meter(row := sample(meter.task, rng))
    while True:
        count = min(int(1 / (1 - rng.random()) ** (2 / 3)), meter.task.sizes[0] // 2)
        if (new := meter(trial := moved(meter.task, row, rng, count))) <= cost:
            row, cost = trial, new


def annealer(meter, rng):
    """Cools once over the budget, on the scale of the recent mean loss."""
    cost, loss = meter(row := sample(meter.task, rng)), 0.0
    paid, calls = len(meter.costs), meter.calls

    def progress():
        steps = max(len(meter.costs) - paid, (meter.calls - calls) / CALLS_PER_EVALUATION)
        return steps / (meter.budget - paid + 1)

    while (done := progress()) < 1:
        new = meter(trial := moved(meter.task, row, rng))
        if cost < new < meter.INFEASIBLE:
            loss += (new - cost - loss) * (LOSS_MEMORY if loss else 1)
        temperature = loss * HOTTEST * COOLING**done
        if new - cost <= temperature * -math.log(1 - rng.random()):
            row, cost = trial, new


def wide_steps(meter, rng):
    """A greedy walk that changes more variables at once after a gain or tie, fewer after a loss."""
    task, widest = meter.task, meter.task.sizes[0] / 4
    cost, step = meter(row := sample(task, rng)), widest
    while True:
        count = 1 + int(rng.expovariate(1 / step))
        if (new := meter(trial := moved(task, row, rng, count))) <= cost:
            row, cost, step = trial, new, min(widest, step * WIDENING)
        else:
            step = max(LEAST_STEP, step / NARROWING)
