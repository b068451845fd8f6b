"""The published algorithms, each as its authors gave it."""

# Importing an algorithm makes it known by its name.
from estima.algorithms.textbook import (  # noqa: F401
    cmaes,
    compact_ga,
    dependencies,
    gaussian_mixture,
    gomea,
    normals,
    p3,
    permutation_models,
    pipe,
    random_search,
    univariate,
)
