"""Symbolic regression: sums of terms, each a tree, mixed along learned linkage."""
