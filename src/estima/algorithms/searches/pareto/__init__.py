"""Several objectives: Pareto selection, and models of the stretches of a front."""
