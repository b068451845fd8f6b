"""Held-out tuning, control, design and noise."""

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist

from benchmarks.scoring.tasks import TUNING_BUDGETS, NumericTask, category, integer, real, reals

TASKS = {}


def family(*variables, **fixed):
    """Register `build(rng)`, which returns a cost, or a cost and constraints."""

    def register(build):
        def make(seed):
            built = build(np.random.default_rng([seed, *build.__name__.encode()]))
            cost, constraints = built if isinstance(built, tuple) else (built, None)
            return NumericTask(
                build.__name__, list(variables), cost, constraints=constraints, **fixed
            )

        TASKS[build.__name__] = make
        return make

    return register


def _regression_data(rng):
    """Friedman's first function of 5 among 8 features, standardised: 160 rows to fit, 200 held."""
    from sklearn import datasets

    x, y = datasets.make_friedman1(360, 8, noise=1.0, random_state=rng.integers(2**31))
    return (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std(), 160


# A network with one hidden layer, trained by momentum: held-out error, 2 if it diverges.
@family(
    real("rate", 1e-5, 3, True),
    real("momentum", 0, 0.99),
    real("decay", 1e-7, 1, True),
    real("spread", 1e-3, 3, True),
    integer("units", 2, 24, True),
    integer("batch", 1, 80, True),
    category("activation", ("relu", "softsign", "absolute")),
    budgets=TUNING_BUDGETS,
)
def network(rng):
    features, target, fitted = _regression_data(rng)
    features, start = np.c_[features, np.ones(len(target))], rng.normal(size=(24, 10))

    def cost(x):
        weights = x[3] * start[: int(x[4])]
        error = _train(weights, features, target, fitted, *x[:3], int(x[5]), int(x[6]))
        return error if error < 2 else 2.0

    return cost


@njit
def _train(weights, features, target, fitted, rate, momentum, decay, batch, activation):
    """A unit's last weight leads to the output."""
    velocity, gradient = np.zeros_like(weights), np.zeros_like(weights)
    hidden, slopes, error = np.empty(len(weights)), np.empty(len(weights)), 0.0
    steps = 15 * fitted
    for step in range(steps + len(target) - fitted):
        row = step % fitted if step < steps else fitted + step - steps
        residual = -target[row]
        for unit in range(len(weights)):
            total = 0.0
            for column, feature in enumerate(features[row]):
                total += weights[unit, column] * feature
            if activation == 1:
                hidden[unit], slopes[unit] = total / (1 + abs(total)), 1 / (1 + abs(total)) ** 2
            else:
                slopes[unit] = 1.0 if total > 0 else -1.0 if activation else 0.0
                hidden[unit] = slopes[unit] * total
            residual += weights[unit, -1] * hidden[unit]
        if step >= steps:
            error += residual**2
            continue
        for unit in range(len(weights)):
            gradient[unit, -1] += residual * hidden[unit]
            for column, feature in enumerate(features[row]):
                gradient[unit, column] += residual * weights[unit, -1] * slopes[unit] * feature
        if (step + 1) % batch == 0:
            for at in np.ndindex(weights.shape):
                velocity[at] = momentum * velocity[at] + gradient[at] / batch + decay * weights[at]
                weights[at] -= rate * velocity[at]
                gradient[at] = 0
    return error / (len(target) - fitted)


# Gradient boosting of stumps, on samples of the rows and columns: held-out error.
@family(
    real("rate", 1e-3, 2, True),
    integer("rounds", 5, 300, True),
    real("rows", 0.05, 1),
    real("columns", 0.1, 1),
    real("ridge", 1e-2, 1e3, True),
    integer("bins", 2, 64, True),
    budgets=TUNING_BUDGETS,
)
def boosting(rng):
    features, target, fitted = _regression_data(rng)
    quantiles = features.argsort(axis=0).argsort(axis=0) / len(target)
    row_draws, column_draws = rng.random((300, fitted)), rng.random((300, 8))

    def cost(x):
        codes, rows = (quantiles * x[5]).astype(int), row_draws[: int(x[1])] < x[2]
        predicted = _boost(codes, target, rows, column_draws < x[3], x[0], x[4])
        return min(float(np.mean((predicted - target)[fitted:] ** 2)), 2.0)

    return cost


@njit
def _boost(codes, target, rows, columns, rate, ridge):
    predicted, bins = np.zeros(len(target)), codes.max() + 1
    for turn in range(len(rows)):
        best, stump, kept = 0.0, (0, 0, 0.0, 0.0), np.flatnonzero(rows[turn])
        for column in np.flatnonzero(columns[turn]):
            sums, counts = np.zeros(bins), np.zeros(bins)
            for row in kept:
                sums[codes[row, column]] += target[row] - predicted[row]
                counts[codes[row, column]] += 1
            sums, counts = sums.cumsum(), counts.cumsum()
            for cut in range(bins - 1):
                left = sums[cut] / (counts[cut] + ridge)
                right = (sums[-1] - sums[cut]) / (counts[-1] - counts[cut] + ridge)
                gain = left * sums[cut] + right * (sums[-1] - sums[cut])
                if gain > best:
                    best, stump = gain, (column, cut, left, right)
        for row, code in enumerate(codes[:, stump[0]]):
            predicted[row] += rate * (stump[2] if code <= stump[1] else stump[3])
    return predicted


# Nearest neighbours after principal components, on the breast cancer data: the Brier score.
@family(
    integer("neighbours", 1, 100, True),
    integer("components", 1, 30),
    real("standardising", 0, 1.2),
    real("whitening", 0, 1),
    real("closeness", 0, 8),
    category("metric", ("euclidean", "cityblock", "chebyshev", "cosine")),
    budgets=TUNING_BUDGETS,
)
def neighbours(rng):
    from sklearn import datasets

    features, labels = datasets.load_breast_cancer(return_X_y=True)
    fit, held = np.split(rng.permutation(len(labels))[:320], [120])
    features = features - features[fit].mean(axis=0)
    metrics = ("euclidean", "cityblock", "chebyshev", "cosine")

    def cost(x):
        scaled = features / features[fit].std(axis=0) ** x[2]
        _, spreads, axes = np.linalg.svd(scaled[fit], full_matrices=False)
        scores = (scaled @ axes.T / spreads ** x[3])[:, : int(x[1])]
        gaps = cdist(scores[held], scores[fit], metrics[int(x[5])]) + 1e-9
        nearest = gaps.argsort(axis=1)[:, : int(x[0])]
        gaps = np.take_along_axis(gaps, nearest, axis=1)
        votes = np.average(labels[fit][nearest], axis=1, weights=(gaps[:, :1] / gaps) ** x[4])
        return float(np.mean((votes - labels[held]) ** 2))

    return cost


# Holt-Winters smoothing of sales with outliers: the mean relative error three steps ahead.
@family(
    *reals("level trend season", 0.001, 1),
    real("damping", 0.5, 1),
    real("clipping", 0.01, 3, True),
    integer("period", 2, 14),
    category("scale", ("plain", "logarithm")),
    budgets=TUNING_BUDGETS,
)
def forecast(rng):
    period, length = rng.choice([4, 5, 6, 7, 12]), 240
    drift = (rng.normal(0, 0.002, length).cumsum() + rng.normal(0, 0.02, length)).cumsum()
    season = np.resize(rng.normal(0, 0.12, period), length)
    sales = np.exp(drift + season + 0.03 * rng.standard_t(2.5, length))

    def cost(x):
        predicted = _smooth(np.log(sales) if x[6] else sales, *x[:5], int(x[5]))
        predicted = np.exp(predicted.clip(max=50)) if x[6] else predicted
        return float(np.abs(predicted[40:-3] / sales[43:] - 1).clip(max=2).mean())

    return cost


@njit
def _smooth(series, level_rate, trend_rate, season_rate, damping, clipping, period):
    level, trend, season, predicted = series[0], 0.0, np.zeros(period), np.empty(len(series))
    for time, value in enumerate(series):
        trend *= damping
        surprise = min(max(value - level - trend - season[time % period], -clipping), clipping)
        level += trend + level_rate * surprise
        trend += level_rate * trend_rate * surprise
        season[time % period] += (1 - level_rate) * season_rate * surprise
        ahead = damping + damping**2 + damping**3
        predicted[time] = level + ahead * trend + season[(time + 3) % period]
    return predicted


# Calibrating a rainfall-runoff model of soil, snow and two stores to a year of gauged flow.
@family(
    real("capacity", 10, 800),
    real("shape", 0.1, 6),
    real("quick_share", 0, 1),
    real("quick_rate", 0.05, 0.95),
    real("slow_rate", 1e-3, 0.2, True),
    real("melting", 0.2, 10),
    real("freezing", -4, 4),
    real("evaporation", 0.2, 3),
)
def catchment(rng):
    rain = rng.exponential(9, 365) * (rng.random(365) < 0.35)
    warmth = 7 - 12 * np.cos(2 * np.pi * np.arange(365) / 365) + rng.normal(0, 3, 365)
    truth = rng.uniform(
        [80, 1, 0.6, 0.55, 0.02, 1.5, -2, 0.6], [250, 2.5, 0.9, 0.8, 0.06, 4, 2, 1.2]
    )
    gauged = np.sqrt(_runoff(truth, rain, warmth) * rng.lognormal(0, 0.1, 365))
    return lambda x: float(
        np.mean((np.sqrt(_runoff(x, rain, warmth)) - gauged) ** 2) / gauged.var()
    )


@njit
def _runoff(x, rain, warmth):
    capacity, shape, quick_share, quick_rate, slow_rate, melting, freezing, evaporation = x
    flow, snow, soil, quick, slow = np.empty(len(rain)), 0.0, capacity / 2, 0.0, 20.0
    for day, water in enumerate(rain):
        melt = -water if warmth[day] < freezing else min(snow, melting * (warmth[day] - freezing))
        snow, water = snow - melt, water + melt
        excess = max(water * (soil / capacity) ** shape, soil + water - capacity)
        soil = min(soil + water - excess, capacity)
        soil *= np.exp(-evaporation * 0.2 * max(warmth[day], 0) / capacity)
        quick, slow = quick + quick_share * excess, slow + (1 - quick_share) * excess
        flow[day] = quick_rate * quick + slow_rate * slow
        quick, slow = (1 - quick_rate) * quick, (1 - slow_rate) * slow
    return flow


# An anti-reflection coating of ten alternating layers, in nanometres: per cent reflected.
@family(*reals(10, 0, 200))
def coating(rng):
    indices = np.tile([rng.uniform(1.35, 1.48), rng.uniform(2.0, 2.4)], 5)
    wavelengths, glass = np.linspace(400, rng.uniform(700, 900), 24), rng.uniform(1.5, 1.8)
    return lambda x: _reflectance(x, indices, wavelengths, glass)


@njit
def _reflectance(thicknesses, indices, wavelengths, glass):
    total = 0.0
    for wavelength in wavelengths:
        admittance = complex(glass)
        for layer in range(len(indices) - 1, -1, -1):
            index = indices[layer]
            turn = 1j * np.tan(2 * np.pi * index * thicknesses[layer] / wavelength)
            admittance = index * (admittance + index * turn) / (index + admittance * turn)
        total += abs((1 - admittance) / (1 + admittance)) ** 2
    return 100 * total / len(wavelengths)


# Swinging a pendulum up with a weak motor: 30 torques in turn, paying for height, speed and effort.
@family(*reals(30, -1, 1))
def swing_up(rng):
    angle, gravity, motor = rng.uniform(-0.8, 0.8), rng.uniform(8, 12), rng.uniform(3, 4.5)
    return lambda x: _swing(x, angle, gravity, motor)


@njit
def _swing(torques, angle, gravity, motor):
    speed = total = 0.0
    for torque in torques:
        for _ in range(8):
            speed += 0.025 * (motor * torque - gravity * np.sin(angle) - 0.1 * speed)
            angle += 0.025 * speed
            total += 1 + np.cos(angle) + 0.01 * speed**2 + 0.05 * torque**2
    return total / (8 * len(torques))


# Placing eight wind turbines on a square site: per cent of power lost in Gaussian wakes.
@family(*reals(16, 0, 10))
def wind_farm(rng):
    directions = rng.uniform(0, 2 * np.pi) + np.arange(12) * np.pi / 6
    shares = rng.dirichlet(np.full(12, 0.8))
    return lambda x: _wake_loss(x[::2], x[1::2], np.cos(directions), np.sin(directions), shares)


@njit
def _wake_loss(east, north, cosines, sines, shares):
    power = 0.0
    for wind, share in enumerate(shares):
        for turbine in range(len(east)):
            deficit = 0.0
            for other in range(len(east)):
                right, up = east[turbine] - east[other], north[turbine] - north[other]
                behind = right * cosines[wind] + up * sines[wind]
                if other != turbine and behind >= 0:
                    aside, width = up * cosines[wind] - right * sines[wind], 0.5 + 0.1 * behind
                    deficit += (0.15 / width**2 * np.exp(-0.5 * (aside / width) ** 2)) ** 2
            power += share * max(1 - deficit**0.5, 0) ** 3
    return 100 * (1 - power / len(east))


# The lightest coil spring under limits on deflection, shear, surging and size, with drawn limits.
@family(real("wire", 0.05, 0.5), real("diameter", 0.25, 1.3), real("coils", 2, 15))
def spring(rng):
    stiffness, strength, surging = rng.uniform(0.8, 1.25, 3) * [71_785, 12_566, 140.45]

    def constraints(x):
        wire, diameter, coils = x.tolist()
        ratio = max(diameter / wire, 1.01)
        shear = (4 * ratio - 1) * ratio / (strength * wire**2 * (ratio - 1)) + 1 / (5_108 * wire**2)
        deflection = diameter**3 * coils / (stiffness * wire**4)
        frequency = surging * wire / (diameter**2 * coils)
        return np.array([1 - deflection, shear - 1, 1 - frequency, (wire + diameter) / 1.5 - 1])

    return lambda x: (x[2] + 2) * x[1] * x[0] ** 2, constraints


# The lightest cantilever truss of ten bars and two bays, under limits on stress and sag.
@family(*reals(10, 0.1, 40))
def truss(rng):
    bay, height = rng.uniform(300, 400, 2)
    joints = np.array([(bay * column, height * level) for column in range(3) for level in range(2)])
    bars = [(0, 2), (1, 3), (2, 4), (3, 5), (2, 3), (4, 5), (0, 3), (1, 2), (2, 5), (3, 4)]
    incidence = np.array([np.eye(6)[end] - np.eye(6)[start] for start, end in bars])
    spans = incidence @ joints
    lengths = np.hypot(*spans.T)
    # The first two joints are in the wall.
    stretching = (incidence[:, 2:, None] * (spans / lengths[:, None])[:, None]).reshape(10, 8)
    loads = np.zeros(8)
    loads[[1, 5]] = -rng.uniform(60, 110, 2)

    def constraints(x):
        moves = np.linalg.solve(stretching.T * (1e4 * x / lengths) @ stretching, loads)
        stresses = 1e4 * stretching @ moves / lengths
        return np.r_[np.abs(stresses) / 25, np.abs(moves[1::2]) / 2] - 1

    return lambda x: 0.1 * float(lengths @ x), constraints


# A plant of three stages that makes two products in batches: the cheapest vessels, and numbers of
# them, that hold each batch and meet the demand within the year.
@family(
    *(integer(f"vessels{stage}", 1, 4) for stage in range(3)),
    *reals("volume0 volume1 volume2", 250, 3_500),
    *reals("batch0 batch1", 40, 900),
)
def batch_plant(rng):
    room, hours = rng.uniform(2, 6, (2, 3)), rng.uniform(4, 20, (2, 3))
    demand, prices = rng.uniform(8e4, 1.6e5, 2), rng.uniform(0.2, 0.5, 3)

    def constraints(x):
        filled = room * x[6:, None] / x[3:6]
        year = (demand / x[6:]) @ (hours / x[:3]).max(axis=1) / 6_000
        return np.r_[filled.ravel(), year] - 1

    return lambda x: float(prices @ (x[:3] * x[3:6] ** 0.6)), constraints


# A PID controller for a delayed plant with a limited actuator: the error over a step and a
# disturbance, measured to within 15%.
@family(
    real("gain", 0.01, 30, True),
    real("integral_time", 0.3, 300, True),
    real("derivative_time", 0, 5),
    real("setpoint_weight", 0, 1),
    real("smoothing", 0.1, 10, True),
    noise=lambda value, rng: value * rng.lognormal(0, 0.15),
)
def controller(rng):
    plant = rng.uniform(0.7, 2), rng.uniform(3, 8), rng.uniform(0.5, 2), int(rng.integers(5, 20))
    return lambda x: _tracking_error(x, *plant)


@njit
def _tracking_error(x, response, slow_lag, quick_lag, delay):
    gain, integral_time, derivative_time, setpoint_weight, smoothing = x
    inner = output = smoothed = integral = total = 0.0
    commands = np.zeros(600 + delay)
    for step in range(600):
        slope = (output - smoothed) / smoothing
        smoothed += 0.1 * slope
        integral += 0.1 * (1 - output) / integral_time
        command = gain * (setpoint_weight - output + integral - derivative_time * slope)
        commands[step + delay] = min(max(command, -3), 3)
        inner += 0.1 * (response * (commands[step] - 0.5 * (step >= 300)) - inner) / slow_lag
        output += 0.1 * (inner - output) / quick_lag
        total += 0.1 * abs(1 - output)
    return total


# Three heated tanks in a row, in which the product also decays: minus the yield in per cent, from
# an assay with occasional gross errors.
@family(
    *reals("kelvin0 kelvin1 kelvin2", 290, 420),
    *reals("minutes0 minutes1 minutes2", 0.5, 60, True),
    real("catalyst", 0.1, 10, True),
    real("acidity", 2, 12),
    noise=lambda value, rng: value + 2 * rng.standard_t(3),
)
def reactor(rng):
    rates, barriers = rng.lognormal([-1.5, -4], 0.3), rng.uniform([4e3, 7e3], [5e3, 9e3])
    best_acidity = 7 + rng.choice([-1, 1]) * rng.uniform(1.5, 3.5)

    def cost(x):
        activity = x[6] / (1 + x[6]) / (1 + (x[7] - best_acidity) ** 2 / 2), 1 + 0.1 * x[6]
        speeds = rates * activity * np.exp(np.outer(1 / 350 - 1 / x[:3], barriers))
        feed, product = 1.0, 0.0
        for forming, decaying in (speeds * x[3:6, None]).tolist():
            feed /= 1 + forming
            product = (product + forming * feed) / (1 + decaying)
        return -100 * product + 0.15 * x[3:6].sum()

    return cost
