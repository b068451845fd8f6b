"""Read a run file, finished or in progress."""

import os

from estima.run.record import Record
from estima.run.result import Result
from estima.run.status import build_result
from estima.run.storage.replay import fill
from estima.run.storage.runfile import RunReader, explained
from estima.spaces.description import rebuild


def load(path: str | os.PathLike) -> Result:
    """The result that a run file holds, with all its `evaluations`. It has no `model`."""
    with RunReader(path) as reader, explained(reader.path, "read"):
        space = rebuild(reader.facts["space"], iter(reader.facts.get("bit_types", ())))
        record = Record(space, reader.facts["maximize"], reader.count())
        fill(record, reader.entries(space))
        return build_result(record, reader.status(record))
