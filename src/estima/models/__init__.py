"""One distribution a file, with its fitting, sampling and summary."""

from estima.models.discrete.bayesian import BayesianNetwork as BayesianNetwork
from estima.models.discrete.blocks import Factorization as Factorization
from estima.models.discrete.blocks import MarginalProduct as MarginalProduct
from estima.models.discrete.compact import CompactVector as CompactVector
from estima.models.discrete.decision_graphs import DecisionGraphs as DecisionGraphs
from estima.models.discrete.inclusion import Inclusion as Inclusion
from estima.models.discrete.landscape import Landscape as Landscape
from estima.models.discrete.linkage_tree import LinkageTree as LinkageTree
from estima.models.discrete.probability_table import ProbabilityTable as ProbabilityTable
from estima.models.discrete.probability_vector import ProbabilityVector as ProbabilityVector
from estima.models.discrete.trees import Chain as Chain
from estima.models.discrete.trees import Tree as Tree
from estima.models.permutation.histograms import EdgeTable as EdgeTable
from estima.models.permutation.histograms import PositionTable as PositionTable
from estima.models.permutation.mallows import MallowsDistribution as MallowsDistribution
from estima.models.permutation.order_preferences import OrderPreferences as OrderPreferences
from estima.models.permutation.order_tree import OrderTree as OrderTree
from estima.models.permutation.plackett_luce import (
    PlackettLuceDistribution as PlackettLuceDistribution,
)
from estima.models.real.conditional_normal import ConditionalNormal as ConditionalNormal
from estima.models.real.covariance_adaptation import CovarianceAdaptation as CovarianceAdaptation
from estima.models.real.fitted_normals import FullNormal as FullNormal
from estima.models.real.fitted_normals import IndependentNormal as IndependentNormal
from estima.models.real.fitted_normals import ScaledNormal as ScaledNormal
from estima.models.real.fitted_normals import ShrinkingNormal as ShrinkingNormal
from estima.models.real.gaussian_network import GaussianNetwork as GaussianNetwork
from estima.models.real.normal import Normal as Normal
from estima.models.real.normal_mixture import NormalMixture as NormalMixture
from estima.models.tree.prototype_tree import PrototypeTree as PrototypeTree
