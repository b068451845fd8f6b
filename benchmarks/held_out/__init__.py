"""The field score on families that no default was tuned on.

Judge a change by the groups' scores. Tuning to a single task here would spend it as a test.
"""

import contextlib
import importlib
import lzma
import tempfile
from pathlib import Path

from benchmarks.measure import field, quietly

RECORD = Path(__file__).with_name("peers.jsonl.xz")
PEERS = (
    *("random_search", "one_plus_one", "annealer", "wide_steps", "local_gp"),
    *("random", "tpe", "cma", "cma_al", "de", "annealing", "cobyqa"),
)
"""The field's, without Optuna's Gaussian process, which is slow to record."""
PEER_SECONDS = 3
"""Half of what the field allows a run; in practice it cuts only COBYQA's."""


def scorer():
    """The field's scorer, with these tasks added to its own; None where it is absent."""
    if module := field():
        for tasks in ("discrete", "numeric"):
            importlib.import_module(f"{__name__}.{tasks}")
    return module


@contextlib.contextmanager
def _unpacked():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, RECORD.stem)
        path.write_bytes(lzma.decompress(RECORD.read_bytes()) if RECORD.exists() else b"")
        yield path


def score(names=(), **settings):
    """Print a line for each task and budget; return {(group, budget): {task: factor}}."""
    with _unpacked() as path, quietly():
        return scorer().score(names, path=path, **settings)


def record(names):
    """Run the peers on these tasks, in place of any earlier runs."""
    module = scorer()
    module.PEER_SECONDS = PEER_SECONDS
    for name in names:
        if not module.is_discrete(task := module.make(name, 0)):
            # Compile the cost now, not on the first peer's clock.
            module.numeric_peers.Meter(task, 1, 0).cost([0.5] * len(task.variables))
        with _unpacked() as path, quietly():
            lines = path.read_text().splitlines(keepends=True)
            path.write_text("".join(line for line in lines if not line.startswith(f'["{name}",')))
            for peer in PEERS:
                module.record(peer, [name], path)
            RECORD.write_bytes(lzma.compress(path.read_bytes()))
