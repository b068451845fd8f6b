"""The moves of the annealer, for each kind of part. Each predicts what its moves will cost."""
