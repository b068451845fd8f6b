"""Models of the objective, which predict the cost of a row."""
