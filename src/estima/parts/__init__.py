"""Each kind of variable, with what the searches need of it: views, moves and a distribution."""
