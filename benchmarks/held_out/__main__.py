"""Prints the score of each task and budget, then of each group."""

from benchmarks.held_out import HELD_OUT
from benchmarks.scoring.command import main

main(HELD_OUT)
