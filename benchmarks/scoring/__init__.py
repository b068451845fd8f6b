"""The scorer that `field` and `held_out` share. `score.py` says what the score means."""
