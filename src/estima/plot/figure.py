"""A figure that functions can return without a notebook showing it twice."""

import io

from matplotlib import pyplot
from matplotlib.figure import Figure
lazy from IPython import get_ipython
lazy from IPython.display import Image, display


class ShownOnce(Figure):
    """A notebook shows a cell's last value, and then every figure that is still open."""

    def _ipython_display_(self) -> None:
        if not hasattr(get_ipython(), "kernel"):  # in a terminal it has a window of its own
            print(repr(self))
            return
        self.savefig(picture := io.BytesIO(), format="png", bbox_inches="tight")
        display(Image(picture.getvalue()))
        pyplot.close(self)
