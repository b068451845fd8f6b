"""Builds the manual: `sphinx-build -W docs site`."""

project = html_title = "Estima"
extensions = ["myst_nb", "sphinx.ext.autodoc"]
html_theme = "furo"
html_show_copyright = False

myst_heading_anchors = 3
nb_execution_mode = "off"  # the tests run the notebooks, which are stored with their outputs
default_role = "literal"  # docstrings put code in single backticks

autodoc_default_options = {"members": True, "imported-members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"


def skip_internals(app, what, name, member, skip, options):
    """List only our own documented functions. The others are there for the run, not for users."""
    borrowed = not (getattr(member, "__module__", None) or "estima").startswith("estima")
    skip = skip or name in ("kinds", "has_generations", "uses_blas")
    return skip or (callable(member) and (borrowed or not member.__doc__)) or None


def setup(app):
    app.connect("autodoc-skip-member", skip_internals)
