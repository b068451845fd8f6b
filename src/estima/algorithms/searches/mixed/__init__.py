"""The default for integers and mixed spaces: a joint model, a surrogate, and local refinement."""
