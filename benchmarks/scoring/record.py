"""Recording the peers' runs, once, so that scoring needs only Estima's."""

import math

from benchmarks.scoring.meters import NumericMeter, discrete_gains, noisy_gains, numeric_run
from benchmarks.scoring.peers import discrete, local_gp, numeric
from benchmarks.scoring.suite import SEEDS, Run
from benchmarks.scoring.tasks import DiscreteTask, cells_of, groups_of

MOST_BUDGET = {"local_gp": 1_000, "wide_steps": 1_000, "tpe": 200, "gp": 100}
"""For the peers that are not run at every budget."""
NOISY_SECONDS = 1
"""For each run, as a noisy task takes several."""


def record(suite, names):
    """Run the peers on these tasks, in place of any earlier runs."""
    for name in names:
        if not isinstance(task := suite.tasks[name](0), DiscreteTask):
            # Compile the cost now, not on the first peer's clock.
            NumericMeter(task, 1, 0).cost([0.5] * len(task.variables))
        runs = [run for run in suite.read_runs() if run.task != name]
        for peer in peers_for(task):
            if peer.__name__ not in suite.left_out:
                for seed in range(SEEDS):
                    runs += runs_of(peer, suite.tasks[name](seed), seed, suite.peer_seconds)
        suite.write_runs(runs)


def peers_for(task):
    if isinstance(task, DiscreteTask):
        peers = [discrete.random_search, discrete.one_plus_one, discrete.annealer]
        for_choices = [discrete.wide_steps, local_gp.local_gp]
        return peers + for_choices if "choices" in groups_of(task) else peers
    peers = [numeric.random, numeric.tpe, numeric.gp, numeric.cma]
    if task.constraints:
        peers.append(numeric.cma_al)
    return [*peers, numeric.de, numeric.annealing, numeric.cobyqa]


def runs_of(peer, task, seed, seconds):
    most = MOST_BUDGET.get(peer.__name__, math.inf)
    wanted = [(group, budget) for group, budget in cells_of(task) if budget <= most]
    longest = None
    for group, budget in wanted:
        if isinstance(task, DiscreteTask):
            gains = discrete_gains(peer, task, budget, seed)
        elif task.noise:
            gains = noisy_gains(peer, task, budget, seed, NOISY_SECONDS)
        else:
            # No numeric peer plans by its budget, so a short run is the beginning of the longest.
            longest = longest or numeric_run(peer, task, wanted[-1][1], seed, seconds)
            gains = longest.gains(group)
        yield Run(task.name, group, budget, peer.__name__, seed, thinned(gains, budget))


def thinned(gains, budget):
    """One gain for each 10% of evaluations is enough, and seven digits of it."""
    latest = {
        int(10 * math.log(evaluation)): (evaluation, float(f"{value:.7g}"))
        for evaluation, value in gains
        if evaluation <= budget
    }
    return list(latest.values())
