"""Who evaluates a row, within what limits, and what is kept of it."""
