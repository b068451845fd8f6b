"""Test problems and classic problems."""

from estima.problems.base import Problem
from estima.problems.continuous import Ackley, Ellipsoid, Rastrigin, Rosenbrock, Sphere
from estima.problems.flow_shop import FlowShop
from estima.problems.instance import Instance
from estima.problems.knapsack import Knapsack
from estima.problems.landscapes import NK, GraphColouring, Ising
from estima.problems.maxcut import MaxCut
from estima.problems.maxsat import MaxSat
from estima.problems.quadratic_assignment import QuadraticAssignment
from estima.problems.qubo import QUBO
from estima.problems.queens import Queens
from estima.problems.subset_sum import SubsetSum
from estima.problems.sum_of_terms import SumOfTerms
from estima.problems.synthetic import HIFF, LeadingOnes, OneMax, Trap
from estima.problems.travelling_salesman import TravellingSalesman
lazy from estima.files.instances import FORMATS, read  # which builds on this package

__all__ = [
    "FORMATS",
    "HIFF",
    "NK",
    "QUBO",
    "Ackley",
    "Ellipsoid",
    "FlowShop",
    "GraphColouring",
    "Instance",
    "Ising",
    "Knapsack",
    "LeadingOnes",
    "MaxCut",
    "MaxSat",
    "OneMax",
    "Problem",
    "QuadraticAssignment",
    "Queens",
    "Rastrigin",
    "Rosenbrock",
    "Sphere",
    "SubsetSum",
    "SumOfTerms",
    "Trap",
    "TravellingSalesman",
    "read",
]
