"""The models that are trees."""

import numpy as np
lazy from matplotlib.collections import LineCollection

from estima._core.errors import SettingError
from estima.models import PrototypeTree
from estima.plot import canvas
from estima.plot.canvas import Axes
from estima.plot.suitability import require, tree_of
from estima.run.result import Result

MOST_LEAVES = 8
MOST_LEVELS = 6
MOST_NAMED = 60
FOOT = 1.06
"""Where the variables stand: just beyond a perfect link."""

Path = tuple[int, ...]


def linkage_tree(result: Result, ax: Axes | None = None) -> Axes:
    """A dendrogram: variables that vary together are joined low down."""
    require("linkage_tree", result)
    tree, names = tree_of(result.model), result.space.names
    assert tree is not None
    count = len(tree.variables)
    across = f"The {count:,} of {len(names):,} variables that still vary"
    ax = canvas.prepared(ax, "Linkage tree", across, "Strength of the link")
    if count < 2:
        return canvas.say(ax, "The population has converged; stop earlier to see its tree")
    tops = np.column_stack([np.arange(count), np.full(count, FOOT)])
    lines, strong = [], []
    for group in np.argsort(tree.spans[:, 1] - tree.spans[:, 0], kind="stable"):
        (start, stop), strength = tree.spans[group, :2], tree.strengths[group]
        if stop - start > 1:
            children = np.unique(tops[start:stop], axis=0)
            left, right = children[[0, -1], 0]
            lines += [[(x, y), (x, strength)] for x, y in children]
            lines += [[(left, strength), (right, strength)]]
            strong += [strength >= tree.strengths.max() / 2] * (len(children) + 1)
            tops[start:stop] = (left + right) / 2, strength
    colours = np.where(strong, canvas.BLUE, canvas.GREY).tolist()
    ax.add_collection(
        LineCollection(lines, colors=colours, linewidths=np.clip(150 / count, 0.3, 1.6))
    )
    ax.set(xlim=(-1, count), ylim=(FOOT, -0.03), xticks=[])
    if count <= MOST_NAMED:
        texts = [canvas.label(names[variable]) for variable in tree.variables.tolist()]
        turn = 90 * (count * max(map(len, texts)) > 60)
        ax.set_xticks(range(count), texts, rotation=turn, fontsize=8, **canvas.PLAIN)
    return ax


def prototype_tree(result: Result, ax: Axes | None = None) -> Axes:
    """The likeliest instructions at each position that the likeliest program reaches."""
    require("prototype_tree", result)
    tree = result.model
    children, cut = _top_of(tree)
    title = f"Prototype tree: {len(children):,} of {len(tree):,} positions"
    ax = canvas.prepared(ax, title)
    leaves = sorted(path for path in children if not children[path])
    across = {path: float(index) for index, path in enumerate(leaves)}
    for path in reversed(children):
        if children[path]:
            across[path] = float(np.mean([across[child] for child in children[path]]))
    for path in children:
        x, y = across[path], -len(path)
        for child in children[path]:
            ax.plot([x, across[child]], [y, y - 1], color=canvas.GREY, zorder=1)
        probabilities, constant = tree.at(*path)
        likeliest = sorted(probabilities.items(), key=lambda item: -item[1])[:2]
        shown = {"constant": f"{constant:.3g}"} if tree.space.constants else {}
        lines = [f"{p:.0%} {canvas.label(shown.get(name, name), 8)}" for name, p in likeliest]
        shade = 0.97 - 0.3 * likeliest[0][1]
        box = {"boxstyle": "round", "fc": (shade, (1 + shade) / 2 - 0.02, 1), "ec": canvas.BLUE}
        text = "\n".join(lines + ["…"] * (path in cut))
        ax.text(x, y, text, ha="center", va="center", fontsize=8, bbox=box, **canvas.PLAIN)
    ax.set(xlim=(-0.6, len(leaves) - 0.4), ylim=(-max(map(len, leaves)) - 0.5, 0.5))
    ax.set_axis_off()
    return ax


def _top_of(tree: PrototypeTree) -> tuple[dict[Path, list[Path]], set[Path]]:
    """The children of each position, level by level while they fit; and where it was cut."""
    children: dict[Path, list[Path]] = {}
    paths: list[Path] = [()]
    cut, leaves = set(), 1
    for path in paths:
        arity = tree.space.arities[np.argmax(list(tree.at(*path).probabilities.values()))]
        below = [(*path, index) for index in range(arity) if _exists(tree, (*path, index))]
        if below and (leaves + len(below) - 1 > MOST_LEAVES or len(path) + 1 == MOST_LEVELS):
            below = []
            cut.add(path)
        children[path] = below
        paths += below
        leaves += max(len(below) - 1, 0)
    return children, cut


def _exists(tree: PrototypeTree, path: Path) -> bool:
    try:
        tree.at(*path)
    except SettingError:
        return False
    return True
