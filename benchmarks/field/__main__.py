"""Prints the score of each task and budget, then of each group."""

from benchmarks.field import FIELD
from benchmarks.scoring.command import main

main(FIELD)
