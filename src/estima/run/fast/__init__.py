"""The fast path: whole sweeps of plain values, with no Python but the objective."""
