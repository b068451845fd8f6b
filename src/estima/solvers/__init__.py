"""Solvers for problems whose structure is known."""
