"""Pictures of a run. Most take a result and an optional `ax`, and return the axes.

Matplotlib is imported when the first one is drawn.
"""

from estima.plot.findings import dependencies as dependencies
from estima.plot.findings import importance as importance
from estima.plot.generations import animation as animation
from estima.plot.generations import generation as generation
from estima.plot.normals import normal as normal
from estima.plot.orders import edges as edges
from estima.plot.orders import positions as positions
from estima.plot.progress import convergence as convergence
from estima.plot.progress import marginals as marginals
from estima.plot.slices import against as against
from estima.plot.suitability import suitable as suitable
from estima.plot.tradeoffs import pareto_front as pareto_front
from estima.plot.trees import linkage_tree as linkage_tree
from estima.plot.trees import prototype_tree as prototype_tree
