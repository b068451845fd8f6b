"""What to try next. An algorithm is a generator that yields sweeps."""
