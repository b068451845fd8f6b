"""Places a graph's nodes so that distances on the page follow those along its edges."""

import numpy as np
lazy from scipy.linalg import eigh
lazy from scipy.sparse import csgraph, csr_array
lazy from scipy.spatial.distance import cdist

ROUNDS = 60
"""Of stress majorisation. More would straighten a large graph further, in more time."""
ASPECT = 1.7
"""The width over the height that the drawing aims for."""


def lay_out(count: int, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's place, and the number of its connected component, from the largest."""
    graph = csr_array((np.ones(len(pairs)), tuple(pairs.T.astype(np.int32))), (count, count))
    hops = csgraph.shortest_path(graph, directed=False, unweighted=True)
    total, labels = csgraph.connected_components(graph, directed=False)
    members = sorted((np.flatnonzero(labels == i) for i in range(total)), key=len, reverse=True)
    shapes = [_relaxed(hops[np.ix_(nodes, nodes)]) for nodes in members]
    boxes = np.array([np.ptp(shape, axis=0) + 0.8 for shape in shapes])
    # Components fill shelves, of the width at which they can be drawn largest.
    widths = np.cumsum(boxes[:, 0])[:60] + 1e-6
    corners = min(
        (_shelved(boxes, width) for width in widths),
        key=lambda corners: ((corners + boxes).max(axis=0) / [ASPECT, 1]).max(),
    )
    places = np.empty((count, 2))
    for index, (nodes, shape) in enumerate(zip(members, shapes, strict=True)):
        places[nodes], labels[nodes] = corners[index] + shape - shape.min(axis=0), index
    return places * [1, -1], labels


def _shelved(boxes: np.ndarray, width: float) -> np.ndarray:
    corners, x, y, bottom = [], 0.0, 0.0, 0.0
    for across, down in boxes.tolist():
        if x and x + across > width:
            x, y = 0.0, bottom
        corners.append((x, y))
        x, bottom = x + across, max(bottom, y + down)
    return np.array(corners)


def _relaxed(hops: np.ndarray) -> np.ndarray:
    """A ring for a clique; otherwise classical scaling, then stress majorisation."""
    count = len(hops)
    if hops.max() == 1:
        angles = 2 * np.pi * np.arange(count) / count + np.pi / 2 * (count > 2)
        return np.column_stack([np.cos(angles), -np.sin(angles)]) * np.sqrt(count) / 3
    squares = hops**2 - (hops**2).mean(axis=0)
    inner = (squares.mean(axis=1, keepdims=True) - squares) / 2
    values, vectors = eigh(inner, subset_by_index=[count - 2, count - 1])
    places = (vectors * np.sqrt(values.clip(min=0)))[:, ::-1]
    places = places + np.random.default_rng(0).normal(0, 0.1, places.shape)  # or twins coincide
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    wanted, totals = weights * hops, weights.sum(axis=1, keepdims=True)
    for _ in range(ROUNDS):
        pushes = wanted / (cdist(places, places) + 1e-9)
        places = ((weights - pushes) @ places + pushes.sum(axis=1, keepdims=True) * places) / totals
    return _upright(places)


def _upright(places: np.ndarray) -> np.ndarray:
    """Turned to fill the smallest box, which lies on its long side."""
    turned = (places @ [1, 1j])[:, None] * np.exp(1j * np.radians(np.arange(180)))
    widths, heights = np.ptp(turned.real, axis=0), np.ptp(turned.imag, axis=0)
    chosen = turned[:, ((widths + 1) * (heights + 0.5)).argmin()]
    return np.column_stack([chosen.real, chosen.imag])
