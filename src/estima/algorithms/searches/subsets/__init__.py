"""The default for subsets: a surrogate on overlaps, then annealing with learned prices."""
